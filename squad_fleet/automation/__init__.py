"""Work that nobody starts by hand: routines, triggers, and tasks for particular machines.

Start at `scheduler.Scheduler`, which fires what the `catalog` lists, records that in `firings`, and
runs each firing as an `agent_job`. `triggers` evaluates conditions, and `machines` holds the task
queue. Both kinds of job build on `unattended`.
"""
