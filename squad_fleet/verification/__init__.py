"""Test evidence from our own runs of a commit, never from what a role says.

Start at `verifier.Verifier`. It finds the commands (`detect`), runs them (`runner`) with and
without a change (`change`), and compares runs and claims (`compare`) to give the `evidence`.
"""
