"""What every layer shares: errors, the process, reading files, and writing others' text safely.

Start at `host.py`, which is how a command sees its process, and `errors.py`, which maps failures to
exit statuses.
"""
