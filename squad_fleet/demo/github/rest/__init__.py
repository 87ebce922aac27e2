"""The REST API: a module for each family of endpoints."""
