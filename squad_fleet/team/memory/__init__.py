"""What a team remembers: a history for each member and one log of decisions, all in Markdown.

Start at `knowledge.Knowledge`, which reads it all as `entries`; `search` picks what a prompt gets.
New memory arrives as `learnings`, as `decisions` or from `transcripts`, and `sync` writes it.
"""
