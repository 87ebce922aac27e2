"""Tasks in the user's own checkout, kept as ContextKit keeps them, and ending in a branch."""
