"""Reads where our delegations and the fleet's issues stand, and acts on what has changed.

Start at `poll.poll`. Each step adds to one `report.PollReport`, which `dashboard` shows.
"""
