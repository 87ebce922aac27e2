"""Works out what `squad sync` changes in the project's layer. Nothing here writes."""

from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Literal

from pydantic import Field

from squad_fleet.core.files import write_file
from squad_fleet.core.gate import MEMORY_UPDATE, Gate, PolicyAction
from squad_fleet.core.host import Host
from squad_fleet.core.models import ForeignFormat, validate_stored
from squad_fleet.core.parsers import parse_json
from squad_fleet.core.text import counted
from squad_fleet.team.layers import MAX_BYTES, PROJECT_FOLDER, TeamLayer
from squad_fleet.team.memory import editing
from squad_fleet.team.memory.editing import MarkdownFile
from squad_fleet.team.memory.entries import fingerprint
from squad_fleet.team.memory.knowledge import Knowledge
from squad_fleet.team.memory.learnings import (
    DECISION_LOG,
    TeamLearning,
    decision_entry,
    distinct_learnings,
    read_inbox,
    split_decisions,
)
from squad_fleet.team.roster import TeamMember
from squad_fleet.team.team import history_path


@dataclass(frozen=True)
class Addition:
    path: str
    text: str


@dataclass
class SyncPlan:
    """Paths are within the layer."""

    files: dict[str, MarkdownFile] = field(default_factory=dict)
    added: list[Addition] = field(default_factory=list)
    folded: dict[str, str] = field(default_factory=dict)
    """The files whose content is now elsewhere, as they were read."""


def plan_sync(knowledge: Knowledge, learnings: list[TeamLearning], host: Host) -> SyncPlan:
    layer, changes = knowledge.team.project, SyncPlan()
    inbox = read_inbox(layer)
    for path, text in ({path: layer.read(path) or "" for path in knowledge.runs} | inbox).items():
        if kind := host.secrets.find(text):
            host.progress(
                f"{layer.shown}{path} contains {kind}, so it was left. Remove the secret."
            )
        else:
            changes.folded[path] = text
    today = host.clock.now().date().isoformat()
    merged = [one for path, run in knowledge.runs.items() if path in changes.folded for one in run]
    dated = [TeamLearning(one.role, one.text, one.is_decision, one.date or today) for one in merged]
    learnings = sorted(distinct_learnings([*dated, *learnings]), key=lambda one: one.date)
    keepers = {one: knowledge.keeper(one) for one in learnings}
    for member in knowledge.team.members:
        _plan_history(changes, knowledge, member, [o for o in learnings if keepers[o] == member])
    waiting = {path: text for path, text in inbox.items() if path in changes.folded}
    _plan_decisions(changes, layer, list(filter(knowledge.is_decision, learnings)), waiting, today)
    return changes


def _plan_history(
    changes: SyncPlan, knowledge: Knowledge, member: TeamMember, learnings: list[TeamLearning]
) -> None:
    if not learnings:
        return
    path, title = history_path(member), f"{member.role} — History"
    history, shared = (_open(layer, path, title) for layer in knowledge.team.layers)
    known = editing.statements(history) | editing.statements(shared)
    new = [one for one in learnings if fingerprint(one.text) not in known]
    for day, of_that_day in groupby(new, key=lambda one: one.date):
        texts = [one.text for one in of_that_day]
        changes.files[path] = history = editing.with_bullets(history, day, texts)
        changes.added += [Addition(path, text) for text in texts]


def _plan_decisions(
    changes: SyncPlan,
    layer: TeamLayer,
    decisions: list[TeamLearning],
    inbox: dict[str, str],
    today: str,
) -> None:
    log = _open(layer, DECISION_LOG, "Decisions")
    for path, text in inbox.items():
        for block in split_decisions(text, path, editing.decision_level(log)):
            if not editing.has_block(log, block):
                changes.files[DECISION_LOG] = log = editing.with_block(log, block, today)
                changes.added.append(Addition(DECISION_LOG, decision_entry(block).content))
    known = editing.statements(log)
    for decision in (one for one in decisions if fingerprint(one.text) not in known):
        changes.files[DECISION_LOG] = log = editing.with_decision(log, decision)
        changes.added.append(Addition(DECISION_LOG, decision.text))


def _open(layer: TeamLayer, path: str, title: str) -> MarkdownFile:
    data = layer.files.read(layer.prefix + path, MAX_BYTES) or f"# {title}\n".encode()
    return MarkdownFile(data, layer.shown + path)


# SEAM: Writes what was learned into the team's files.  Additions are written before their sources
# SEAM: are removed, and repeats are skipped, so a sync that is killed at any point can be run
# SEAM: again.
LEDGER = "synced.json"


class SyncLedger(ForeignFormat):
    version: Literal[1] = 1
    read: list[str] = Field(default_factory=list)
    """Digests of the transcripts and handoffs whose learnings are in the team's files."""


def read_ledger(layer: TeamLayer) -> SyncLedger:
    name = layer.shown + LEDGER
    return validate_stored(SyncLedger, parse_json(layer.read(LEDGER) or "{}", name), name)


def apply_sync(
    changes: SyncPlan, digests: list[str], root: Path, layer: TeamLayer, gate: Gate
) -> None:
    folder = root / PROJECT_FOLDER
    if changes.added:
        content = "\n".join(f"{addition.path}: {addition.text}" for addition in changes.added)
        summary = f"Add {counted(len(changes.added), 'entry', 'entries')} to the team's memory"
        action = PolicyAction(MEMORY_UPDATE, summary, content, files_changed=len(changes.files))
        with gate.permit(action):
            for path, document in changes.files.items():
                write_file(folder / path, document.data)
    if digests:
        ledger = read_ledger(layer)
        ledger.read = sorted({*ledger.read, *digests})
        write_file(folder / LEDGER, ledger.model_dump_json(indent=2) + "\n")
    for path, text in changes.folded.items():
        if layer.read(path) == text:
            (folder / path).unlink()
