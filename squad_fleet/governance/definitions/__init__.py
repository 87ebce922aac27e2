"""Reads `SQUAD.md` and the agent files beside it, in every dialect.

Start at `reader.read_squad`, which parses a `document` and gathers its parts into a `model.Squad`.
"""
