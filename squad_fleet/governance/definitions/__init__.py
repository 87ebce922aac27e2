"""Reads `SQUAD.md` and the agent files beside it, in every dialect."""
