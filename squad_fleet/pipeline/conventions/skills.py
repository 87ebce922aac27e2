"""Lists a repository's skills: instructions for one kind of work, which a role reads on demand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from squad_fleet.core.escape import one_line
from squad_fleet.core.files import Files
from squad_fleet.core.text import fair_share, shorten
from squad_fleet.pipeline.conventions.front_matter import FrontMatter
from squad_fleet.pipeline.conventions.reading import NOT_SHOWN, plain_paths, read_guide

_FOLDERS = (".agents/skills", ".claude/skills", ".github/skills", ".squad/skills")
_MAX_SKILLS = 50
_MAX_FILES_READ = 300
_MAX_NAME = 64
_MAX_DESCRIPTION = 1024
_ROOM_FOR_DESCRIPTIONS = 8000


@dataclass(frozen=True)
class RepositorySkill:
    """What a role needs in order to decide whether to read a skill."""

    name: str
    description: str
    path: str
    """Its `SKILL.md`."""


def read_skills(files: Files) -> list[RepositorySkill]:
    """List the skills that a model may pick. Of two with one name, the first is kept."""
    found: dict[str, tuple[str, str]] = {}
    for path in islice(_skill_files(plain_paths(files)), _MAX_FILES_READ):
        top = FrontMatter(read_guide(files, path))
        name = shorten(one_line(top.text("name")) or path.split("/")[-2], _MAX_NAME)
        description = one_line(top.text("description") or _first_paragraph(top.body))
        if description and top.text("disable-model-invocation").lower() not in {"true", "yes"}:
            found.setdefault(name, (shorten(description, _MAX_DESCRIPTION), path))
        if len(found) == _MAX_SKILLS:
            break
    share = fair_share([text for text, _ in found.values()], _ROOM_FOR_DESCRIPTIONS)
    return [
        RepositorySkill(name, shorten(text, share), path) for name, (text, path) in found.items()
    ]


def _skill_files(paths: list[str]) -> Iterator[str]:
    """Yield where skills may be. A skill's folder is often a link, and so is the one above it."""
    anywhere = [path for path in paths if path[-9:].lower() == "/skill.md"]
    hidden = [path for path in paths if path.startswith(".")]
    for folder in _FOLDERS:
        yield from (path for path in anywhere if path.lower().startswith(f"{folder}/"))
        for path in hidden:
            if path.rpartition("/")[0] == folder:
                yield f"{path}/SKILL.md"
            elif path in {folder, folder.partition("/")[0]}:
                names = ("/".join(it.split("/")[-2:]) for it in anywhere)
                yield from (f"{folder}/{name}" for name in dict.fromkeys(names))


def _first_paragraph(body: str) -> str:
    prose = re.sub(r"(?m)^#.*", "", body[:5000]).strip()
    return "" if prose.startswith(NOT_SHOWN) else prose.partition("\n\n")[0]
