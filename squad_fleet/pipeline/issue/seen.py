"""What the last poll saw of each issue. Losing it costs only requests."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from squad_fleet.core.files import write_file


class PollSnapshot(BaseModel):
    checkpoint: str
    """The commit of the issue's ref."""
    branch: str | None
    quiet_at: str | None = None
    """The fingerprint of its activity when there was nothing to take up."""

    def is_quiet(self, fingerprint: str | None) -> bool:
        return fingerprint is not None and fingerprint == self.quiet_at


_BY_ISSUE = TypeAdapter(dict[int, PollSnapshot])


class PollSnapshotFile:
    def __init__(self, cache_dir: Path, repo: str) -> None:
        name = sha256(repo.casefold().encode()).hexdigest()[:16]
        self._file = cache_dir / "poll" / f"follow-up-v1-{name}.json"

    def read(self) -> dict[int, PollSnapshot]:
        try:
            return _BY_ISSUE.validate_json(self._file.read_bytes())
        except (OSError, ValidationError):
            return {}

    def write(self, seen: dict[int, PollSnapshot]) -> None:
        with suppress(OSError):
            write_file(self._file, _BY_ISSUE.dump_json(seen))
