"""What one check showed about a change, and how that is put into words."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from squad_fleet.core.escape import one_line
from squad_fleet.core.text import joined_within, shorten

CheckStatus = Literal["passed", "new", "known", "unclear", "not_run"]
"""`known`: it reports only what the base had. `unclear`: it fails there too, but says little."""

_ROOM = 8000
_NAMES_SHOWN = 6
_HOOKS_SHOWN = 3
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
    """The new findings, which are only warnings if it passed, or why the check did not run."""
    altered: bool = False
    """Whether the change edits the scripts behind the command, so that it runs something else."""

    @property
    def is_new(self) -> bool:
        """Whether the change has something to mend."""
        return self.status == "new"


def new_findings(results: Sequence[CheckResult]) -> str:
    """Write out each check that has new findings or warnings, with them. Empty if none has."""
    found = (r for r in results if r.is_new or (r.status == "passed" and r.output))
    return joined_within([f"$ {r.command}\n{r.output}" for r in found], _ROOM)


def checks_summary(results: Sequence[CheckResult]) -> str:
    """Say in a few sentences how the checks went."""
    groups = ((text, [r for r in results if r.status == kind]) for kind, text in _HEADINGS.items())
    summary = " ".join(f"{heading}: {_named(group)}." for heading, group in groups if group)
    reasons = (
        one_line(each.output).replace("`", "'") for each in results if each.status == "not_run"
    )
    reason = next(filter(None, reasons), "")
    return f"{summary[:-1]} (`{shorten(reason, 160)}`)." if reason else summary


def check_problems(results: Sequence[CheckResult]) -> list[str]:
    """Give one sentence for each kind of result that a reviewer must hear of."""
    doubts = {
        "The project's checks have new findings: {}.": [r for r in results if r.is_new],
        "Checks fail on the base too, and may hide new findings: {}.": [
            r for r in results if r.status == "unclear"
        ],
        "The change alters what these checks run: {}.": [r for r in results if r.altered],
    }
    return [text.format(_named(group)) for text, group in doubts.items() if group]


def _named(results: Sequence[CheckResult]) -> str:
    """Name some checks. Hooks go by their id, or only by their number if many have passed."""
    commands = [one_line(each.command).replace("`", "'") for each in results]
    hooks = {each: each.split()[2] for each in commands if _is_hook(each)}
    names = [f"`{shorten(each, 100)}`" for each in commands if each not in hooks]
    if len(hooks) > _HOOKS_SHOWN and all(each.status == "passed" for each in results):
        names.append(f"{len(hooks)} pre-commit hooks")
    else:
        names += [f"the hook `{shorten(name, 60)}`" for name in hooks.values()]
    more = f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def _is_hook(command: str) -> bool:
    words = command.split()
    return words[:2] == ["pre-commit", "run"] and words[3:] == ["--all-files"]
