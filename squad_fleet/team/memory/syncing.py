"""Writes what was learned into the team's files.

Additions are written before their sources are removed, and repeats are skipped, so a sync that
is killed at any point can be run again.
"""

from pathlib import Path
from typing import Literal

from pydantic import Field

from squad_fleet.core.actions import MEMORY_UPDATE
from squad_fleet.core.files import write_file
from squad_fleet.core.gate import Gate, PolicyAction
from squad_fleet.core.models import ForeignFormat, validate_stored
from squad_fleet.core.parsers import parse_json
from squad_fleet.core.text import counted
from squad_fleet.team.layers import PROJECT_FOLDER, TeamLayer
from squad_fleet.team.memory.sync import SyncPlan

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
