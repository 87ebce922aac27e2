"""Plans and writes what `squad sync` changes in the project's layer.

Additions are written before their sources are removed, and repeats are skipped, so a sync that is
killed at any point can be run again.
"""

from dataclasses import dataclass, field, replace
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
from squad_fleet.team.memory.decisions import (
    DECISION_LOG,
    decision_entry,
    read_inbox,
    split_decisions,
)
from squad_fleet.team.memory.editing import MarkdownFile
from squad_fleet.team.memory.entries import fingerprint
from squad_fleet.team.memory.knowledge import Knowledge
from squad_fleet.team.memory.learnings import TeamLearning, distinct_learnings
from squad_fleet.team.roster import TeamMember

LEDGER_FILE = "synced.json"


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
    inbox = read_inbox(layer)
    for path, text in ({path: layer.read(path) or "" for path in knowledge.runs} | inbox).items():
        if kind := host.secrets.find(text):
            name = layer.display_path + path
            host.progress(f"{name} contains {kind}, so it was left. Remove the secret.")
        else:
            plan.sources[path] = text
    today = host.clock.now().date().isoformat()
    merged = [one for path, run in knowledge.runs.items() if path in plan.sources for one in run]
    dated = [replace(one, date=one.date or today) for one in merged]
    learnings = sorted(distinct_learnings([*dated, *learnings]), key=lambda one: one.date)
    owners = {one: knowledge.owner(one) for one in learnings}
    for member in knowledge.team.members:
        _plan_history(plan, knowledge, member, [o for o in learnings if owners[o] == member])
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


def _plan_history(
    plan: SyncPlan, knowledge: Knowledge, member: TeamMember, learnings: list[TeamLearning]
) -> None:
    if not learnings:
        return
    path, title = member.history_path, f"{member.role} — History"
    history, shared = (_open(layer, path, title) for layer in knowledge.team.layers)
    known = editing.fingerprints_in(history) | editing.fingerprints_in(shared)
    new = [one for one in learnings if fingerprint(one.text) not in known]
    for day, of_that_day in groupby(new, key=lambda one: one.date):
        texts = [one.text for one in of_that_day]
        plan.files[path] = history = editing.append_bullets(history, day, texts)
        plan.added += [Addition(path, text) for text in texts]


def _plan_decisions(
    plan: SyncPlan,
    layer: TeamLayer,
    decisions: list[TeamLearning],
    inbox: dict[str, str],
    today: str,
) -> None:
    log = _open(layer, DECISION_LOG, "Decisions")
    for path, text in inbox.items():
        for block in split_decisions(text, path, editing.decision_level(log)):
            if not editing.has_inbox_decision(log, block):
                plan.files[DECISION_LOG] = log = editing.append_inbox_decision(log, block, today)
                plan.added.append(Addition(DECISION_LOG, decision_entry(block).content))
    known = editing.fingerprints_in(log)
    for decision in (one for one in decisions if fingerprint(one.text) not in known):
        plan.files[DECISION_LOG] = log = editing.append_decision(log, decision)
        plan.added.append(Addition(DECISION_LOG, decision.text))


def _open(layer: TeamLayer, path: str, title: str) -> MarkdownFile:
    data = layer.files.read(layer.prefix + path, MAX_BYTES) or f"# {title}\n".encode()
    return MarkdownFile(data, layer.display_path + path)
