"""The GitHub Action: an event becomes one activity, then outputs and a summary.

Start at `events.EVENTS`, the table of every event that we act on. Its handlers are in `work`,
for events that start or end work, and in `feedback`, for comments, reviews and failed checks.
"""
