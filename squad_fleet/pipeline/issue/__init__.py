"""One GitHub issue, from its label to its draft pull request."""
