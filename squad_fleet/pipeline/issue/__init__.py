"""One GitHub issue, from its label to its draft pull request and the rounds that follow.

Start at `job.IssueJob`. `intake` decides what the roles may read, `checkpoint` is what is stored,
and `publishing` and `status` carry the result to GitHub. Reviews and CI (`feedback`) and other
squads (`delegation`) start further rounds, and `polling` notices those for which no event came.
"""
