"""Learns how a project is set up and tested, from the files of its base commit."""
