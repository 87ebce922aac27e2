"""The project's linters, formatters and type checkers, run on a change and on its base."""
