"""Tasks in the user's own checkout, kept as ContextKit keeps them, and ending in a branch.

Start at `flow.py`. The tasks come from `requests.py` or `spec_batch.py`, and `task_list.py` keeps
them in the folder of `folder.py`.
"""
