"""Resolvers for the fields of issues, pull requests, comments, reviews and checks."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphql.pyutils import camel_to_snake

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.graphql.context import Resolver, ResolverContext
from squad_fleet.testing.github.state.issues import FakeComment, FakeIssue, FakeIssueEvent, RepoBase
from squad_fleet.testing.github.state.nodes import FakeAccount
from squad_fleet.testing.github.state.pulls import FakePull, FakeReview

_CHECK_STATES = {None: "pending", "success": "success", "neutral": "success", "skipped": "success"}
_MERGEABLE = {None: "UNKNOWN", False: "CONFLICTING", True: "MERGEABLE"}


@dataclass(frozen=True)
class FakeCommit:
    """A commit, which only GraphQL treats as an object."""

    repo: RepoBase
    oid: str


def timeline_type(entry: FakeIssueEvent | FakeComment) -> str:
    """Return the GraphQL type of an entry in an issue's timeline."""
    if isinstance(entry, FakeComment):
        return "IssueComment"
    return "RenamedTitleEvent" if entry.kind == "renamed" else f"{entry.kind.title()}Event"


def account(context: ResolverContext, login: str | None) -> FakeAccount | None:
    """Resolve an actor, which is null once the account is deleted."""
    found = context.state.account(login) if login else None
    return found if found and not found.deleted else None


def state_reason(issue: FakeIssue, context: ResolverContext, enable_duplicate: bool) -> str | None:
    """Resolve why an issue was closed. A duplicate is "not planned" unless the query opts in."""
    if issue.state_reason == "duplicate" and not enable_duplicate:
        return "NOT_PLANNED"
    return issue.state_reason and issue.state_reason.upper()


def closing_pulls(
    issue: FakeIssue, context: ResolverContext, include_closed_prs: bool
) -> list[FakePull]:
    """List the pull requests that close an issue, as far as the caller can see them."""
    return [
        pull
        for pull in context.state.pulls
        if (include_closed_prs or pull.state == "open")
        and context.sees(pull.repo)
        and issue in pull.closes
    ]


def timeline(
    issue: FakeIssue, context: ResolverContext, item_types: Sequence[str] = ()
) -> list[FakeIssueEvent | FakeComment]:
    """List an issue's events and comments of the given types, or all of them."""
    return [
        entry
        for entry in issue.timeline
        if not item_types or camel_to_snake(timeline_type(entry)).upper() in item_types
    ]


def item_state(item: FakeIssue) -> str:
    """Return OPEN, CLOSED or MERGED."""
    return "MERGED" if isinstance(item, FakePull) and item.merged else item.state.upper()


def review_decision(pull: FakePull, context: ResolverContext) -> str | None:
    """Sum up the reviews. Only the latest verdict of each writer counts."""
    writers = {"write", "maintain", "admin"}
    verdicts = {
        review.author: review.state
        for review in pull.reviews
        if review.state != "COMMENTED" and pull.repo.role_of(review.author) in writers
    }
    decisions = (each for each in ("CHANGES_REQUESTED", "APPROVED") if each in verdicts.values())
    return next(decisions, None)


def reviews(
    pull: FakePull, context: ResolverContext, states: list[str] | None = None
) -> list[FakeReview]:
    """List a pull request's reviews in the given states, or all of them."""
    return [review for review in pull.reviews if not states or review.state in states]


def commits(pull: FakePull, context: ResolverContext) -> list[object]:
    """List the commits that a pull request adds, oldest first."""
    context.require(pull.repo, "contents")
    added = pull.repo.git.run("rev-list", "--reverse", f"{pull.diff_base}..{pull.head_sha}").split()
    return [{"commit": FakeCommit(pull.repo, sha)} for sha in added]


def rollup(commit: FakeCommit, context: ResolverContext) -> object:
    """Combine a commit's check runs and statuses, giving null when nothing has reported."""
    repo = context.state.names[commit.repo.name.lower()]
    context.require(repo, "checks", "statuses")
    jobs, statuses = repo.checks(commit.oid), repo.statuses.get(commit.oid, {})
    states = {_CHECK_STATES.get(job.run.conclusion, "failure") for job in jobs}
    states |= {status.state for status in statuses.values()}
    worst = next((s for s in ("failure", "error", "pending", "success") if s in states), None)
    return worst and {"state": worst.upper(), "contexts": [*jobs, *statuses.values()]}


RESOLVERS: dict[str, Resolver] = {
    "id": lambda node, _: node.node_id,
    "fullDatabaseId": lambda node, _: str(node.id),
    "repository": lambda node, _: node.repo,
    "body": lambda node, _: node.body or "",
    "actor": lambda event, context: account(context, event.actor),
    "author": lambda node, context: account(context, node.author),
    "editor": lambda node, context: account(context, node.editor),
    "authorAssociation": lambda node, _: payloads.association(node.repo, node.author),
    "closed": lambda item, _: item.state == "closed",
    "labels": lambda item, _: list(map(item.repo.ensure_label, item.labels)),
    "assignees": lambda item, context: list(map(context.state.account, item.assignees)),
    "Issue.stateReason": state_reason,
    "Issue.closedByPullRequestsReferences": closing_pulls,
    "Issue.timelineItems": timeline,
    "closer": lambda event, _: event.details["closer"],
    "label": lambda event, _: event.details["label"],
    "previousTitle": lambda event, _: event.details["rename"]["from"],
    "Issue.state": lambda issue, _: item_state(issue),
    "PullRequest.state": lambda pull, _: item_state(pull),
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
        FakeCommit(pull.repo, pull.head_sha), context
    ),
    "PullRequestReview.submittedAt": lambda review, _: review.created_at,
    "PullRequestReview.commit": lambda review, _: FakeCommit(review.repo, review.commit_id),
    "Commit.statusCheckRollup": rollup,
    "CheckRun.status": lambda job, _: job.run.status.upper(),
    "CheckRun.conclusion": lambda job, _: job.run.conclusion and job.run.conclusion.upper(),
    "StatusContext.state": lambda status, _: status.state.upper(),
}
