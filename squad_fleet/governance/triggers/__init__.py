"""The conditions of triggers: SQL and events."""
