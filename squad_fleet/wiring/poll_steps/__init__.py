"""What a poll does about the things that it finds. `polling` imports each only when needed."""
