"""The files in an owner's public `.github` repository, which stand in for those that ours lacks."""

from base64 import b64decode
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from squad_fleet.core.files import MAX_FILE_BYTES, check_size
from squad_fleet.core.log import suppressed
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Forbidden, NotFound, Rejected


@dataclass(frozen=True)
class OwnerDefaults:
    """The `Files` that `repo` inherits, which are none unless that repository is public.

    They are read with the credential for `repo`, since the fleet's App may not be installed there.
    """

    github: GitHub
    repo: str

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
        """Fetch a file, or None if there is none."""
        if (entry := self._entries.get(path)) is None:
            return None
        check_size(entry.get("size", 0), limit, path)
        return b64decode(self._get(self.github.rest.git.get_blob, entry["sha"])["content"])

    def paths(self, folder: str = "") -> list[str]:
        """List the files below `folder`."""
        prefix = f"{folder.rstrip('/')}/" if folder else ""
        return sorted(path for path in self._entries if path.startswith(prefix))

    @cached_property
    def _entries(self) -> dict[str, dict[str, Any]]:
        rest = self.github.rest
        with suppressed(Forbidden, NotFound, Rejected, because="it is missing, hidden or empty"):
            if self._get(rest.repos.get).get("private") is False:
                tree = self._get(rest.git.get_tree, "HEAD", recursive="1")["tree"]
                return {entry["path"]: entry for entry in tree if entry["type"] == "blob"}
        return {}

    def _get(self, endpoint: Any, *arguments: str, **query: str) -> Any:
        owner = self.repo.partition("/")[0]
        return endpoint(owner, ".github", *arguments, **query, headers={"scope": self.repo}).json()
