"""Measurements against the project's targets. Run them with `script/benchmark`."""
