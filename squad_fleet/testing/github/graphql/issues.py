"""Resolvers for issues, and for what they share with pull requests and comments."""

from collections.abc import Sequence

from graphql.pyutils import camel_to_snake

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.graphql.context import Context, Resolver
from squad_fleet.testing.github.state.issues import Comment, Event, Issue
from squad_fleet.testing.github.state.nodes import Account
from squad_fleet.testing.github.state.pulls import Pull


def timeline_type(entry: Event | Comment) -> str:
    if isinstance(entry, Comment):
        return "IssueComment"
    return "RenamedTitleEvent" if entry.kind == "renamed" else f"{entry.kind.title()}Event"


def account(context: Context, login: str | None) -> Account | None:
    found = context.world.account(login) if login else None
    return found if found and not found.deleted else None


def state_reason(issue: Issue, context: Context, enable_duplicate: bool) -> str | None:
    if issue.state_reason == "duplicate" and not enable_duplicate:
        return "NOT_PLANNED"
    return issue.state_reason and issue.state_reason.upper()


def closing_pulls(issue: Issue, context: Context, include_closed_prs: bool) -> list[Pull]:
    return [
        pull
        for pull in context.world.pulls
        if (include_closed_prs or pull.state == "open")
        and context.sees(pull.repo)
        and issue in pull.closes
    ]


def timeline(
    issue: Issue, context: Context, item_types: Sequence[str] = ()
) -> list[Event | Comment]:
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
