"""What a repository asks of a change: its instructions, its changelog, commits and template."""
