"""The decisions log, and the inbox in which decisions wait to be merged into it."""

import re
from collections.abc import Sequence
from datetime import date
from hashlib import sha256
from pathlib import PurePosixPath

from squad_fleet.core.markdown import plain
from squad_fleet.core.templates import render
from squad_fleet.core.text import slug
from squad_fleet.team.layers import PROJECT_FOLDER, TeamLayer
from squad_fleet.team.memory.entries import (
    MemoryEntry,
    outline,
    read_decision_log,
    starts_entry,
    titled_entry,
)

DECISION_LOG = "decisions.md"
INBOX = "decisions/inbox"
_PART_LEVEL = 4  # too deep to be taken for a decision of its own


def read_decisions(layer: TeamLayer) -> list[MemoryEntry]:
    """Read a layer's decisions: those of the log, then those of the inbox."""
    decisions = read_decision_log(layer.read(DECISION_LOG) or "", layer.name)
    for path, text in read_inbox(layer).items():
        decisions += [decision_entry(block, layer.name) for block in split_decisions(text, path, 3)]
    return decisions


def read_inbox(layer: TeamLayer) -> dict[str, str]:
    """Read the text of each Markdown file in the inbox but its README, by path."""
    paths = (path for path in layer.paths(INBOX) if path.lower().endswith(".md"))
    return {
        path: layer.read(path) or "" for path in paths if not path.lower().endswith("/readme.md")
    }


def affected_squads(decision: MemoryEntry) -> list[str]:
    """List the squads that a decision's `Affects` line names."""
    names = re.split(r"[,;]| and ", plain(decision.field("Affects")))
    return [name.strip(" .") for name in names if name.strip(" .—–-")]


def inbox_file(
    title: str, what: str, *, by: str, day: date, why: str = "", affects: Sequence[str] = ()
) -> tuple[str, str]:
    """Return a new decision's path in the project, and its text.

    The same decision gets the same path.
    """
    text = render(
        "team", "decision", title=title, what=what, by=by, day=day, why=why, affects=affects
    )
    digest = sha256(repr((title, what, why, list(affects))).encode()).hexdigest()[:8]
    name = "-".join(filter(None, [slug(by, 20), slug(title), digest]))
    return f"{PROJECT_FOLDER}/{INBOX}/{name}.md", f"{text}\n"


def split_decisions(text: str, path: str, level: int) -> list[str]:
    """Split an inbox file into decisions, each headed at `level` with its parts below that.

    A file is one decision, unless it is a run of headings that each announce one.
    """
    top, *blocks = outline(text)
    if top.body:
        title = PurePosixPath(path).stem.replace("-", " ")
        text = f"# {title}\n{text}"
        top, *blocks = outline(text)
    if not blocks:
        return []
    lines = text.split("\n")
    first, *others = blocks
    heads = [first, *(b for b in others if b.level <= first.level and starts_entry(b))]
    for block in others:
        depth = min(max(block.level + level - first.level, _PART_LEVEL), 6)
        lines[block.line] = f"{'#' * depth} {block.title}"
    ends = [head.line for head in heads[1:]] + [len(lines)]
    preamble = [lines[: first.line]] + [[] for _ in heads[1:]]
    return [
        "\n".join([f"{'#' * level} {head.title}", *lines[head.line + 1 : end], *above]).strip()
        for head, end, above in zip(heads, ends, preamble, strict=True)
    ]


def decision_entry(block: str, layer: str = "project") -> MemoryEntry:
    """Read one of the blocks that `split_decisions` returns."""
    _, head, *parts = outline(block)
    return titled_entry(head, parts, layer)
