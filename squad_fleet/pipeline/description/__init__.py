"""A pull request's description: our words, and the edits that people have made to them."""
