"""Labels, which GitHub drops without a word when the token may not set them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from urllib.parse import quote

from squad_fleet.github import http
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Forbidden, NotFound, Rejected
from squad_fleet.github.models import IssueOrPull

_COLOUR = "5319e7"


class LabelsDropped(Forbidden):
    """The issue exists, but without some of its labels."""

    def __init__(self, issue: IssueOrPull, names: Sequence[str]) -> None:
        super().__init__(
            f"GitHub did not put {', '.join(names)} on {issue.url}. Give the token write access "
            f"to the issues of {issue.ref.repo} and run the command again."
        )
        self.issue = issue


def missing(github: GitHub, repo: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that the repository does not define."""
    defined = {label["name"].casefold() for label in github.pages(f"/repos/{repo}/labels")}
    return [name for name in names if name.casefold() not in defined]


def define(github: GitHub, repo: str, names: Iterable[str]) -> None:
    for name in missing(github, repo, names):
        try:
            label = {"name": name, "color": _COLOUR}
            github.write("POST", f"/repos/{repo}/labels", label, repeatable=True)
        except Rejected:
            if missing(github, repo, [name]):
                raise


def may_define(github: GitHub, repo: str) -> bool:
    """Find out, without changing anything, whether our token may write labels in `repo`."""
    try:
        github.write("POST", f"/repos/{repo}/labels", {"name": ""}, repeatable=True)
    except Rejected:
        pass
    except (Forbidden, NotFound):
        return False
    return True


def add(github: GitHub, issue: IssueOrPull, names: Iterable[str]) -> None:
    """Writes nothing if `issue` has them all. Raises LabelsDropped if one does not stick."""
    wanted = [name for name in names if not issue.has_label(name)]
    if not wanted:
        return
    with suppress(Forbidden, NotFound):  # applying one may work even where defining it does not
        define(github, issue.ref.repo, wanted)
    try:
        answer = github.write("POST", _path(issue), {"labels": wanted}, repeatable=True)
    except (Forbidden, NotFound) as error:
        raise LabelsDropped(issue, wanted) from error
    applied = {label["name"].casefold() for label in http.of_type(list, answer)}
    if dropped := [name for name in wanted if name.casefold() not in applied]:
        raise LabelsDropped(issue, dropped)


def remove(github: GitHub, issue: IssueOrPull, name: str) -> None:
    if issue.has_label(name):
        with suppress(NotFound):
            github.write("DELETE", f"{_path(issue)}/{quote(name, safe='')}")


def _path(issue: IssueOrPull) -> str:
    return f"/repos/{issue.ref.repo}/issues/{issue.number}/labels"
