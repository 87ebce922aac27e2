"""Puts questions, plans and diffs before the team's specialists.

Start at `specialists.SpecialistRunner`, on which `questions` and `review` build.
"""
