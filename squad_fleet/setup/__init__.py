"""Installing the squad in a repository, and checking that it can work there.

Start at `init.init_project` and `doctor.run_checks`.
"""
