"""Labels, which GitHub drops without a word when the token may not set them."""

from collections.abc import Iterable, Sequence
from urllib.parse import quote

from squad_fleet.core.log import suppressed
from squad_fleet.github.client import REPEATABLE, GitHub, issue_args, repo_args
from squad_fleet.github.errors import Forbidden, NotFound, Rejected
from squad_fleet.github.http import expect_type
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


def add(github: GitHub, issue: IssueOrPull, names: Iterable[str]) -> None:
    """Put on `issue` those labels that it lacks. Raises LabelsDropped if one does not stick."""
    wanted = [name for name in names if not issue.has_label(name)]
    if not wanted:
        return
    with suppressed(Forbidden, NotFound, because="applying a label may work where defining fails"):
        define(github, issue.ref.repo, wanted)
    try:
        response = github.rest.issues.add_labels(
            *issue_args(issue.ref), labels=wanted, headers=REPEATABLE
        )
    except (Forbidden, NotFound) as error:
        raise LabelsDropped(issue, wanted) from error
    if dropped := _not_among(expect_type(list, response.json()), wanted):
        raise LabelsDropped(issue, dropped)


def remove(github: GitHub, issue: IssueOrPull, name: str) -> None:
    """Take a label off `issue`, if it has it."""
    if issue.has_label(name):
        with suppressed(NotFound, because="the label is already off"):
            github.rest.issues.remove_label(*issue_args(issue.ref), quote(name, safe=""))


def missing(github: GitHub, repo: str, names: Iterable[str]) -> list[str]:
    """Return those of `names` that the repository does not define."""
    defined = github.paginate(github.rest.issues.list_labels_for_repo, *repo_args(repo))
    return _not_among(defined, names)


def define(github: GitHub, repo: str, names: Iterable[str]) -> None:
    """Create those labels that the repository lacks, even while another job does the same."""
    for name in missing(github, repo, names):
        try:
            github.rest.issues.create_label(
                *repo_args(repo), name=name, color=_COLOUR, headers=REPEATABLE
            )
        except Rejected:
            if missing(github, repo, [name]):
                raise


def may_define(github: GitHub, repo: str) -> bool:
    """Find out, without changing anything, whether our token may write labels in `repo`.

    A token cannot list its permissions, but GitHub checks them before it rejects an empty name.
    """
    with suppressed(Forbidden, NotFound, because="the token may not write labels"):
        with suppressed(Rejected, because="the permission was there"):
            github.rest.issues.create_label(*repo_args(repo), name="", headers=REPEATABLE)
        return True
    return False


def _not_among(labels: Iterable[dict[str, str]], names: Iterable[str]) -> list[str]:
    present = {label["name"].casefold() for label in labels}
    return [name for name in names if name.casefold() not in present]
