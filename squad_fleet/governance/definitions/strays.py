"""Finds a limit or a policy that was written where it would not be read."""

import re
from difflib import get_close_matches

from squad_fleet.core.markdown import split_at_fences
from squad_fleet.governance.definitions.blocks import Block
from squad_fleet.governance.definitions.document import Document

_HOMES = {
    (): ["budget", "approvals", "context", "cost", "behavior"],
    ("context",): ["budget"],
    ("cost",): ["budget"],
    ("behavior",): ["approval"],
}
_BELONGS_UNDER = {
    **dict.fromkeys(["daily", "weekly", "monthly"], "context.budget"),
    **dict.fromkeys(["policy", "thresholds"], "approvals"),
    "approvals": "the top level",
}
_YAML_START = re.compile(r"^[ \t]*(budget|approvals):[ \t]*(?:\{.*|#.*)?$", re.MULTILINE)


def report_strays(document: Document) -> None:
    for route, known in _HOMES.items():
        _check_keys(document.front[route], known)
    for section in document.body.walk():
        for text, language in split_at_fences(section.body):
            if language not in {"yaml", "yml", ""} and (found := _YAML_START.search(text)):
                cause = f"`{found[1]}:` is read only between `---` lines or in a ```yaml block"
                document.report.add(document.line_of(found[0]), cause, stops_runs=True)


def _check_keys(block: Block, known: list[str]) -> None:
    if block.route and not isinstance(block.data, dict | None):
        block.complain("should hold keys and values", stops_runs=True)
        return
    for name in block.keys:
        if name in known:
            continue
        if close := get_close_matches(name, known, n=1, cutoff=0.8):
            block[name].complain(f"unknown key. Did you mean {close[0]}?", stops_runs=True)
        elif name in _BELONGS_UNDER:
            block[name].complain(f"move this to {_BELONGS_UNDER[name]}", stops_runs=True)
