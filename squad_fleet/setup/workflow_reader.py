"""The workflows that a repository already has."""

import re
from dataclasses import dataclass
from typing import Any

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files, read_text
from squad_fleet.core.log import suppressed
from squad_fleet.core.parsers import parse_yaml
from squad_fleet.services.dispatch import ISSUE_WORKFLOW

FOLDER = ".github/workflows"
ISSUE_PATH, FLEET_PATH = f"{FOLDER}/{ISSUE_WORKFLOW}", f"{FOLDER}/squad-fleet.yml"
ONLY_THE_LABEL = (
    f"{ISSUE_PATH} takes no input `issue`, so reviews, comments and polls resume nothing. "
    "For those, delete it and run `squad init`."
)
_PATH = re.compile(rf"{re.escape(FOLDER)}/[^/]+\.ya?ml")
_PATTERN_SYNTAX = re.compile(r"[\\*?+\[\]]|^!")


@dataclass(frozen=True)
class WorkflowFile:
    """A workflow's name, and the events that start it."""

    name: str
    events: dict[str, dict[str, Any]]
    """Each event under `on`, with its filters."""

    def listed(self, event: str, key: str) -> list[str]:
        """Return one filter of an event, such as its `types`, as a list that may be empty."""
        return _strings(self.events.get(event, {}).get(key))

    @property
    def can_resume(self) -> bool:
        """Whether other jobs can start it for an issue. The README's short workflow cannot."""
        return "issue" in (self.events.get("workflow_dispatch", {}).get("inputs") or {})


def read_workflow(files: Files, path: str) -> WorkflowFile | None:
    """Read the workflow at `path`, or return None if there is no such file."""
    text = read_text(files, path)
    return None if text is None else _parse_workflow(text, path)


def _parse_workflow(text: str, path: str) -> WorkflowFile:
    """Read a workflow's name and its `on`, which may be a word, a list or a mapping."""
    data = _mapping(parse_yaml(text, path))
    on = data.get("on", data.get(True))  # YAML 1.1 reads a bare `on` as true
    events = on if isinstance(on, dict) else dict.fromkeys(_strings(on))
    name = str(data.get("name") or path).strip()
    return WorkflowFile(name, {str(event): _mapping(filters) for event, filters in events.items()})


def other_workflows(files: Files) -> list[WorkflowFile]:
    """Read every valid workflow but the squad's issue workflow, which must not start itself."""
    found = []
    for path in filter(_PATH.fullmatch, set(files.paths(FOLDER)) - {ISSUE_PATH}):
        with suppressed(BadInput, because="GitHub does not run such a workflow either"):
            found.append(read_workflow(files, path))
    return list(filter(None, found))


def ci_names(files: Files) -> list[str]:
    """Name the workflows that can run on our branches, as `workflow_run` must list them."""
    return sorted(
        {as_pattern(each.name) for each in other_workflows(files) if _checks_branches(each)}
    )


def as_pattern(name: str) -> str:
    """Escape a workflow's name, since `workflow_run` reads each name as a pattern."""
    return _PATTERN_SYNTAX.sub(r"\\\g<0>", name)


def _checks_branches(workflow: WorkflowFile) -> bool:
    if "pull_request" in workflow.events:
        return True
    if (push := workflow.events.get("push")) is None:
        return False
    if branches := workflow.listed("push", "branches"):
        return any(branch.startswith(("*", "feat/", "fix/")) for branch in branches)
    return "branches-ignore" in push or not {"tags", "tags-ignore"} & set(push)


def _mapping(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _strings(value: object) -> list[str]:
    return [str(each) for each in (value if isinstance(value, list) else [value]) if each]
