"""A GitHub event, as an `event:` condition names it and as an agent is told of it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Self

from squad_fleet.automation.unattended import BRANCH_PREFIX
from squad_fleet.core.host import Host
from squad_fleet.core.text import head_and_tail
from squad_fleet.github.actions import FAILED_CONCLUSIONS
from squad_fleet.github.visible_text import visible_text
from squad_fleet.governance.definitions.automations import Condition

_MAX_TEXT = 8000
_MAX_DEPTH = 6
_CI_EVENTS = {"workflow_run", "check_suite"}
_OMITTED_KEYS = {"repository", "head_repository", "organization", "installation", "repo", "node_id"}


@dataclass(frozen=True)
class TriggerEvent:
    """An event that may fire triggers."""

    id: str
    """A digest of the event, which stays the same when a workflow run is repeated."""
    names: frozenset[str]
    """What a condition may call it, such as `issues.opened` or `ci.failed`."""
    text: str
    """The payload, shortened for the agent's prompt."""

    @classmethod
    def of(cls, name: str, payload: Mapping[str, Any], host: Host) -> Self:
        """Build it from an event's name and payload.

        An event about one of our own branches gets no names, or an agent's pull request could fire
        the agent again, without end.
        """
        whole = json.dumps([name, payload, host.env.get("GITHUB_RUN_ID")], sort_keys=True)
        shown = _for_prompt({"event": name, **payload}, host)
        text = json.dumps(shown, indent=1, ensure_ascii=False)
        text = head_and_tail(text.replace("<", "\\u003c"), _MAX_TEXT)
        names = [] if _is_about_our_work(name, payload) else _names(name, payload)
        return cls(sha256(whole.encode()).hexdigest()[:16], frozenset(map(str.lower, names)), text)

    def meets(self, condition: Condition) -> bool:
        """Return whether the condition waits for this event."""
        return condition.kind == "event" and condition.text in self.names


def _names(name: str, payload: Mapping[str, Any]) -> list[str]:
    action = str(payload.get("action") or "")
    names = [name, f"{name}.{action}"]
    if name == "repository_dispatch":
        names.append(action)
    if name in _CI_EVENTS and _text_at(payload, name, "conclusion") in FAILED_CONCLUSIONS:
        names.append("ci.failed")
    return names


def _is_about_our_work(name: str, payload: Mapping[str, Any]) -> bool:
    """Return whether the event names a branch that unattended work pushed."""
    places = [(name, "head_branch"), ("pull_request", "head", "ref"), ("ref",)]
    branches = (_text_at(payload, *place).removeprefix("refs/heads/") for place in places)
    return any(branch.startswith(BRANCH_PREFIX) for branch in branches)


def _text_at(value: object, *keys: str) -> str:
    """Look up nested text. A trigger may name any event, so no one model fits the payload."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return str(value or "")


def _for_prompt(value: object, host: Host, depth: int = _MAX_DEPTH) -> object:
    """Strip a payload of API addresses, secrets and text that GitHub does not show."""
    if isinstance(value, str):
        return host.secrets.redact(visible_text(value)).encode(errors="replace").decode()
    if isinstance(value, Mapping | list) and not depth:
        return "…"
    if isinstance(value, Mapping):
        kept = (
            k for k in value if k == "html_url" or not (k in _OMITTED_KEYS or k.endswith("url"))
        )
        return {str(_for_prompt(k, host)): _for_prompt(value[k], host, depth - 1) for k in kept}
    if isinstance(value, list):
        return [_for_prompt(item, host, depth - 1) for item in value]
    return value
