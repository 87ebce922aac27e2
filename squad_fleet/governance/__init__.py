"""What a project's SQUAD.md files allow: its squads, their budgets and their approval policies.

Start at `rules.Rules`, which holds what `definitions` has read. `budget` enforces the limits and
`approvals` the policy. Both keep their state in `records`, which every job shares.
"""
