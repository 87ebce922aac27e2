"""Collects the open squad issues of the fleet's repositories."""

import re
from collections.abc import Iterable
from dataclasses import replace

from squad_fleet.fleet.labels import DASHBOARD
from squad_fleet.fleet.polling.members import FleetMember, PollOrder
from squad_fleet.fleet.polling.report import PollReport, RepoStatus
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import RateLimited
from squad_fleet.github.survey import IssueSurvey, RepoIssues

_SQUAD_LABEL = re.compile(r"squad(?::.+|-ready)?", re.IGNORECASE)


def survey(
    github: GitHub,
    members: Iterable[FleetMember],
    report: PollReport,
    turns: PollOrder | None = None,
) -> dict[str, str]:
    """Adds to `report.repos`. Returns each repository's present name by what people call it."""
    members = list(members)
    first = {member.repo.casefold(): member for member in reversed(members)}
    listed = [member.repo for member in members if first[member.repo.casefold()] is member]
    order = turns.order(listed) if turns else listed
    asked = {repo: first[repo.casefold()].proof for repo in order}
    answers = dict(IssueSurvey(github, "squad", _is_squad_label).of(asked))
    statuses = {status.repo.casefold(): status for status in report.repos}
    for repo in listed:
        answer, private = answers[repo], first[repo.casefold()].private
        if not isinstance(answer, RepoIssues):
            report.failed(repo, answer, private=private)
            statuses[repo.casefold()] = RepoStatus(repo, private, None)
        elif answer.has_file:
            statuses[answer.repo.casefold()] = _status(answer)
    report.repos = [statuses[name] for name in sorted(statuses)]
    if turns:
        turns.remember(repo for repo in order if isinstance(answers[repo], RateLimited))
    now = {repo.casefold(): it.repo for repo, it in answers.items() if isinstance(it, RepoIssues)}
    return (
        _names([replace(each, repo=now.get(each.repo.casefold(), each.repo)) for each in members])
        | now
    )


def _is_squad_label(label: str) -> bool:
    return bool(_SQUAD_LABEL.fullmatch(label))


def _status(found: RepoIssues) -> RepoStatus:
    issues = [issue for issue in found.issues if not issue.has_label(DASHBOARD)]
    return RepoStatus(found.repo, found.private, issues, found.archived)


def _names(members: list[FleetMember]) -> dict[str, str]:
    short = {member.repo.partition("/")[2].casefold(): member.repo for member in members}
    return short | {member.name.casefold(): member.repo for member in members if member.name}
