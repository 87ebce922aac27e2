"""What all resumable work has in common: a lease, checkpoints, and publishing.

Start at `runner.run_job`, which runs a job under its `lease`. `publishing` turns finished work into
a branch and a draft pull request. `outcome` is how a routine, a trigger or a task ended.
"""
