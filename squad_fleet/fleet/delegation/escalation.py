"""Brings a problem before HQ, once."""

from collections.abc import Iterable, Sequence

from squad_fleet.core.actions import ISSUE_CREATE
from squad_fleet.core.gate import Gate, PolicyAction
from squad_fleet.core.repos import same_repo
from squad_fleet.core.templates import render
from squad_fleet.fleet.delegation.cycles import Cycle
from squad_fleet.fleet.delegation.envelope import digest
from squad_fleet.fleet.labels import ESCALATION
from squad_fleet.github import issues, repositories
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import NotFound
from squad_fleet.github.labels import LabelsDropped
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import IssueOrPull


def escalate(
    github: GitHub, gate: Gate, hq: str, key: str, title: str, text: str, about: Iterable[str]
) -> IssueOrPull:
    """The issue at HQ for `key`, even if it has been closed. `text` is Markdown.

    `about` are the repositories that the text tells of: a public HQ learns nothing of private ones.
    """
    private = any(_is_private(github, repo) for repo in about if not same_repo(repo, hq))
    if private and not _is_private(github, hq):
        title, text = "A private squad needs attention", render("fleet", "withheld")
    action = PolicyAction(ISSUE_CREATE, f"Escalate to {hq}", f"{title}\n\n{text}", private=private)
    marker = Marker("escalation", digest(key))
    with gate.permit(action):
        try:
            return issues.ensure_issue(
                github, hq, marker, f"[escalation] {title}", text, [ESCALATION], state="all"
            )[0]
        except LabelsDropped as error:
            return error.issue


def escalate_cycle(github: GitHub, gate: Gate, hq: str, cycle: Cycle) -> IssueOrPull:
    """A cycle that was refused, and the same one made by hand later, share one issue."""
    links = [(issue, github.urls.issue_url(issue)) for issue in cycle.issues]
    text = render("fleet", "chain", problem=f"Circular delegation: {cycle}.", links=links)
    key = chain_key("cycle", cycle.issues)
    return escalate(github, gate, hq, key, f"Circular delegation: {cycle}", text, cycle.repos)


def chain_key(problem: str, chain: Sequence[object]) -> str:
    return " ".join([problem, *sorted(str(step).casefold() for step in chain)])


def _is_private(github: GitHub, repo: str) -> bool:
    try:
        return repositories.get(github, repo).private
    except NotFound:
        return True
