"""Test evidence from our own runs of a commit, never from what a role says.

Start at `verifier.Verifier`. It learns the commands (`project`), finds those that work
(`selection`), runs them (`runner`, `results`) with and without a change (`change`), and compares
runs and claims (`compare`) to give the `evidence`.
"""
