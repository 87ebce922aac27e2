"""One pass over our delegations and the fleet: what stands where, and what follows from it."""
