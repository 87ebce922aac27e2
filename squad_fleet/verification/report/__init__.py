"""What `squad verify` says of a commit: the facts, what counts as a finding, and the wording."""
