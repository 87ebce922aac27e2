"""Hands work to another squad, as an issue there that an issue here acknowledges.

Start at `delegator.Delegator`, which checks a `request` and sends it. `records` holds what both
issues store, and `chain` is how the receiver decides to trust it.
"""
