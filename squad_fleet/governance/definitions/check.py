"""`squad validate` for one SQUAD.md and the agent files beside it."""

from pathlib import Path

from squad_fleet.core.errors import InvalidFile
from squad_fleet.core.files import Folder
from squad_fleet.governance.definitions.reader import read_squad


def check_definition(file: Path) -> None:
    squad = read_squad(Folder(file.parent), file.name)
    if squad.problems:
        raise InvalidFile(
            str(file), [str(p).removeprefix(f"{file.name}, ") for p in squad.problems]
        )
