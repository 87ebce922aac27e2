"""Installing the squad in a repository, and checking that it can work there."""
