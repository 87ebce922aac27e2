"""Resolvers that find things: from the root of a query, and within a repository."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

from squad_fleet.testing.github.graphql import fields
from squad_fleet.testing.github.graphql.context import Resolver, ResolverContext, typed_error
from squad_fleet.testing.github.state.issues import FakeIssue, FakeLabel
from squad_fleet.testing.github.state.nodes import FakeAccount, FakeNode
from squad_fleet.testing.github.state.pulls import FakePull
from squad_fleet.testing.github.state.repository import FakeRepo
from squad_fleet.testing.github.state.storage import blob_id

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
        return fields.FakeCommit(repo, sha) if (sha := repo.git.resolve(rev)) else None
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
    return labelled and (states is None or fields.item_state(item) in states)


def _ordered(nodes: Iterable[N], order: Order) -> list[N]:
    field, direction = (order["field"], order["direction"]) if order else ("CREATED_AT", "ASC")
    ascending = sorted(nodes, key=lambda node: (getattr(node, field.lower()), node.id))
    return ascending if direction == "ASC" else ascending[::-1]


RESOLVERS: dict[str, Resolver] = {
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
