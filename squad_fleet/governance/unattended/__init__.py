"""Work that starts without a person, from its checkpoint to its draft pull request."""
