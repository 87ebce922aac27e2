"""Asks people before an outward action, and remembers what they answered."""
