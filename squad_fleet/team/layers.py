"""The two folders that hold a team: the project's, over the user's own."""

from dataclasses import dataclass
from pathlib import Path

from squad_fleet.core.files import MEGABYTE, Files, Folder, decode

PROJECT_FOLDER = ".squad"
GLOBAL_FOLDER = ".claude/squad"
MAX_BYTES = 50 * MEGABYTE


@dataclass(frozen=True)
class TeamLayer:
    """Paths are relative to the layer's folder."""

    name: str
    files: Files
    prefix: str
    """Where the folder is within `files`."""
    shown: str
    """The folder as messages name it."""

    def read(self, path: str) -> str | None:
        data = self.files.read(self.prefix + path, MAX_BYTES)
        return None if data is None else decode(data, self.shown + path)

    def paths(self, folder: str) -> list[str]:
        return [path.removeprefix(self.prefix) for path in self.files.paths(self.prefix + folder)]


def project_layer(files: Files) -> TeamLayer:
    return TeamLayer("project", files, f"{PROJECT_FOLDER}/", f"{PROJECT_FOLDER}/")


def global_layer(home: Path) -> TeamLayer:
    return TeamLayer("global", Folder(home / GLOBAL_FOLDER), "", f"~/{GLOBAL_FOLDER}/")


BUILT_IN = TeamLayer("built-in", Folder(Path(__file__).parent / "defaults"), "", "built-in ")
