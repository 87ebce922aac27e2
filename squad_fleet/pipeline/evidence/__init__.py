"""Test evidence from our own runs of a commit."""
