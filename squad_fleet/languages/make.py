"""Make: the test target of a Makefile, whatever language lies behind it."""

import re

from squad_fleet.languages.language import Language, LanguageCommands
from squad_fleet.languages.project import Project

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


def detect(project: Project) -> list[LanguageCommands]:
    """Find a target called `test`, `tests` or `check`."""
    makefile = next(filter(project.has, MAKEFILES), MAKEFILES[-1])
    rules = re.findall(r"^([\w -]+):(?!:?=)", project.text(makefile), re.MULTILINE)
    names = [name for name in ("test", "tests", "check") if name in " ".join(rules).split()]
    return [LanguageCommands(makefile, f"make {name}", guessed=True) for name in names[:1]]


LANGUAGE = Language(detect=detect)
