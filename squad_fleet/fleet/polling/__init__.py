"""One pass over our delegations and the fleet: what stands where, and what follows from it.

Start at `poll.poll`. Each step adds to one `report.PollReport`, which `dashboard` and `summary`
show.
"""
