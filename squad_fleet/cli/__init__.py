"""The `squad` command. A command parses its arguments, calls a use case and prints the result.

Each section of `squad --help` is one module: `getting_started`, `work`, `fleet`, `team` and
`automation`. Start at `commands`, which shows how to add one.
"""
