"""One local task: its handoff, the record beside it, and its images.

A person may edit the handoff at any time, even during a turn, so each write merges their edits.
"""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MEGABYTE, Folder, read_bytes
from squad_fleet.core.images import MAX_IMAGE_BYTES, Image
from squad_fleet.core.text import bullets, slug
from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.local.folder import SINGLE, BatchManifest, SquadFolder, repo_path
from squad_fleet.pipeline.roles import (
    ALL_ROLES,
    ARCHITECT,
    PRODUCT_OWNER,
    SEQUENCE,
    TURNS,
    Role,
)
from squad_fleet.pipeline.run import (
    DONE,
    NEEDS_WORK,
    Outcome,
    PipelineRun,
    Progress,
    load_record,
    status_after,
)

RECORD, WORK_PATCH, PROTECTED_PATCH = "progress.json", "patch", "protected.patch"
"""The suffixes of the files beside a handoff."""
CODE = "code"
"""The field of a handoff that says where its code is."""
_IMAGES_PART = "Visual Assets"
_IMAGE_PATH = re.compile(r"[\w./-]+\.(?:png|jpe?g|gif|webp)\b", re.IGNORECASE)


class LocalCommit(BaseModel):
    """A task's commit, and the branch that takes it."""

    branch: str
    commit: str
    outcome: Outcome
    in_batch: bool
    """Whether it is on the batch's branch, rather than on one of the task's own."""


class LocalTaskRecord(BaseModel):
    """What a task needs beyond its handoff. It is one file, so that it changes in one step."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    version: Literal[1] = 1
    progress: Progress
    patch: bytes = b""
    """The change from the base to the work so far."""
    handoff: str = ""
    """The handoff as we last saw it, which tells other people's edits from ours."""
    replaces: str | None = None
    """The text that `handoff` grew out of, until the handoff's own file has been written."""
    outcome: Outcome | None = None
    """How the task ended, once it has."""
    landing: LocalCommit | None = None
    """The commit to which a branch is about to move, so that a killed run does not commit twice."""
    landed: LocalCommit | None = None
    """The commit that is known to have reached its branch."""
    stamps: list[str] = []
    """The fingerprints of the user's uncommitted files, when we last looked."""
    taken: list[str] = []
    """The files in the working tree that belong to the task."""


@dataclass
class LocalTask:
    """A task in the squad's folder, known by the file name of its handoff."""

    folder: SquadFolder
    name: str
    record: LocalTaskRecord
    run: PipelineRun
    last_seen: Handoff
    """The handoff as our last run left it; empty if there was none."""
    _on_disk: str

    @staticmethod
    def begin(folder: SquadFolder, name: str, handoff: Handoff) -> None:
        """Write a new task's handoff, and remove what an earlier task of that name left."""
        for suffix in (RECORD, WORK_PATCH, PROTECTED_PATCH):
            folder.write_bytes(_sibling_file(name, suffix), b"")
        folder.write(name, str(handoff))

    @classmethod
    def load(cls, folder: SquadFolder, name: str, now: datetime) -> Self:
        """Read a task, and finish any write that a killed run left half done.

        Its trees are not in the store until `LocalBranches.restore` has applied the patch.
        """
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
        run = PipelineRun(run_name, handoff, record.progress)
        return cls(folder, name, record, run, last_seen, text)

    def sibling_file(self, suffix: str) -> str:
        """Name the file with this suffix that belongs to the task."""
        return _sibling_file(self.name, suffix)

    @property
    def is_new_here(self) -> bool:
        """Whether no run of ours has worked on it yet."""
        return not self.record.progress.base

    @property
    def was_worked_on_elsewhere(self) -> bool:
        """Whether the section of a role that changes files was edited since our last run."""
        writers = [role for role in SEQUENCE if role.may_write]
        return self.run.handoff.excerpt(writers) != self.last_seen.excerpt(writers)

    @property
    def turn(self) -> Role | None:
        """The role whose turn it is, or that owes an answer."""
        if self.run.handoff.status == "pending":  # a story that ContextKit has not begun
            return TURNS[status_after(PRODUCT_OWNER)] if self.run.criteria else PRODUCT_OWNER
        return TURNS.get(self.run.handoff.status)

    @property
    def finished_roles(self) -> list[Role]:
        """The roles that have had their turn. A story's criteria from a spec are no turn."""
        turns = SEQUENCE[1:] if self.run.handoff.field("spec") else SEQUENCE
        return list(filter(self.run.has_finished, turns))

    @property
    def outcome(self) -> Outcome | None:
        """How the task ended, or None while a role or a commit is still to come."""
        if self.record.outcome or not self.run.is_over:
            return self.record.outcome
        if self.is_new_here or (self.was_worked_on_elsewhere and self.last_seen.status != DONE):
            return Outcome.DONE if self.run.handoff.status == DONE else Outcome.NEEDS_WORK
        return None

    @property
    def is_finished(self) -> bool:
        """Whether it ended well, so that tasks which depend on it may start."""
        return self.outcome in {Outcome.DONE, Outcome.NO_CHANGE}

    def write(self, code: str) -> None:
        """Save the record, the handoff and the manifest's line. `code` says where the code is.

        The record goes first: it holds the role's result, whatever happens to the rest.
        """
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
        data = self.record.model_dump_json(indent=1).encode()
        self.folder.write_bytes(self.sibling_file(RECORD), data)

    def _last_finished_phase(self) -> str:
        if self.record.outcome:
            return NEEDS_WORK if self.record.outcome == Outcome.NEEDS_WORK else DONE
        phases = (role for role in (ARCHITECT, PRODUCT_OWNER) if role in self.finished_roles)
        return next((role.key for role in phases), "pending")


def _sibling_file(name: str, suffix: str) -> str:
    return name.removesuffix("md") + suffix


def _record_of(folder: SquadFolder, name: str, handoff: Handoff) -> LocalTaskRecord | None:
    """Read the handoff's record, unless ContextKit has put another task under the same name."""
    if (text := folder.read(_sibling_file(name, RECORD))) is None:
        return None
    record = load_record(LocalTaskRecord, text, repo_path(_sibling_file(name, RECORD)))
    same = (Handoff(record.handoff).field(key) == handoff.field(key) for key in ("task", "created"))
    return record if handoff.field(CODE) or all(same) else None


def merge_handoffs(before: str, ours: str, theirs: str) -> str:
    """Join what a role added to a handoff with what a person changed in it meanwhile.

    Where both changed the same thing, the person's version wins.
    """
    if theirs in (before, ours):
        return ours
    old, new, result = Handoff(before), Handoff(ours), Handoff(theirs)
    for section in (None, *ALL_ROLES):
        was, now = old.field("status", section), new.field("status", section)
        if now != was and result.field("status", section) == was:
            result.set_field("status", now, section)
    for role in ALL_ROLES:
        for title in new.titles(role):
            edited = result.read(role, title)
            text = _merge_part(old.read(role, title), new.read(role, title), edited)
            if text != edited:
                result.write(role, title, text)
    return str(result)


def _merge_part(before: str, ours: str, theirs: str) -> str:
    if theirs == before:
        return ours
    added = ours.removeprefix(before).strip("\n") if ours.startswith(before) else ""
    return theirs if added in theirs else f"{theirs}\n{added}"


def read_images(files: list[Path]) -> dict[str, bytes]:
    """Read and check image files, and return them by the name that each gets in the folder."""
    assets = {}
    for file in files:
        image = _require_image(read_bytes(file, MAX_IMAGE_BYTES), str(file))
        digest, kind = hashlib.sha256(image.data).hexdigest()[:8], image.media_type.split("/")[1]
        assets[f"assets/{slug(file.stem) or 'image'}-{digest}.{kind}"] = image.data
    return assets


def attach_images(folder: SquadFolder, handoff: Handoff, assets: dict[str, bytes]) -> None:
    """Save the images in the folder, and list them in the handoff."""
    for name, data in assets.items():
        folder.write_bytes(name, data)
        if name not in handoff.read(PRODUCT_OWNER, _IMAGES_PART):
            handoff.append(PRODUCT_OWNER, _IMAGES_PART, bullets([repo_path(name)]))


def attached_images(folder: SquadFolder, handoff: Handoff) -> list[Image]:
    """Load the images that the handoff names, in `assets/` or elsewhere in the repository."""
    if not (text := handoff.read(PRODUCT_OWNER, _IMAGES_PART)):
        return []
    assets = (n for n in folder.names() if n.startswith("assets/") and n in text)
    elsewhere = (path for path in _IMAGE_PATH.findall(text) if not path.startswith("/"))
    paths = (path for path in [*map(repo_path, assets), *elsewhere] if _IMAGE_PATH.search(path))
    found = {path: Folder(folder.root).read(path, MAX_IMAGE_BYTES) for path in paths}
    return [_require_image(data, path) for path, data in found.items() if data is not None]


def _require_image(data: bytes, name: str) -> Image:
    if image := Image.of(data):
        return image
    raise BadInput(
        f"{name} is not a PNG, JPEG, GIF or WebP image of at most "
        f"{MAX_IMAGE_BYTES / MEGABYTE:g} MB. Convert it."
    )
