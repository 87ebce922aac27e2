"""What one check showed about a change, and how that is put into words."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel

from squad_fleet.core.escape import one_line
from squad_fleet.core.text import joined_within, shorten

CheckStatus = Literal["passed", "new", "known", "unclear", "not_run"]
"""`known`: it reports only what the base had. `unclear`: it fails there too, but says little."""

_ROOM = 8000
_NAMES_SHOWN = 6
_HEADINGS: dict[CheckStatus, str] = {
    "new": "New findings",
    "unclear": "Failing on the base too, and the two cannot be told apart",
    "passed": "Passed",
    "known": "Only what the base had",
    "not_run": "Not run",
}


class CheckResult(BaseModel):
    """One check's result on a tree, compared with its result before the change."""

    command: str
    status: CheckStatus
    output: str = ""
    """The new findings, or why the check did not run."""

    @property
    def is_new(self) -> bool:
        """Whether the change has something to mend."""
        return self.status == "new"


def new_findings(results: Sequence[CheckResult]) -> str:
    """Write out each check that has new findings, with them. Empty if none has."""
    return joined_within([f"$ {r.command}\n{r.output}" for r in results if r.is_new], _ROOM)


def checks_summary(results: Sequence[CheckResult]) -> str:
    """Say in a few sentences how the checks went."""
    named = ((heading, _commands(results, status)) for status, heading in _HEADINGS.items())
    return " ".join(f"{heading}: {commands}." for heading, commands in named if commands)


def check_problems(results: Sequence[CheckResult]) -> Iterator[str]:
    """Yield one sentence for each kind of result that a reviewer must hear of."""
    if commands := _commands(results, "new"):
        yield f"The project's checks have new findings: {commands}."
    if commands := _commands(results, "unclear"):
        yield f"Checks fail on the base too, and may hide new findings: {commands}."


def _commands(results: Sequence[CheckResult], status: CheckStatus) -> str:
    """Name the checks with this status. The hooks of pre-commit are named together."""
    commands = [
        one_line(each.command).replace("`", "'") for each in results if each.status == status
    ]
    hooks = {each: each.split()[2] for each in commands if _is_hook(each)}
    names = [f"`{shorten(each, 100)}`" for each in commands if each not in hooks]
    if len(hooks) > _NAMES_SHOWN // 2 and status == "passed":
        names.append(f"{len(hooks)} pre-commit hooks")
    else:
        names += [f"the hook `{shorten(name, 60)}`" for name in hooks.values()]
    more = f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def _is_hook(command: str) -> bool:
    words = command.split()
    return words[:2] == ["pre-commit", "run"] and words[3:] == ["--all-files"]
