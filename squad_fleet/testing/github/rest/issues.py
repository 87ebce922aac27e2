"""Endpoints for issues, with their history, comments and labels."""

import re

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.exchanges import HttpRejection, found, invalid, not_found
from squad_fleet.testing.github.rest.routing import MAX_LENGTHS, EndpointCall, RestRoutes
from squad_fleet.testing.github.state.issues import FakeComment, FakeIssue, FakeIssueEvent
from squad_fleet.testing.github.state.pulls import FakePull

routes = RestRoutes()


@routes.add("GET ~/issues", "issues")
def _list_issues(call: EndpointCall) -> object:
    labels = [name.strip() for name in call.query.get("labels", "").split(",") if name]
    items = [
        item
        for item in call.since(call.repo.items if call.repo.has_issues else call.repo.pulls)
        if call.query.get("state", "open") in {"all", item.state}
        and call.query.get("creator", item.author).lower() == item.author.lower()
        and all(map(item.has_label, labels))
    ]
    return call.page(call.ordered(items, "desc"), lambda item: call.rendered(payloads.issue(item)))


@routes.add("POST ~/issues", "issues", 201)
def _create_issue(call: EndpointCall) -> object:
    _require_issues(call)
    title, body = call.required_text("Issue", "title"), call.text("Issue", "body")
    may_sort = call.has_role("write")  # otherwise labels and assignees are dropped without a word
    issue = call.repo.open_issue(title, body, _label_names(call) if may_sort else [], call.login)
    issue.assignees = call.json.get("assignees", []) if may_sort else []
    return payloads.issue(issue)


@routes.add("GET ~/issues/{issue_number}", "issues")
def _get_issue(call: EndpointCall) -> object:
    if not isinstance(call.issue, FakePull):
        _require_issues(call)
    return call.rendered(payloads.issue(call.issue))


@routes.add("PATCH ~/issues/{issue_number}", "issues")
def _update_issue(call: EndpointCall) -> object:
    update_item(call, call.issue)
    if "labels" in call.json and call.has_role("write"):
        _replace_labels(call)
    return payloads.issue(call.issue)


@routes.add("GET ~/issues/{issue_number}/events", "issues")
def _list_events(call: EndpointCall) -> object:
    return call.page(call.issue.events, lambda event: _event(call, event))


@routes.add("GET ~/issues/{issue_number}/timeline", "issues")
def _list_timeline(call: EndpointCall) -> object:
    return call.page(call.issue.timeline, lambda entry: _event(call, entry))


@routes.add("GET ~/issues/{issue_number}/comments", "issues")
def _list_comments(call: EndpointCall) -> object:
    return _comments_page(call, call.issue.comments)


@routes.add("GET ~/issues/comments", "issues")
def _list_all_comments(call: EndpointCall) -> object:
    comments = (comment for item in call.repo.items for comment in item.comments)
    return _comments_page(call, call.ordered(comments, "asc"))


@routes.add("POST ~/issues/{issue_number}/comments", "issues", 201)
def _create_comment(call: EndpointCall) -> object:
    body = call.required_text("IssueComment", "body")
    return payloads.comment(call.issue.comment(body, call.login))


@routes.add("GET ~/issues/comments/{comment_id}", "issues")
def _get_comment(call: EndpointCall) -> object:
    return call.rendered(payloads.comment(call.node(FakeComment, "comment_id")))


@routes.add("PATCH ~/issues/comments/{comment_id}", "issues")
def _update_comment(call: EndpointCall) -> object:
    comment = call.node(FakeComment, "comment_id")
    call.require("write", comment.author)
    comment.edit(call.required_text("IssueComment", "body"), call.login)
    return payloads.comment(comment)


@routes.add("DELETE ~/issues/comments/{comment_id}", "issues")
def _delete_comment(call: EndpointCall) -> None:
    comment = call.node(FakeComment, "comment_id")
    call.require("write", comment.author)
    comment.delete(call.login)


@routes.add("GET ~/labels", "issues")
def _list_labels(call: EndpointCall) -> object:
    return call.page(sorted(call.repo.labels, key=lambda label: label.name.lower()), payloads.label)


@routes.add("GET ~/labels/{name}", "issues")
def _get_label(call: EndpointCall) -> object:
    return payloads.label(found(call.repo.find_label(call.params["name"])))


@routes.add("POST ~/labels", "issues", 201)
def _create_label(call: EndpointCall) -> object:
    if not call.has_role("write"):
        raise not_found()
    name, description = call.required_text("Label", "name"), call.text("Label", "description")
    if not re.fullmatch("[0-9a-fA-F]{6}", color := call.json.get("color", "ededed")):
        raise invalid("Label", "invalid", field="color")
    if call.repo.find_label(name):
        raise invalid("Label", "already_exists", field="name")
    label = call.repo.ensure_label(name)
    label.color, label.description = color, description
    return payloads.label(label)


@routes.add("GET ~/issues/{issue_number}/labels", "issues")
def _list_issue_labels(call: EndpointCall) -> object:
    return call.page(payloads.labels(call.issue), dict)


@routes.add("POST ~/issues/{issue_number}/labels", "issues")
def _add_labels(call: EndpointCall) -> object:
    call.require("triage")
    call.issue.label(*_label_names(call), by=call.login)
    return payloads.labels(call.issue)


@routes.add("PUT ~/issues/{issue_number}/labels", "issues")
def _replace_labels(call: EndpointCall) -> object:
    call.require("triage")
    wanted = {name.lower() for name in _label_names(call)}
    for name in [name for name in call.issue.labels if name.lower() not in wanted]:
        call.issue.unlabel(name, call.login)
    return _add_labels(call)


@routes.add("DELETE ~/issues/{issue_number}/labels/{name}", "issues")
def _remove_label(call: EndpointCall) -> object:
    call.require("triage")
    if not call.issue.has_label(call.params["name"]):
        raise HttpRejection(404, "Label does not exist")
    call.issue.unlabel(call.params["name"], call.login)
    return payloads.labels(call.issue)


def update_item(call: EndpointCall, item: FakeIssue) -> None:
    """Apply the part of an update that issues and pull requests share."""
    call.require("write" if call.json.keys() & {"title", "body"} else "triage", item.author)
    state = call.json.get("state")
    if state not in {None, "open", "closed"}:
        raise invalid("Issue", "invalid", field="state")
    item.edit(call.text("Issue", "title"), call.text("Issue", "body"), call.login)
    if state == "closed":
        reason = call.json.get("state_reason") or "completed"
        item.close(None if isinstance(item, FakePull) else reason, call.login)
    elif state == "open":
        item.reopen(call.login)


def _require_issues(call: EndpointCall) -> None:
    if not call.repo.has_issues:
        raise HttpRejection(410, "Issues are disabled for this repo")


def _event(call: EndpointCall, event: FakeIssueEvent | FakeComment) -> payloads.Json:
    if isinstance(event, FakeComment):
        comment = payloads.comment(event)
        return comment | {"event": "commented", "actor": comment["user"]}
    details = {key: value for key, value in event.details.items() if key != "closer"}
    if label := details.get("label"):
        details["label"] = {"name": label.name, "color": label.color}
    common = {
        "event": event.kind,
        "actor": payloads.user(call.state, event.actor),
        "commit_id": None,
        "created_at": payloads.timestamp(event.created_at),
    }
    return payloads.identified(event) | common | details


def _comments_page(call: EndpointCall, comments: list[FakeComment]) -> object:
    return call.page(call.since(comments), lambda each: call.rendered(payloads.comment(each)))


def _label_names(call: EndpointCall) -> list[str]:
    given = call.json if isinstance(call.json, list) else call.json.get("labels", [])
    names = [label if isinstance(label, str) else label["name"] for label in given]
    if not all(0 < len(name.strip()) <= MAX_LENGTHS["name"] for name in names):
        raise invalid("Label", "invalid", field="name")
    return names
