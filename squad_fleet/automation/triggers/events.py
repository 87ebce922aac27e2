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

_LONGEST_TEXT = 8000
_DEEPEST = 6
_CI = {"workflow_run", "check_suite"}
_NOISE = {"repository", "head_repository", "organization", "installation", "repo", "node_id"}


@dataclass(frozen=True)
class TriggerEvent:
    id: str
    """The same when a workflow run is repeated."""
    names: frozenset[str]
    text: str

    @classmethod
    def of(cls, name: str, payload: Mapping[str, Any], host: Host) -> Self:
        whole = json.dumps([name, payload, host.env.get("GITHUB_RUN_ID")], sort_keys=True)
        told = json.dumps(_essence({"event": name, **payload}, host), indent=1, ensure_ascii=False)
        text = head_and_tail(told.replace("<", "\\u003c"), _LONGEST_TEXT)
        names = [] if _is_about_our_work(name, payload) else _names(name, payload)
        return cls(sha256(whole.encode()).hexdigest()[:16], frozenset(map(str.lower, names)), text)

    def meets(self, condition: Condition) -> bool:
        return condition.kind == "event" and condition.text in self.names


def _names(name: str, payload: Mapping[str, Any]) -> list[str]:
    action = str(payload.get("action") or "")
    names = [name, f"{name}.{action}"]
    if name == "repository_dispatch":
        names.append(action)
    if name in _CI and _at(payload, name, "conclusion") in FAILED_CONCLUSIONS:
        names.append("ci.failed")
    return names


def _is_about_our_work(name: str, payload: Mapping[str, Any]) -> bool:
    """Else an agent's pull request could fire the agent again, without end."""
    places = [(name, "head_branch"), ("pull_request", "head", "ref"), ("ref",)]
    branches = (_at(payload, *place).removeprefix("refs/heads/") for place in places)
    return any(branch.startswith(BRANCH_PREFIX) for branch in branches)


def _at(value: object, *keys: str) -> str:
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return str(value or "")


def _essence(value: object, host: Host, depth: int = _DEEPEST) -> object:
    """Without API addresses, secrets and text that GitHub does not show."""
    if isinstance(value, str):
        return host.secrets.redact(visible_text(value)).encode(errors="replace").decode()
    if isinstance(value, Mapping | list) and not depth:
        return "…"
    if isinstance(value, Mapping):
        kept = (k for k in value if k == "html_url" or not (k in _NOISE or k.endswith("url")))
        return {str(_essence(k, host)): _essence(value[k], host, depth - 1) for k in kept}
    return [_essence(each, host, depth - 1) for each in value] if isinstance(value, list) else value
