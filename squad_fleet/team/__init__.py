"""A project's specialists: who they are, what they remember, and how they are consulted.

Start at `team.Team`, which merges the `roster` of each of the `layers`. `routing` chooses who
answers a question, `memory/` holds histories and decisions, and `consulting/` calls the model.
"""
