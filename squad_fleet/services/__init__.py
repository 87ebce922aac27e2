"""The use cases behind the commands and the Action, built from the features below.

Start at `context`, which holds what one command works with, and then at `issues`, the main job.
Features never see a context and never import each other, so this is where they are joined.
"""
