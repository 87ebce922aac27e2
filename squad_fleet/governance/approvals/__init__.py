"""Asks people before an outward action, and remembers what they answered.

Start at `gate.PolicyGate.permit`. It stores `requests`, shows them through `comments` and `slack`,
and `answers` turns a writer's reply into a decision.
"""
