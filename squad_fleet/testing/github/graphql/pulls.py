"""Resolvers for pull requests, their reviews and their checks."""

from dataclasses import dataclass

from squad_fleet.testing.github.graphql.context import Resolver, ResolverContext
from squad_fleet.testing.github.state.issues import Issue
from squad_fleet.testing.github.state.pulls import Pull, Review
from squad_fleet.testing.github.state.repository import Repo

_CHECK_STATES = {None: "pending", "success": "success", "neutral": "success", "skipped": "success"}
_MERGEABLE = {None: "UNKNOWN", False: "CONFLICTING", True: "MERGEABLE"}


@dataclass(frozen=True)
class Commit:
    repo: Repo
    oid: str


def state(item: Issue) -> str:
    return "MERGED" if isinstance(item, Pull) and item.merged else item.state.upper()


def review_decision(pull: Pull, context: ResolverContext) -> str | None:
    """Only the latest verdict of each writer counts."""
    writers = {"write", "maintain", "admin"}
    verdicts = {
        review.author: review.state
        for review in pull.reviews
        if review.state != "COMMENTED" and pull.repo.role_of(review.author) in writers
    }
    decisions = (each for each in ("CHANGES_REQUESTED", "APPROVED") if each in verdicts.values())
    return next(decisions, None)


def reviews(pull: Pull, context: ResolverContext, states: list[str] | None = None) -> list[Review]:
    return [review for review in pull.reviews if not states or review.state in states]


def commits(pull: Pull, context: ResolverContext) -> list[object]:
    context.require(pull.repo, "contents")
    added = pull.repo.git.run("rev-list", "--reverse", f"{pull.start}..{pull.head_sha}").split()
    return [{"commit": Commit(pull.repo, sha)} for sha in added]


def rollup(commit: Commit, context: ResolverContext) -> object:
    """Null when nothing has reported on the commit."""
    context.require(commit.repo, "checks", "statuses")
    jobs, statuses = commit.repo.checks(commit.oid), commit.repo.statuses.get(commit.oid, {})
    states = {_CHECK_STATES.get(job.run.conclusion, "failure") for job in jobs}
    states |= {status.state for status in statuses.values()}
    worst = next((s for s in ("failure", "error", "pending", "success") if s in states), None)
    return worst and {"state": worst.upper(), "contexts": [*jobs, *statuses.values()]}


PULL_RESOLVERS: dict[str, Resolver] = {
    "Issue.state": lambda issue, _: state(issue),
    "PullRequest.state": lambda pull, _: state(pull),
    "PullRequest.isCrossRepository": lambda pull, _: pull.source is not pull.repo,
    "PullRequest.baseRefName": lambda pull, _: pull.base,
    "PullRequest.headRefName": lambda pull, _: pull.head,
    "PullRequest.headRefOid": lambda pull, _: pull.head_sha,
    "PullRequest.headRepository": lambda pull, _: pull.source,
    "PullRequest.mergeable": lambda pull, _: _MERGEABLE[pull.poll_mergeable()],
    "PullRequest.reviewDecision": review_decision,
    "PullRequest.reviews": reviews,
    "PullRequest.reviewThreads": lambda pull, _: pull.threads,
    "PullRequest.closingIssuesReferences": lambda pull, context: [
        i for i in pull.closes if context.sees(i.repo)
    ],
    "PullRequest.commits": commits,
    "PullRequest.statusCheckRollup": lambda pull, context: rollup(
        Commit(pull.repo, pull.head_sha), context
    ),
    "PullRequestReview.submittedAt": lambda review, _: review.created_at,
    "PullRequestReview.commit": lambda review, _: Commit(review.repo, review.commit_id),
    "Commit.statusCheckRollup": rollup,
    "CheckRun.status": lambda job, _: job.run.status.upper(),
    "CheckRun.conclusion": lambda job, _: job.run.conclusion and job.run.conclusion.upper(),
    "StatusContext.state": lambda status, _: status.state.upper(),
}
