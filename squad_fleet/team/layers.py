"""The two folders that hold a team: the project's, over the user's own."""

from dataclasses import dataclass
from pathlib import Path

from squad_fleet.core.files import MEGABYTE, Files, Folder, decode

PROJECT_FOLDER = ".squad"
GLOBAL_FOLDER = ".claude/squad"
MAX_BYTES = 50 * MEGABYTE


@dataclass(frozen=True)
class TeamLayer:
    """One folder of team files. Its methods take and give paths relative to that folder."""

    name: str
    """`project`, `global` or `built-in`."""
    files: Files
    prefix: str
    """Where the folder is within `files`."""
    display_path: str
    """The folder as messages name it."""

    def read(self, path: str) -> str | None:
        """Read a file as text. Returns None if it is missing."""
        data = self.files.read(self.prefix + path, MAX_BYTES)
        return None if data is None else decode(data, self.display_path + path)

    def paths(self, folder: str) -> list[str]:
        """List every file below `folder`."""
        return [path.removeprefix(self.prefix) for path in self.files.paths(self.prefix + folder)]


def project_layer(files: Files) -> TeamLayer:
    """Open the layer in a project's `.squad/`, whether in a checkout or in a commit."""
    return TeamLayer("project", files, f"{PROJECT_FOLDER}/", f"{PROJECT_FOLDER}/")


def global_layer(home: Path) -> TeamLayer:
    """Open the layer that all of a user's projects share."""
    return TeamLayer("global", Folder(home / GLOBAL_FOLDER), "", f"~/{GLOBAL_FOLDER}/")


BUILT_IN = TeamLayer("built-in", Folder(Path(__file__).parent / "defaults"), "", "built-in ")
