"""Plans and writes what `squad sync` adds to the project's histories and decisions log.

Start at `plan_sync`. Each file keeps its own dialect. Additions are written before their sources
are removed, and repeats are skipped, so a sync that is killed at any point can be run again.
"""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Literal

from pydantic import Field

from squad_fleet.core.escape import Markdown
from squad_fleet.core.files import decode, write_file
from squad_fleet.core.gate import MEMORY_UPDATE, Gate, PolicyAction
from squad_fleet.core.host import Host
from squad_fleet.core.markdown import words
from squad_fleet.core.models import ForeignFormat, validate_stored
from squad_fleet.core.parsers import parse_json
from squad_fleet.core.templates import render
from squad_fleet.core.text import counted, shorten
from squad_fleet.team.layers import MAX_BYTES, PROJECT_FOLDER, TeamLayer
from squad_fleet.team.memory import decisions, entries
from squad_fleet.team.memory.decisions import DECISION_LOG, decision_entry
from squad_fleet.team.memory.entries import DATE, OutlineBlock, fingerprint, is_date, outline
from squad_fleet.team.memory.knowledge import Knowledge
from squad_fleet.team.memory.learnings import TeamLearning, distinct_learnings
from squad_fleet.team.roster import TeamMember

LEDGER_FILE = "synced.json"
_LABEL = re.compile(r"\*\*[^*]{1,30}(?::\*\*|\*\*:)")


@dataclass(frozen=True)
class MarkdownFile:
    """A file that belongs to the user: edited by line, and otherwise kept byte for byte."""

    data: bytes
    name: str
    """What an error calls the file."""

    @cached_property
    def text(self) -> str:
        """The decoded content."""
        return decode(self.data, self.name)

    @cached_property
    def blocks(self) -> list[OutlineBlock]:
        """The content, cut at its headings."""
        return outline(self.text)

    def section(self, title: str) -> range | None:
        """Find the lines of the last second-level section with this title."""
        tops = [block for block in self.blocks if block.level in {1, 2}]
        ends = [block.line for block in tops[1:]] + [len(self._lines)]
        spans = (
            range(block.line, end)
            for block, end in reversed(list(zip(tops, ends, strict=False)))
            if block.level == 2 and words(block.title) == words(title)
        )
        return next(spans, None)

    def appended(self, text: str, *, joined: bool = False) -> "MarkdownFile":
        """Return a copy that ends with `text`, after a blank line unless it is `joined`."""
        return self.replaced(range(len(self._lines), len(self._lines)), text, joined=joined)

    def replaced(self, lines: range, text: str, *, joined: bool = False) -> "MarkdownFile":
        """Return a copy with `text` in place of `lines`, in the file's own line endings."""
        above, below = self._lines[: lines.start], self._lines[lines.stop :]
        newline = found[0] if (found := re.search(rb"\r\n|\r|\n", self.data)) else b"\n"
        gap = b""
        if above and text:
            gap += newline * (not above[-1].endswith((b"\n", b"\r")))
            gap += newline * (bool(above[-1].strip()) and not joined)
        new = (text + "\n" * (1 + bool(below)) if text else "").encode().replace(b"\n", newline)
        return MarkdownFile(b"".join([*above, gap, new, *below]), self.name)

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.data.splitlines(keepends=True)


@dataclass(frozen=True)
class Addition:
    """One new entry, and the file that gets it."""

    path: str
    text: str


@dataclass
class SyncPlan:
    """The files that a sync rewrites and deletes. Paths are within the layer."""

    files: dict[str, MarkdownFile] = field(default_factory=dict)
    added: list[Addition] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)
    """The run and inbox files to delete, each with the text that was read from it."""


class SyncLedger(ForeignFormat):
    """The stored list of what has been read, which spares a later sync the model's work."""

    version: Literal[1] = 1
    read: list[str] = Field(default_factory=list)
    """Digests of the transcripts and handoffs whose learnings are in the team's files."""


def plan_sync(knowledge: Knowledge, learnings: list[TeamLearning], host: Host) -> SyncPlan:
    """Work out where new learnings, merged runs and inbox decisions go, without writing."""
    layer, plan = knowledge.team.project, SyncPlan()
    inbox = decisions.read_inbox(layer)
    for path, text in ({path: layer.read(path) or "" for path in knowledge.runs} | inbox).items():
        if kind := host.secrets.find(text):
            name = layer.display_path + path
            host.progress(f"{name} contains {kind}, so it was left. Remove the secret.")
        else:
            plan.sources[path] = text
    today = host.clock.now().date().isoformat()
    runs = [run for path, run in knowledge.runs.items() if path in plan.sources]
    merged = [replace(learning, date=learning.date or today) for run in runs for learning in run]
    learnings = sorted(distinct_learnings(merged + learnings), key=lambda learning: learning.date)
    owners = {learning: knowledge.owner(learning) for learning in learnings}
    for member in knowledge.team.members:
        if owned := [learning for learning in learnings if owners[learning] == member]:
            _plan_history(plan, knowledge, member, owned)
    waiting = {path: text for path, text in inbox.items() if path in plan.sources}
    _plan_decisions(plan, layer, list(filter(knowledge.is_decision, learnings)), waiting, today)
    return plan


def apply_sync(
    plan: SyncPlan, digests: list[str], root: Path, layer: TeamLayer, gate: Gate
) -> None:
    """Write a plan if policy permits, add `digests` to the ledger, and delete the sources.

    A source that was edited since the plan read it stays.
    """
    folder = root / PROJECT_FOLDER
    if plan.added:
        content = "\n".join(f"{addition.path}: {addition.text}" for addition in plan.added)
        summary = f"Add {counted(len(plan.added), 'entry', 'entries')} to the team's memory"
        action = PolicyAction(MEMORY_UPDATE, summary, content, files_changed=len(plan.files))
        with gate.permit(action):
            for path, document in plan.files.items():
                write_file(folder / path, document.data)
    if digests:
        ledger = read_ledger(layer)
        ledger.read = sorted({*ledger.read, *digests})
        write_file(folder / LEDGER_FILE, ledger.model_dump_json(indent=2) + "\n")
    for path, text in plan.sources.items():
        if layer.read(path) == text:
            (folder / path).unlink()


def read_ledger(layer: TeamLayer) -> SyncLedger:
    """Read the layer's ledger, which is empty before the first sync."""
    name = layer.display_path + LEDGER_FILE
    return validate_stored(SyncLedger, parse_json(layer.read(LEDGER_FILE) or "{}", name), name)


def fingerprints_in(document: MarkdownFile) -> set[str]:
    """Fingerprint every heading, line, bullet and paragraph, with and without its label."""
    texts = []
    for block in document.blocks:
        texts += [block.title, *(text for text, _ in block.pieces())]
        texts += map(entries.strip_bullet, block.lines)
    return {fingerprint(form) for text in texts for form in (text, _LABEL.sub("", text, count=1))}


def append_bullets(document: MarkdownFile, day: str, texts: list[str]) -> MarkdownFile:
    """Add bullets below a heading for the day.

    That is `## <day>`, or `### <day>` in a file that keeps its entries in `## Learnings`.
    """
    has_days = any(block.level == 2 and is_date(block.title) for block in document.blocks)
    section = None if has_days else document.section("Learnings")
    is_nested = bool(section) or (not has_days and _entry_level(document, default=2) == 3)
    bullets = "\n".join(f"- {text}" for text in texts)
    last = [b for b in document.blocks if not section or b.line in section][-1]
    is_same_day = last.title == day and all(is_bullet for _, is_bullet in last.pieces())
    added = bullets if is_same_day else f"{'###' if is_nested else '##'} {day}\n\n{bullets}"
    if section:
        return document.replaced(range(section.stop, section.stop), added, joined=is_same_day)
    return document.appended(added, joined=is_same_day)


def _plan_history(
    plan: SyncPlan, knowledge: Knowledge, member: TeamMember, learnings: list[TeamLearning]
) -> None:
    path, title = member.history_path, f"{member.role} — History"
    history, shared = (_open(layer, path, title) for layer in knowledge.team.layers)
    known = fingerprints_in(history) | fingerprints_in(shared)
    new = [learning for learning in learnings if fingerprint(learning.text) not in known]
    for day, of_that_day in groupby(new, key=lambda learning: learning.date):
        texts = [learning.text for learning in of_that_day]
        plan.files[path] = history = append_bullets(history, day, texts)
        plan.added += [Addition(path, text) for text in texts]


def _plan_decisions(
    plan: SyncPlan, layer: TeamLayer, decided: list[TeamLearning], inbox: dict[str, str], today: str
) -> None:
    log = _open(layer, DECISION_LOG, "Decisions")
    for path, text in inbox.items():
        for block in decisions.split_decisions(text, path, _entry_level(log, default=3)):
            if not _has_inbox_decision(log, block):
                plan.files[DECISION_LOG] = log = _append_inbox_decision(log, block, today)
                plan.added.append(Addition(DECISION_LOG, decision_entry(block).content))
    known = fingerprints_in(log)
    for learning in decided:
        if fingerprint(learning.text) not in known:
            plan.files[DECISION_LOG] = log = _append_decision(log, learning)
            plan.added.append(Addition(DECISION_LOG, learning.text))


def _open(layer: TeamLayer, path: str, title: str) -> MarkdownFile:
    data = layer.files.read(layer.prefix + path, MAX_BYTES) or f"# {title}\n".encode()
    return MarkdownFile(data, layer.display_path + path)


def _append_decision(log: MarkdownFile, learning: TeamLearning) -> MarkdownFile:
    """Add a learning to the log as a titled decision, or as a bullet if all others are."""
    recorded = entries.read_decision_log(log.text)
    if recorded and not any(entry.title for entry in recorded):
        return append_bullets(log, learning.date, [learning.text])
    title, what = Markdown(shorten(learning.text, 80)), Markdown(learning.text)
    day, by = Markdown(learning.date), Markdown(learning.role or "Squad")
    block = render("team", "decision", day=day, title=title, what=what, by=by, why="", affects=())
    return log.appended("#" * _entry_level(log, default=3) + block.lstrip("#"))


def _append_inbox_decision(log: MarkdownFile, block: str, today: str) -> MarkdownFile:
    """Add a decision from the inbox to the log. Its heading gets a date if it has none."""
    hashes, _, rest = block.partition(" ")
    day = "" if DATE.search(rest.partition("\n")[0]) else f"{decision_entry(block).date or today}: "
    return log.appended(f"{hashes} {day}{rest}")


def _has_inbox_decision(log: MarkdownFile, block: str) -> bool:
    """Tell whether the log holds a decision. Its heading over other words is another one."""
    entry = decision_entry(block)
    written = fingerprint("\n".join(f"{part.title}\n{part.body}" for part in log.blocks))
    return fingerprint(entry.title) in written and fingerprint(entry.text) in written


def _entry_level(document: MarkdownFile, default: int) -> int:
    headed = (b for b in reversed(document.blocks) if b.level in {2, 3} and entries.starts_entry(b))
    return next((b.level for b in headed if b.level == 3 or not is_date(b.title)), default)
