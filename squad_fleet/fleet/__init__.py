"""Squads in many repositories: discovery, delegation and polling."""
