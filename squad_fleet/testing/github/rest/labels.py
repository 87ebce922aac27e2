"""A repository's labels, and those on an issue."""

import re

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.exchanges import HttpRejection, found, invalid, not_found
from squad_fleet.testing.github.rest.routing import LONGEST, EndpointCall, RestRoutes

routes = RestRoutes()


@routes.add("GET ~/labels", "issues")
def list_labels(call: EndpointCall) -> object:
    return call.page(sorted(call.repo.labels, key=lambda label: label.name.lower()), payloads.label)


@routes.add("GET ~/labels/{name}", "issues")
def get_label(call: EndpointCall) -> object:
    return payloads.label(found(call.repo.find_label(call.params["name"])))


@routes.add("POST ~/labels", "issues", 201)
def create_label(call: EndpointCall) -> object:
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
def list_issue_labels(call: EndpointCall) -> object:
    return call.page(payloads.labels(call.issue), dict)


@routes.add("POST ~/issues/{issue_number}/labels", "issues")
def add_labels(call: EndpointCall) -> object:
    call.require("triage")
    call.issue.label(*label_names(call), by=call.login)
    return payloads.labels(call.issue)


@routes.add("PUT ~/issues/{issue_number}/labels", "issues")
def replace_labels(call: EndpointCall) -> object:
    call.require("triage")
    wanted = {name.lower() for name in label_names(call)}
    for name in [name for name in call.issue.labels if name.lower() not in wanted]:
        call.issue.unlabel(name, call.login)
    return add_labels(call)


@routes.add("DELETE ~/issues/{issue_number}/labels/{name}", "issues")
def remove_label(call: EndpointCall) -> object:
    call.require("triage")
    if not call.issue.has_label(call.params["name"]):
        raise HttpRejection(404, "Label does not exist")
    call.issue.unlabel(call.params["name"], call.login)
    return payloads.labels(call.issue)


def label_names(call: EndpointCall) -> list[str]:
    given = call.json if isinstance(call.json, list) else call.json.get("labels", [])
    names = [label if isinstance(label, str) else label["name"] for label in given]
    if not all(0 < len(name.strip()) <= LONGEST["name"] for name in names):
        raise invalid("Label", "invalid", field="name")
    return names
