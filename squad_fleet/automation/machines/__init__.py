"""Sends work to the machine that can do it, and runs cross-machine tasks there.

Start at `routing.route`, which matches what work needs with the machines' descriptions. `tasks`
reads the task files and knows which are pending, and `job` runs one.
"""
