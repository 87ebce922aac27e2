"""Reads GitHub Actions workflows into the jobs and steps that a pull request would run on Linux.

Start at `reader.read_ci`. The package knows GitHub Actions, and nothing of languages.
"""
