"""The use cases behind the commands and the Action, built from the features below.

Start at `context`, which holds what one command works with, and then at `issues`, the main job.
No feature sees a context, and this is where those that may not import each other are joined.
"""
