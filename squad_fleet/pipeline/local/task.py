"""One local task: its handoff, and the files beside it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from squad_fleet.core.errors import BadInput
from squad_fleet.core.text import slug
from squad_fleet.pipeline import stored
from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.local.folder import SINGLE, SquadFolder, repo_path
from squad_fleet.pipeline.local.manifest import BatchManifest
from squad_fleet.pipeline.local.merging import merge_handoffs
from squad_fleet.pipeline.local.record import LocalTaskRecord
from squad_fleet.pipeline.roles import (
    ARCHITECT,
    DEVELOPER,
    DOC_WRITER,
    OWES_ANSWER,
    PRODUCT_OWNER,
    SEQUENCE,
    TESTER,
    Role,
)
from squad_fleet.pipeline.run import DONE, NEEDS_WORK, Outcome, PipelineRun, Progress

RECORD, WORK_PATCH, PROTECTED_PATCH = "progress.json", "patch", "protected.patch"
CODE = "code"
"""The field of a handoff that says where its code is."""
_TURNS = {role.key: role for role in SEQUENCE} | OWES_ANSWER


@dataclass
class LocalTask:
    folder: SquadFolder
    name: str
    record: LocalTaskRecord
    run: PipelineRun
    last_seen: Handoff
    """The handoff as our last run left it; empty if there was none."""
    _on_disk: str

    @classmethod
    def load(cls, folder: SquadFolder, name: str, now: datetime) -> Self:
        """Its trees are not in the store until `Branches.restore` has applied the patch."""
        if (text := folder.read(name)) is None:
            raise BadInput(f"{repo_path(name)} is missing. Take its line out of the manifest.")
        handoff = Handoff(text)
        record = _record_of(folder, name, handoff) or LocalTaskRecord(
            progress=Progress(base="", tree="", started_at=now)
        )
        if record.replaces is not None:
            handoff.replace(merge_handoffs(record.replaces, record.handoff, text))
        last_seen = Handoff(record.handoff)
        if handoff.status != last_seen.status:
            record.outcome = None
        run_name = f"{record.progress.started_at:%Y%m%d-%H%M%S}-{slug(handoff.field('task'), 40)}"
        return cls(
            folder, name, record, PipelineRun(run_name, handoff, record.progress), last_seen, text
        )

    def beside(self, suffix: str) -> str:
        return beside(self.name, suffix)

    @property
    def is_new_here(self) -> bool:
        return not self.record.progress.base

    @property
    def was_worked_on_elsewhere(self) -> bool:
        writers = (DEVELOPER, TESTER, DOC_WRITER)
        return self.run.handoff.excerpt(writers) != self.last_seen.excerpt(writers)

    @property
    def turn(self) -> Role | None:
        """Whose turn it is, or who owes an answer."""
        if self.run.handoff.status == "pending":  # a story that ContextKit has not begun
            return ARCHITECT if self.run.criteria else PRODUCT_OWNER
        return _TURNS.get(self.run.handoff.status)

    @property
    def finished_roles(self) -> list[Role]:
        """A story's criteria come from its spec, so they are nobody's turn."""
        roles = SEQUENCE[1:] if self.run.handoff.field("spec") else SEQUENCE
        return list(filter(self.run.has_finished, roles))

    @property
    def outcome(self) -> Outcome | None:
        """None while a role or a commit is still to come."""
        if self.record.outcome or not self.run.is_over:
            return self.record.outcome
        if self.is_new_here or (self.was_worked_on_elsewhere and self.last_seen.status != DONE):
            return Outcome.DONE if self.run.handoff.status == DONE else Outcome.NEEDS_WORK
        return None

    @property
    def is_finished(self) -> bool:
        return self.outcome in {Outcome.DONE, Outcome.NO_CHANGE}

    def write(self, code: str) -> None:
        """The record first: it holds the role's result, whatever happens to the rest."""
        handoff, before = self.run.handoff, self._on_disk
        self._write_record(replaces=before)
        if (edited := self.folder.read(self.name) or before) != before:
            criteria = self.run.criteria
            handoff.replace(merge_handoffs(before, str(handoff), edited))
            if self.run.criteria != criteria and not self.record.landing:
                self.run.progress.evidence = None
        handoff.set_field(CODE, code)
        if handoff.field("attempts"):
            handoff.set_field("attempts", str(self.run.progress.retries))
        self._on_disk = str(handoff)
        self.folder.write(self.name, self._on_disk)
        if self.name != SINGLE and (manifest := BatchManifest.read(self.folder)):
            manifest.set_status(self.name, self._last_finished_phase())
            manifest.write(self.folder)
        self._write_record(replaces=None)
        self.last_seen = Handoff(self._on_disk)

    def _write_record(self, replaces: str | None) -> None:
        self.record.handoff, self.record.replaces = str(self.run.handoff), replaces
        self.folder.write_bytes(self.beside(RECORD), self.record.model_dump_json(indent=1).encode())

    def _last_finished_phase(self) -> str:
        if self.record.outcome:
            return NEEDS_WORK if self.record.outcome == Outcome.NEEDS_WORK else DONE
        phases = (role for role in (ARCHITECT, PRODUCT_OWNER) if role in self.finished_roles)
        return next((role.key for role in phases), "pending")


def beside(name: str, suffix: str) -> str:
    return name.removesuffix("md") + suffix


def _record_of(folder: SquadFolder, name: str, handoff: Handoff) -> LocalTaskRecord | None:
    """None too if ContextKit has put another task under the same name."""
    if (text := folder.read(beside(name, RECORD))) is None:
        return None
    record = stored.load_record(LocalTaskRecord, text, repo_path(beside(name, RECORD)))
    same = (Handoff(record.handoff).field(key) == handoff.field(key) for key in ("task", "created"))
    return record if handoff.field(CODE) or all(same) else None
