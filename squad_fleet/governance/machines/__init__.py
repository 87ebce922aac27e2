"""Machines, and the issues and tasks that need a particular one."""
