"""The `squad` command: each module parses arguments, calls a use case and renders it."""
