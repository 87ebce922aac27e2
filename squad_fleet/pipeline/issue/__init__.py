"""One GitHub issue, from its label to its draft pull request and the rounds that follow.

Start at `job.IssueJob`. `intake` decides what the roles may read, `checkpoint` is what is stored,
and `branch_sync`, `publishing` and `status` carry the result to GitHub. Reviews (`feedback`), CI
(`failed_ci`) and other squads (`delegation`) start further rounds, and `polling` notices those for
which no event came.
"""
