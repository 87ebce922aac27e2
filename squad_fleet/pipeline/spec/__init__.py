"""The stories of a ContextKit `SPEC.md`, as a batch in the order of their dependencies."""
