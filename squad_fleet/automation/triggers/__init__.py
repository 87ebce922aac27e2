"""Decides whether a trigger's condition holds: an SQL query, or a GitHub event.

Start at `sql`, which says what a query may give and which of our records it can read. `duck` and
`postgres` are the two engines, and `events` handles `event:` conditions.
"""
