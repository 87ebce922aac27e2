"""Which events the issue workflow must hear, and which of them are worth a runner."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from pathlib import PurePosixPath
from zlib import crc32

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from squad_fleet.governance.definitions.model import Squad
from squad_fleet.services.config import Config
from squad_fleet.setup.workflow_reader import FLEET_PATH, ISSUE_PATH

_OUR_EVENTS = {
    "issues": ["labeled", "closed"],
    "issue_comment": ["created"],
    "pull_request_review": ["submitted"],
    "pull_request_review_comment": ["created"],
}
_OUR_BRANCHES = ["feat/issue-*", "fix/issue-*"]
_FAILED_CI = "ci.failed"
_GITHUB_EVENTS = """
    branch_protection_rule check_run check_suite create delete deployment deployment_status
    discussion discussion_comment fork gollum issue_comment issues label merge_group milestone
    page_build public pull_request pull_request_review pull_request_review_comment push
    registry_package release repository_dispatch status watch workflow_run
""".split()
# The first two have their own place; the last would give a fork's event our secrets.
_NEVER_ADDED = {"schedule", "workflow_dispatch", "pull_request_target"}
_NOT_OURS = "!startsWith(github.event.comment.body, '<!-- squad:')"
_NO_FORKS = (
    "(!github.event.pull_request\n"
    "      || github.event.pull_request.head.repo.full_name == github.repository)"
)
_FILTERS = {
    "issues.labeled": (
        "(github.event.action != 'labeled' || startsWith(github.event.label.name, 'squad'))"
    ),
    "issue_comment.created": (
        "(github.event_name != 'issue_comment' || contains(github.event.comment.body, '/squad')\n"
        "      || (!github.event.issue.pull_request && github.event.sender.type != 'Bot'))"
    ),
    "pull_request_review.submitted": (
        "(!github.event.review || github.event.review.state == 'changes_requested'\n"
        "      || contains(github.event.review.body, '/squad'))"
    ),
    "pull_request_review_comment.created": (
        "(github.event_name != 'pull_request_review_comment'\n"
        "      || contains(github.event.comment.body, '/squad'))"
    ),
    "workflow_run.completed": "github.event.workflow_run.conclusion != 'success'",
}


@dataclass(frozen=True)
class WorkflowTriggers:
    ci: list[str]
    """The names of the workflows that check our branches."""
    triggers: list[str]
    """As `event:` conditions name them."""

    @property
    def events(self) -> dict[str, dict[str, list[str]]]:
        """The workflow's `on`."""
        types = {event: list(actions) for event, actions in _OUR_EVENTS.items()}
        types |= {"workflow_run": ["completed"]} if self.ci else {}
        asked = [as_event(name) for name in self.triggers]
        for event, action in asked:
            types[event] = [*types.get(event, []), action]
        events = {
            event: {"types": list(dict.fromkeys(actions))} if all(actions) else {}
            for event, actions in types.items()
            if event not in _NEVER_ADDED and (self.ci or event != "workflow_run")
        }
        if self.ci:
            events["workflow_run"]["workflows"] = self.ci
            if "workflow_run" not in dict(asked):
                events["workflow_run"]["branches"] = _OUR_BRANCHES
        return events

    @property
    def conditions(self) -> list[str]:
        """The job's `if`. A filter is left out where a trigger wants every such event."""
        wanted = set(self.triggers)
        kept = (
            condition
            for name, condition in _FILTERS.items()
            if wanted.isdisjoint({name, name.partition(".")[0]})
        )
        return [_NOT_OURS, _NO_FORKS, *kept]


def trigger_events(squads: Iterable[Squad]) -> list[str]:
    triggers = (trigger for squad in squads for trigger in squad.triggers if trigger.enabled)
    return sorted({each.condition.text for each in triggers if each.condition.kind == "event"})


def as_event(name: str) -> tuple[str, str]:
    """GitHub's event and its type, which is empty for all types."""
    if name == _FAILED_CI:
        return "workflow_run", "completed"
    event, _, action = name.partition(".")
    is_githubs = event in _GITHUB_EVENTS or event in _NEVER_ADDED
    return (event, action) if is_githubs else ("repository_dispatch", name)


# SEAM: Renders the two workflows.
_CHECKOUT = "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1"
_PLAIN_WORD = re.compile(r"[a-z_]{6,}")  # too long to be one of YAML's words for true or null


def render_workflows(
    action: str, project: str, listening: WorkflowTriggers, config: Config
) -> dict[str, str]:
    """The text of each, by its path."""
    # Jinja's own braces are those of GitHub's expressions.
    jinja = Environment(
        "<%",
        "%>",
        "<<",
        ">>",
        loader=PackageLoader(__package__, "workflows"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters["flow"] = flow_list
    values = {
        "action": action,
        "checkout": _CHECKOUT,
        "events": listening.events,
        "conditions": listening.conditions,
        "secrets": _secrets_named_in(config),
        # Each repository of a fleet polls at its own minute, since they may share a token.
        "minute": 7 + crc32(project.casefold().encode()) % 47,
    }
    return {
        path: jinja.get_template(f"{PurePosixPath(path).name}.j2").render(values)
        for path in (ISSUE_PATH, FLEET_PATH)
    }


def _secrets_named_in(config: Config) -> list[str]:
    named = [
        *(server.secret for server in config.mcp.values()),
        *config.governance.slack.webhooks.values(),
        config.triggers.dsn_variable,
    ]
    return sorted({name for name in named if name})


def flow_list(values: Iterable[str]) -> str:
    """A YAML list on one line."""
    items = (each if _PLAIN_WORD.fullmatch(each) else _quoted(each) for each in values)
    return f"[{', '.join(items)}]"


def _quoted(text: str) -> str:
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=inf).strip()
