"""What a local task needs beyond its handoff. It is one file, so that it changes in one step."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from squad_fleet.pipeline.run import Outcome, Progress


class LocalCommit(BaseModel):
    branch: str
    commit: str
    outcome: Outcome
    in_batch: bool
    """On the batch's branch, rather than on one of the task's own."""


class LocalTaskRecord(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    version: Literal[1] = 1
    progress: Progress
    patch: bytes = b""
    """From the base to the work so far."""
    handoff: str = ""
    """As we last saw it, which tells other people's edits from ours."""
    replaces: str | None = None
    """The text that `handoff` grew out of, until the handoff's own file has been written."""
    outcome: Outcome | None = None
    """How the task ended, once it has."""
    landing: LocalCommit | None = None
    """Set just before a branch moves, so that a killed run does not commit twice."""
    landed: LocalCommit | None = None
    stamps: list[str] = []
    """Of the user's uncommitted files, when we last looked."""
    taken: list[str] = []
    """The files in the working tree that belong to the task."""
