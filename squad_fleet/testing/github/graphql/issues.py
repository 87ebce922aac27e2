"""Resolvers for issues, and for what they share with pull requests and comments."""

from collections.abc import Sequence

from graphql.pyutils import camel_to_snake

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.graphql.context import Resolver, ResolverContext
from squad_fleet.testing.github.state.issues import FakeComment, FakeIssueEvent, Issue
from squad_fleet.testing.github.state.nodes import FakeAccount
from squad_fleet.testing.github.state.pulls import Pull


def timeline_type(entry: FakeIssueEvent | FakeComment) -> str:
    if isinstance(entry, FakeComment):
        return "IssueComment"
    return "RenamedTitleEvent" if entry.kind == "renamed" else f"{entry.kind.title()}Event"


def account(context: ResolverContext, login: str | None) -> FakeAccount | None:
    found = context.world.account(login) if login else None
    return found if found and not found.deleted else None


def state_reason(issue: Issue, context: ResolverContext, enable_duplicate: bool) -> str | None:
    if issue.state_reason == "duplicate" and not enable_duplicate:
        return "NOT_PLANNED"
    return issue.state_reason and issue.state_reason.upper()


def closing_pulls(issue: Issue, context: ResolverContext, include_closed_prs: bool) -> list[Pull]:
    return [
        pull
        for pull in context.world.pulls
        if (include_closed_prs or pull.state == "open")
        and context.sees(pull.repo)
        and issue in pull.closes
    ]


def timeline(
    issue: Issue, context: ResolverContext, item_types: Sequence[str] = ()
) -> list[FakeIssueEvent | FakeComment]:
    return [
        entry
        for entry in issue.timeline
        if not item_types or camel_to_snake(timeline_type(entry)).upper() in item_types
    ]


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
    "assignees": lambda item, context: list(map(context.world.account, item.assignees)),
    "Issue.stateReason": state_reason,
    "Issue.closedByPullRequestsReferences": closing_pulls,
    "Issue.timelineItems": timeline,
    "closer": lambda event, _: event.details["closer"],
    "label": lambda event, _: event.details["label"],
    "previousTitle": lambda event, _: event.details["rename"]["from"],
}
