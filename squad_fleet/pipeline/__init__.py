"""The roles that turn a task into a verified change."""
