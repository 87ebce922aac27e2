"""What happens on a schedule. Start at `poll`, one pass; `watch` repeats it on this machine."""
