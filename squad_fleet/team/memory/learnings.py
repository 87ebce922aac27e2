"""What one run learned, and the tracked file in which it travels through review.

Each run has a file of its own, because two pull requests that append to one file conflict.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Protocol

from squad_fleet.core import escape
from squad_fleet.core.host import Host
from squad_fleet.core.markdown import plain
from squad_fleet.core.models import refuse_newer
from squad_fleet.core.templates import render
from squad_fleet.core.text import shorten, slug
from squad_fleet.team.layers import PROJECT_FOLDER, TeamLayer
from squad_fleet.team.memory.entries import (
    MemoryEntry,
    fingerprint,
    outline,
    read_decision_log,
    read_history,
    starts_entry,
    titled_entry,
)

RUNS_FOLDER = "learnings"
VERSION = 1
DECISION_MARKER = "[new-decision]"
MAX_CHARACTERS = 1000

DECISION_MARKER_PATTERN = re.compile(re.escape(DECISION_MARKER), re.IGNORECASE)
_VERSION = re.compile(r"<!--\s*squad-fleet learnings, version (\d{1,9})\s*-->", re.IGNORECASE)
_LINE = re.compile(
    r"(?:\*\*(?P<role>[^*]+?):?\*\*:?\s*)?(?P<marker>\[new-decision\])?(?P<text>.*)", re.I
)


@dataclass(frozen=True)
class TeamLearning:
    role: str
    """A member's name, or a role of the pipeline."""
    text: str
    """One line of safe Markdown."""
    is_decision: bool
    date: str

    @property
    def entry(self) -> MemoryEntry:
        return MemoryEntry("", self.text, self.date)


class RawLearning(Protocol):
    """A learning as somebody put it, before it is checked."""

    @property
    def role(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def is_decision(self) -> bool: ...


def accept_learnings(said: Iterable[RawLearning], day: date, host: Host) -> list[TeamLearning]:
    """Bounded and escaped. One that holds a secret is dropped whole."""
    learnings = []
    for one in said:
        line = escape.one_line(DECISION_MARKER_PATTERN.sub("", one.text))
        if kind := host.secrets.find(f"{one.role} {one.text} {line}"):
            host.progress(f"A learning was not kept, because it contains {kind}.")
        else:
            # A file mentions nobody, so `@scope/package` needs no invisible break in it.
            text = escape.inline(shorten(line, MAX_CHARACTERS)).replace("\u200b", "")
            learnings.append(TeamLearning(escape.inline(one.role), text, one.is_decision, str(day)))
    return distinct_learnings(learnings)


def distinct_learnings(learnings: Iterable[TeamLearning]) -> list[TeamLearning]:
    """Without blanks and repeats. Said once as a decision, it is one."""
    kept: dict[str, TeamLearning] = {}
    for one in learnings:
        mark = fingerprint(one.text)
        if mark and (mark not in kept or one.is_decision > kept[mark].is_decision):
            kept[mark] = one
    return list(kept.values())


def run_file(run: str, started: datetime, learnings: list[TeamLearning]) -> tuple[str, str]:
    """Its path in the layer, and its text. A later run on the same issue gets another path."""
    day, digest = started.date(), sha256(f"{run} {started}".encode()).hexdigest()[:6]
    name = "-".join(filter(None, [day.isoformat(), slug(run), digest]))
    lines = [
        f"- **{one.role}:** {f'{DECISION_MARKER} ' * one.is_decision}{one.text}"
        for one in learnings
    ]
    head = f"<!-- squad-fleet learnings, version {VERSION} -->\n# Learned in {escape.inline(run)}"
    return f"{RUNS_FOLDER}/{name}.md", "\n".join([head, f"\n## {day}\n", *lines, ""])


def read_runs(layer: TeamLayer) -> dict[str, list[TeamLearning]]:
    """By path. Other files in the folder are somebody else's, and are left alone."""
    runs = {}
    for path in (path for path in layer.paths(RUNS_FOLDER) if path.endswith(".md")):
        text = layer.read(path) or ""
        if version := _VERSION.search(text):
            refuse_newer(int(version[1]), VERSION, f"{layer.shown}{path}")
            runs[path] = [_read(entry) for entry in read_history(text)]
    return runs


def _read(entry: MemoryEntry) -> TeamLearning:
    line = _LINE.match(escape.one_line(entry.content))
    assert line  # every part of the pattern is optional
    return TeamLearning(line["role"] or "", line["text"].strip(), bool(line["marker"]), entry.date)


# SEAM: The decisions log, and the inbox in which decisions wait to be merged into it.
DECISION_LOG = "decisions.md"
INBOX = "decisions/inbox"
_PART_LEVEL = 4  # too deep to be taken for a decision of its own


def read_decisions(layer: TeamLayer) -> list[MemoryEntry]:
    """Those of the log, then those of the inbox."""
    blocks = (
        b for path, text in read_inbox(layer).items() for b in split_decisions(text, path, level=3)
    )
    return read_decision_log(layer.read(DECISION_LOG) or "", layer.name) + [
        decision_entry(b, layer.name) for b in blocks
    ]


def read_inbox(layer: TeamLayer) -> dict[str, str]:
    paths = (path for path in layer.paths(INBOX) if path.lower().endswith(".md"))
    return {
        path: layer.read(path) or "" for path in paths if not path.lower().endswith("/readme.md")
    }


def affected_squads(decision: MemoryEntry) -> list[str]:
    """The squads that its `Affects` line names."""
    names = re.split(r"[,;]| and ", plain(decision.field("Affects")))
    return [name.strip(" .") for name in names if name.strip(" .—–-")]


def inbox_file(
    title: str, what: str, *, by: str, day: date, why: str = "", affects: Sequence[str] = ()
) -> tuple[str, str]:
    """A new decision's path in the project, and its text. The same decision gets the same path."""
    text = render(
        "team", "decision", title=title, what=what, by=by, day=day, why=why, affects=affects
    )
    digest = sha256(repr((title, what, why, list(affects))).encode()).hexdigest()[:8]
    name = "-".join(filter(None, [slug(by, 20), slug(title), digest]))
    return f"{PROJECT_FOLDER}/{INBOX}/{name}.md", f"{text}\n"


def split_decisions(text: str, path: str, level: int) -> list[str]:
    """The decisions of an inbox file, each headed at `level` with its own headings below that.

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
    _, head, *parts = outline(block)
    return titled_entry(head, parts, layer)
