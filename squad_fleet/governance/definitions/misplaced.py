"""Finds a SQUAD.md whose limits or policy would go unread because of where it is."""

from collections.abc import Iterator
from pathlib import Path

from squad_fleet.core.files import Folder
from squad_fleet.governance.definitions.reader import DEFINITION_GLOB, SQUADS_FOLDER, read_squad

_NEAR_MISSES = ["", ".squad/", ".agents/", f"{SQUADS_FOLDER}/", ".agents/*/", "agents/squads/*/"]


def misplaced_definitions(root: Path, cwd: Path) -> Iterator[str]:
    """A sentence for each, from the project's top down to the working directory."""
    inner = [folder for folder in (cwd, *cwd.parents) if root in folder.parents]
    files = [file for near in _NEAR_MISSES for file in root.glob(f"{near}SQUAD.md")]
    files += [file for folder in inner for file in folder.glob(DEFINITION_GLOB)]
    for path in sorted({file.relative_to(root).as_posix() for file in files}):
        squad = read_squad(Folder(root), path)
        if squad.limits.model_fields_set or squad.policy:
            yield (
                f"the limits and policy in {path} do not hold. Move it to "
                f"{SQUADS_FOLDER}/<name>/SQUAD.md, at the top of the project."
            )
