"""Renders the two workflows."""

import re
from collections.abc import Iterable
from math import inf
from pathlib import PurePosixPath
from zlib import crc32

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from squad_fleet.services.config import Config
from squad_fleet.setup.workflow_reader import FLEET_PATH, ISSUE_PATH
from squad_fleet.setup.workflow_writer import WorkflowTriggers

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
