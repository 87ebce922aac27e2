"""The roles that turn a task into a verified change.

Start at `roles.py`, which says who does what, then `pipeline.py`, which gives them their turns. A
run's state is in `run.py` and `handoff.py`. `issue/` runs the pipeline for a GitHub issue, and
`local/` for tasks in the user's own checkout.
"""
