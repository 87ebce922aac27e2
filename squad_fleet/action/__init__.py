"""The GitHub Action: an event becomes one use case, then outputs and a summary."""
