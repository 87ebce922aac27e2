"""SQUAD.md: budgets, approvals, triggers, routines and machines."""
