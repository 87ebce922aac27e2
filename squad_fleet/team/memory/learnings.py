"""What one run learned, and the tracked file in which it travels through review.

Each run has a file of its own, because two pull requests that append to one file conflict.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from hashlib import sha256
from typing import Protocol

from squad_fleet.core import escape
from squad_fleet.core.host import Host
from squad_fleet.core.models import refuse_newer
from squad_fleet.core.text import shorten, slug
from squad_fleet.team.layers import TeamLayer
from squad_fleet.team.memory.entries import MemoryEntry, fingerprint, read_history

RUNS_FOLDER = "learnings"
VERSION = 1
DECISION_MARKER = "[new-decision]"
MAX_CHARACTERS = 1000

DECISION_MARKER_PATTERN = re.compile(re.escape(DECISION_MARKER), re.IGNORECASE)
_VERSION_COMMENT = re.compile(
    r"<!--\s*squad-fleet learnings, version (\d{1,9})\s*-->", re.IGNORECASE
)
_LINE = re.compile(
    r"(?:\*\*(?P<role>[^*]+?):?\*\*:?\s*)?(?P<marker>\[new-decision\])?(?P<text>.*)", re.I
)


@dataclass(frozen=True)
class TeamLearning:
    """One checked fact or decision, on its way into the team's memory."""

    role: str
    """A member's name, or a role of the pipeline."""
    text: str
    """One line of safe Markdown."""
    is_decision: bool
    date: str

    @property
    def entry(self) -> MemoryEntry:
        """The learning as a bullet of a history would be read."""
        return MemoryEntry("", self.text, self.date)


class RawLearning(Protocol):
    """A learning as somebody put it, before it is checked."""

    @property
    def role(self) -> str:
        """Who learned it: a member's name, or a role of the pipeline."""

    @property
    def text(self) -> str:
        """What was learned, unescaped and of any length."""

    @property
    def is_decision(self) -> bool:
        """Whether it binds the whole team."""


def accept_learnings(raw: Iterable[RawLearning], day: date, host: Host) -> list[TeamLearning]:
    """Shorten, escape and date what was learned. One that holds a secret is dropped whole."""
    learnings = []
    for one in raw:
        line = escape.one_line(DECISION_MARKER_PATTERN.sub("", one.text))
        if kind := host.secrets.find(f"{one.role} {one.text} {line}"):
            host.progress(f"A learning was not kept, because it contains {kind}.")
        else:
            # A file mentions nobody, so `@scope/package` needs no invisible break in it.
            text = escape.inline(shorten(line, MAX_CHARACTERS)).replace("\u200b", "")
            learnings.append(TeamLearning(escape.inline(one.role), text, one.is_decision, str(day)))
    return distinct_learnings(learnings)


def distinct_learnings(learnings: Iterable[TeamLearning]) -> list[TeamLearning]:
    """Drop blanks and repeats. What was said once as a decision stays a decision."""
    kept: dict[str, TeamLearning] = {}
    for learning in learnings:
        key = fingerprint(learning.text)
        if key and (key not in kept or learning.is_decision > kept[key].is_decision):
            kept[key] = learning
    return list(kept.values())


def run_file(run: str, started: datetime, learnings: list[TeamLearning]) -> tuple[str, str]:
    """Return the path in the layer, and the text, of the file for one run's learnings.

    A later run on the same issue gets another path.
    """
    day, digest = started.date(), sha256(f"{run} {started}".encode()).hexdigest()[:6]
    name = "-".join(filter(None, [day.isoformat(), slug(run), digest]))
    lines = []
    for learning in learnings:
        marker = f"{DECISION_MARKER} " if learning.is_decision else ""
        lines.append(f"- **{learning.role}:** {marker}{learning.text}")
    head = f"<!-- squad-fleet learnings, version {VERSION} -->\n# Learned in {escape.inline(run)}"
    return f"{RUNS_FOLDER}/{name}.md", "\n".join([head, f"\n## {day}\n", *lines, ""])


def read_runs(layer: TeamLayer) -> dict[str, list[TeamLearning]]:
    """Read the learnings of each run file, by its path.

    Other files in the folder are somebody else's, and are left alone.
    """
    runs = {}
    for path in (path for path in layer.paths(RUNS_FOLDER) if path.endswith(".md")):
        text = layer.read(path) or ""
        if version := _VERSION_COMMENT.search(text):
            refuse_newer(int(version[1]), VERSION, f"{layer.display_path}{path}")
            runs[path] = [_parse_learning(entry) for entry in read_history(text)]
    return runs


def _parse_learning(entry: MemoryEntry) -> TeamLearning:
    line = _LINE.match(escape.one_line(entry.content))
    assert line  # every part of the pattern is optional
    return TeamLearning(line["role"] or "", line["text"].strip(), bool(line["marker"]), entry.date)
