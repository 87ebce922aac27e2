"""The specialists of a project and what they remember."""
