"""How each kind of project installs its dependencies and runs its tests."""
