"""Tasks in the user's own checkout, kept as ContextKit keeps them, and ending in a branch.

Start at `flow.py`. The tasks come from `requests.py` or `spec.py`, `task_list.py` keeps them in the
folder of `folder.py`, and `branches.py` saves and commits their work.
"""
