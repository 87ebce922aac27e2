"""Finds other squads, and edits the lists that lead to them.

Start at `finder.Discovery`, which returns a `directory.SquadDirectory`. A local `squad discover`
must start fast, so `finder` and all that it imports stay free of pydantic and the GitHub client.
"""
