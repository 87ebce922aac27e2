"""What a workflow's triggers mean, and the contexts of the run that we imagine for it."""

import platform
from pathlib import Path
from typing import Any

from squad_fleet.verification.project.workflows.expressions import ExpressionScope, label
from squad_fleet.verification.project.workflows.values import (
    SECRET,
    UNKNOWN,
    UNTRUSTED,
    PartlyKnown,
    listed,
    mapping,
    to_text,
)

ARCHITECTURE = "ARM64" if platform.machine().lower() in {"aarch64", "arm64"} else "X64"


def triggers(workflow: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """List the events that start a workflow, each with its filters."""
    written = workflow.get("on")
    if isinstance(written, dict):
        return {label(event): mapping(filters) for event, filters in written.items()}
    return {label(event): {} for event in listed(written)}


def change_event(events: dict[str, dict[str, Any]]) -> str | None:
    """Pick the event by which an ordinary change starts the workflow, if there is one."""
    if "pull_request" in events:
        types = listed(events["pull_request"].get("types"))
        if not types or "opened" in types or "synchronize" in types:
            return "pull_request"
    if "push" in events:
        filters = {key.removesuffix("-ignore") for key in events["push"]}
        if "branches" in filters or "tags" not in filters:
            return "push"
    return "merge_group" if "merge_group" in events else None


def run_contexts(workflow: dict[str, Any], event: str, root: Path) -> dict[str, Any]:
    """Make the contexts of a pull request, or else of a push to the default branch."""
    branches = listed(triggers(workflow).get(event, {}).get("branches"))
    branch = "master" if "master" in branches and "main" not in branches else "main"
    is_pull = event == "pull_request"
    # Whether it comes from a fork stays open: many jobs leave the other case to `push`.
    head = PartlyKnown({"repo": UNKNOWN}, UNTRUSTED)
    pull = {"draft": False, "number": 1, "head": head, "base": PartlyKnown({"ref": branch})}
    payload = {
        "action": "synchronize" if is_pull else None,
        "pull_request": PartlyKnown(pull, UNTRUSTED) if is_pull else None,
        "repository": PartlyKnown({"default_branch": branch, "fork": False}),
        "inputs": None,
    }
    github = {
        "event_name": event,
        "event": PartlyKnown(payload, UNTRUSTED),
        "workspace": str(root),
        "workflow": label(workflow.get("name")),
        "ref": "refs/pull/1/merge" if is_pull else f"refs/heads/{branch}",
        "ref_name": "1/merge" if is_pull else branch,
        "sha": "HEAD",
        "ref_type": "branch",
        "base_ref": branch if is_pull else "",
        "token": SECRET,
        **dict.fromkeys(("head_ref", "actor", "triggering_actor"), UNTRUSTED),
        **dict.fromkeys(("run_id", "run_number", "run_attempt"), "1"),
    }
    runner = {"os": "Linux", "arch": ARCHITECTURE, "temp": "/tmp", "debug": None}
    return {
        "github": PartlyKnown(github),
        "runner": PartlyKnown({**runner, "environment": "github-hosted"}),
        "secrets": SECRET,
        **{name: {} for name in ("vars", "inputs", "env", "matrix", "needs")},
    }


def default_inputs(declared: Any, given: dict[str, Any], scope: ExpressionScope) -> dict[str, Any]:
    """Resolve the defaults of the inputs that an action or a workflow was not given."""
    names = {name.lower() for name in given}
    defaults = {}
    for name, settings in mapping(declared).items():
        if name.lower() not in names:
            empty = {"boolean": False, "number": 0}.get(to_text(mapping(settings).get("type")), "")
            defaults[name] = scope.value(mapping(settings).get("default", empty))
    return defaults
