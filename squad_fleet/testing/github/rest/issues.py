"""Issues and their history."""

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.exchanges import HttpRejection, invalid
from squad_fleet.testing.github.rest.labels import label_names, replace_labels
from squad_fleet.testing.github.rest.routing import EndpointCall, RestRoutes
from squad_fleet.testing.github.state.issues import FakeComment, FakeIssueEvent, Issue
from squad_fleet.testing.github.state.pulls import Pull

routes = RestRoutes()


@routes.add("GET ~/issues", "issues")
def list_issues(call: EndpointCall) -> object:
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
def create_issue(call: EndpointCall) -> object:
    _require_issues(call)
    title, body = call.required_text("Issue", "title"), call.text("Issue", "body")
    may_sort = call.has_role("write")  # otherwise labels and assignees are dropped without a word
    issue = call.repo.open_issue(title, body, label_names(call) if may_sort else [], call.login)
    issue.assignees = call.json.get("assignees", []) if may_sort else []
    return payloads.issue(issue)


@routes.add("GET ~/issues/{issue_number}", "issues")
def get_issue(call: EndpointCall) -> object:
    if not isinstance(call.issue, Pull):
        _require_issues(call)
    return call.rendered(payloads.issue(call.issue))


@routes.add("PATCH ~/issues/{issue_number}", "issues")
def update_issue(call: EndpointCall) -> object:
    revise(call, call.issue)
    if "labels" in call.json and call.has_role("write"):
        replace_labels(call)
    return payloads.issue(call.issue)


@routes.add("GET ~/issues/{issue_number}/events", "issues")
def list_events(call: EndpointCall) -> object:
    return call.page(call.issue.events, lambda event: _event(call, event))


@routes.add("GET ~/issues/{issue_number}/timeline", "issues")
def list_timeline(call: EndpointCall) -> object:
    return call.page(call.issue.timeline, lambda entry: _event(call, entry))


def revise(call: EndpointCall, item: Issue) -> None:
    """The part of an update that issues and pull requests share."""
    call.require("write" if call.json.keys() & {"title", "body"} else "triage", item.author)
    state = call.json.get("state")
    if state not in {None, "open", "closed"}:
        raise invalid("Issue", "invalid", field="state")
    item.edit(call.text("Issue", "title"), call.text("Issue", "body"), call.login)
    if state == "closed":
        reason = call.json.get("state_reason") or "completed"
        item.close(None if isinstance(item, Pull) else reason, call.login)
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
        "actor": payloads.user(call.world, event.actor),
        "commit_id": None,
        "created_at": payloads.timestamp(event.created_at),
    }
    return payloads.identified(event) | common | details
