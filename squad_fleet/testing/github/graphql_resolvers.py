"""What every resolver is given, and the price of a query."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, TypeVar

import graphql
from graphql import GraphQLError
from graphql.pyutils import camel_to_snake

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.access import FakeAllowance
from squad_fleet.testing.github.state.credentials import FakeCredential
from squad_fleet.testing.github.state.issues import (
    FakeComment,
    FakeIssue,
    FakeIssueEvent,
    FakeLabel,
    RepoBase,
)
from squad_fleet.testing.github.state.nodes import FakeAccount, FakeNode
from squad_fleet.testing.github.state.pulls import FakePull, FakeReview
from squad_fleet.testing.github.state.repository import FakeRepo, FakeState
from squad_fleet.testing.github.state.storage import blob_id

Resolver = Callable[..., Any]
"""A function of the parent, the context, and the field's arguments, named in snake case."""
LARGEST_PAGE = 100
MOST_NODES = 500_000


def typed_error(kind: str, message: str) -> GraphQLError:
    """Build an error with GitHub's `type`, such as `NOT_FOUND`."""
    return GraphQLError(message, extensions={"type": kind})


@dataclass
class QueryCost:
    """How many pages and nodes a query could fetch at most."""

    fetches: int = 0
    nodes: int = 0

    @property
    def points(self) -> int:
        """Its price against the rate limit."""
        return max(round(self.fetches / 100), 1)


@dataclass
class ResolverContext:
    """The caller and the running totals of one query."""

    state: FakeState
    credential: FakeCredential
    allowance: FakeAllowance
    cost: QueryCost
    visited: set[FakeRepo] = field(default_factory=set)
    """The repositories that the query has touched, each of which takes time."""

    def sees(self, repo: RepoBase) -> bool:
        """Tell whether the caller may read the repository."""
        return self.credential.has_role(repo, "read")

    def require(self, repo: RepoBase, *scopes: str) -> None:
        """Raise `FORBIDDEN` unless the token may read each of these scopes."""
        if not all(self.credential.permits(repo, scope, write=False) for scope in scopes):
            raise typed_error("FORBIDDEN", "Resource not accessible by integration")


class QueryCostEstimator:
    """A walk over a query that prices it from its page sizes, as GitHub does before it runs."""

    def __init__(
        self, schema: graphql.GraphQLSchema, query: graphql.DocumentNode, variables: dict[str, Any]
    ) -> None:
        self._schema, self._query, self._variables = schema, query, variables
        self._fragments = {
            each.name.value: each
            for each in query.definitions
            if isinstance(each, graphql.FragmentDefinitionNode)
        }
        self._cost = QueryCost()

    def estimate(self) -> QueryCost:
        """Return the cost, or raise `GraphQLError` for a query that GitHub would not run."""
        for each in self._query.definitions:
            if isinstance(each, graphql.OperationDefinitionNode):
                self._walk(each.selection_set, self._schema.query_type, 1)
        if self._cost.nodes > MOST_NODES:
            message = f"This query requests up to {self._cost.nodes:,} possible nodes"
            raise typed_error(
                "MAX_NODE_LIMIT_EXCEEDED", f"{message}, over the limit of {MOST_NODES:,}."
            )
        return self._cost

    def _walk(self, selections: graphql.SelectionSetNode, parent: Any, count: int) -> None:
        for node in selections.selections:
            if isinstance(node, graphql.FragmentSpreadNode):
                self._enter(self._fragments[node.name.value], parent, count)
            elif isinstance(node, graphql.InlineFragmentNode):
                self._enter(node, parent, count)
            elif isinstance(node, graphql.FieldNode) and node.selection_set:
                kind = graphql.get_named_type(parent.fields[node.name.value].type)
                self._walk(node.selection_set, kind, count * self._fan_out(node, kind.name, count))

    def _enter(self, fragment: Any, parent: Any, count: int) -> None:
        condition = fragment.type_condition
        kind = self._schema.get_type(condition.name.value) if condition else parent
        self._walk(fragment.selection_set, kind, count)

    def _fan_out(self, field: graphql.FieldNode, kind: str, count: int) -> int:
        arguments = {each.name.value: self._value(each.value) for each in field.arguments or ()}
        if "ids" in arguments:
            return self._within_limit(len(arguments["ids"]), field)
        if not kind.endswith("Connection"):
            return 1
        size = arguments.get("first") or arguments.get("last") or 0
        if not size and not _asks_only_for_count(field):
            message = (
                f"You must provide a `first` or `last` value to paginate `{field.name.value}`."
            )
            raise typed_error("MISSING_PAGINATION_BOUNDARIES", message)
        self._cost.fetches += count
        self._cost.nodes += count * size
        return self._within_limit(size, field)

    def _value(self, node: graphql.ValueNode) -> Any:
        if isinstance(node, graphql.VariableNode):
            return self._variables.get(node.name.value)
        return graphql.value_from_ast_untyped(node)

    def _within_limit(self, size: int, field: graphql.FieldNode) -> int:
        if size > LARGEST_PAGE:
            message = f"Requesting {size} records on `{field.name.value}` exceeds the limit of 100."
            raise typed_error("EXCESSIVE_PAGINATION", message)
        return size


def _asks_only_for_count(field: graphql.FieldNode) -> bool:
    selections = field.selection_set.selections if field.selection_set else ()
    return all(graphql.print_ast(node) == "totalCount" for node in selections)


# SEAM: Resolvers for the fields of issues, pull requests, comments, reviews and checks.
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


_FIELD_RESOLVERS: dict[str, Resolver] = {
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


# SEAM: Resolvers that find things: from the root of a query, and within a repository.
N = TypeVar("N", bound=FakeNode)
Order = dict[str, str] | None
Names = Sequence[str] | None

LARGEST_TEXT = 512_000


def _unresolved(what: str) -> Exception:
    """Build an error to return, not raise, so that it affects that one place alone."""
    return typed_error("NOT_FOUND", f"Could not resolve to {what}.")


def node(_: None, context: ResolverContext, id: str) -> object:
    """Find any visible object by its global id."""
    number = id.rpartition("_")[2]
    found = context.state.nodes.get(int(number)) if number.isdecimal() else None
    repo = found if isinstance(found, FakeRepo) else getattr(found, "repo", None)
    if not found or found.node_id != id or (repo and not context.sees(repo)):
        return _unresolved(f"a node with the global id of '{id}'")
    context.visited.update([repo] if repo else [])
    return found


def repository(_: None, context: ResolverContext, owner: str, name: str) -> object:
    """Find a visible repository by its present or a former name."""
    repo = context.state.find_repo(f"{owner}/{name}")
    if repo and context.sees(repo):
        return repo
    return _unresolved(f"a Repository with the name '{owner}/{name}'")


def organization(_: None, context: ResolverContext, login: str) -> object:
    """Find an organisation by its login. A person's login finds nothing."""
    account = context.state.accounts.get(login.lower())
    if account and account.kind == "Organization":
        return account
    return _unresolved(f"an Organization with the login of '{login}'")


def rate_limit(_: None, context: ResolverContext) -> object:
    """Resolve this query's cost, and what is left of the caller's limit."""
    cost, reset = context.cost, datetime.fromtimestamp(context.allowance.reset, UTC)
    return context.allowance.figures | {
        "cost": cost.points,
        "node_count": cost.nodes,
        "reset_at": reset,
    }


def repositories(
    owner: FakeAccount,
    context: ResolverContext,
    is_archived: bool | None = None,
    is_fork: bool | None = None,
    order_by: Order = None,
) -> list[FakeRepo]:
    """List the repositories of an account that the caller can see."""
    repos = (
        repo
        for repo in context.state.repos_of(owner.login)
        if context.sees(repo)
        and is_archived in {None, repo.archived}
        and is_fork in {None, bool(repo.parent)}
    )
    return _ordered(repos, order_by)


def git_object(repo: FakeRepo, context: ResolverContext, expression: str) -> object:
    """Resolve `rev` to a commit, or `rev:path` to a blob."""
    context.require(repo, "contents")
    rev, colon, path = expression.partition(":")
    if not colon:
        return FakeCommit(repo, sha) if (sha := repo.git.resolve(rev)) else None
    if (content := repo.git.read(rev, path)) is None:
        return None
    binary = b"\0" in content[:8000]
    return {
        "__typename": "Blob",
        "oid": blob_id(content),
        "byte_size": len(content),
        "is_binary": binary,
        "is_truncated": len(content) > LARGEST_TEXT,
        "text": None if binary else content[:LARGEST_TEXT].decode(errors="replace"),
    }


def ref(repo: FakeRepo, context: ResolverContext, qualified_name: str) -> object:
    """Find a branch, with or without `refs/heads/`."""
    branch = qualified_name.removeprefix("refs/heads/")
    exists = repo.git.paths("HEAD") if branch == repo.default_branch else repo.git.branch(branch)
    return {"name": branch, "repo": repo} if exists else None


def numbered(items: Iterable[FakeIssue], number: int, what: str) -> object:
    """Pick the item with this number, or give an error that calls it `what`."""
    found = (item for item in items if item.number == number)
    return next(found, None) or _unresolved(f"{what} with the number of {number}")


def issues(
    repo: FakeRepo,
    context: ResolverContext,
    labels: Names = None,
    states: Names = None,
    order_by: Order = None,
    filter_by: dict[str, Any] | None = None,
) -> list[FakeIssue]:
    """List a repository's issues, where `filterBy` overrides the plain arguments."""
    context.require(repo, "issues")
    only = filter_by or {}
    since = datetime.fromisoformat(only.get("since") or "1970-01-01T00:00:00Z")
    matching = (
        issue
        for issue in (repo.issues if repo.has_issues else [])
        if _matches(issue, only.get("labels", labels), only.get("states", states))
        and only.get("createdBy") in {None, issue.author}
        and issue.updated_at >= since
    )
    return _ordered(matching, order_by)


def pull_requests(
    repo: FakeRepo,
    context: ResolverContext,
    labels: Names = None,
    states: Names = None,
    order_by: Order = None,
    head_ref_name: str | None = None,
) -> list[FakePull]:
    """List a repository's pull requests, by label, state and branch."""
    context.require(repo, "pull_requests")
    matching = (pull for pull in repo.pulls if _matches(pull, labels, states))
    return _ordered((pull for pull in matching if head_ref_name in {None, pull.head}), order_by)


def labels(repo: FakeRepo, context: ResolverContext, query: str | None = None) -> list[FakeLabel]:
    """List the labels whose name or description holds `query`."""
    wanted = (query or "").lower()
    return [
        each for each in repo.labels if wanted in f"{each.name} {each.description or ''}".lower()
    ]


def viewer_permission(repo: FakeRepo, context: ResolverContext) -> str | None:
    """Resolve the caller's role, which is null for an integration."""
    return None if context.credential.is_integration else context.credential.role(repo).upper()


def _matches(item: FakeIssue, labels: Names, states: Names) -> bool:
    """Filter by label and state. Any one label is enough, whereas REST wants them all."""
    labelled = labels is None or any(map(item.has_label, labels))
    return labelled and (states is None or item_state(item) in states)


def _ordered(nodes: Iterable[N], order: Order) -> list[N]:
    field, direction = (order["field"], order["direction"]) if order else ("CREATED_AT", "ASC")
    ascending = sorted(nodes, key=lambda node: (getattr(node, field.lower()), node.id))
    return ascending if direction == "ASC" else ascending[::-1]


RESOLVERS: dict[str, Resolver] = _FIELD_RESOLVERS | {
    "Query.node": node,
    "Query.nodes": lambda _, context, ids: [node(None, context, each) for each in ids],
    "Query.organization": organization,
    "Query.rateLimit": rate_limit,
    "Query.repository": repository,
    "Query.repositoryOwner": lambda _, context, login: context.state.accounts.get(login.lower()),
    "Query.viewer": lambda _, context: {"login": context.credential.login},
    "Bot.login": lambda bot, _: bot.login.removesuffix("[bot]"),
    "repositories": repositories,
    "Repository.name": lambda repo, _: repo.short_name,
    "Repository.nameWithOwner": lambda repo, _: repo.name,
    "Repository.owner": lambda repo, context: context.state.account(repo.owner),
    "Repository.isFork": lambda repo, _: repo.parent is not None,
    "Repository.hasIssuesEnabled": lambda repo, _: repo.has_issues,
    "Repository.viewerPermission": viewer_permission,
    "Repository.defaultBranchRef": lambda repo, context: ref(repo, context, repo.default_branch),
    "Repository.ref": ref,
    "Repository.object": git_object,
    "Repository.label": lambda repo, _, name: repo.find_label(name),
    "Repository.labels": labels,
    "Repository.issue": lambda repo, context, number: numbered(
        issues(repo, context), number, "an Issue"
    ),
    "Repository.issueOrPullRequest": lambda repo, _, number: numbered(
        repo.items, number, "an issue or pull request"
    ),
    "Repository.issues": issues,
    "Repository.pullRequest": lambda repo, context, number: numbered(
        pull_requests(repo, context), number, "a PullRequest"
    ),
    "Repository.pullRequests": pull_requests,
    "Label.issues": lambda label, context, **more: issues(
        label.repo, context, [label.name], **more
    ),
    "Ref.target": lambda ref, context: git_object(ref["repo"], context, ref["name"]),
}
