"""The squads that a model may be told of. Their manifests are other people's text."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from squad_fleet.core.escape import one_line
from squad_fleet.core.repos import same_repo
from squad_fleet.core.text import shorten
from squad_fleet.fleet.discovery.directory import DiscoveredSquad, SquadDirectory
from squad_fleet.fleet.own_squad import OwnSquad
from squad_fleet.github import people, repositories
from squad_fleet.github.errors import Forbidden, NotFound

MAX_CANDIDATES = 25
_MOST_CAPABILITIES = 12


@dataclass(frozen=True)
class DelegationCandidate:
    squad: DiscoveredSquad
    secret: bool
    """It is private and we are public, so its manifest is not ours to repeat."""

    def __str__(self) -> str:
        if self.secret:
            return json.dumps({"name": self.squad.repo})
        manifest = self.squad.manifest
        facts = {
            "name": _bounded(manifest.name, 100),
            "repository": _bounded(self.squad.repo, 140),
            "description": _bounded(manifest.description, 200),
            "capabilities": [_bounded(it, 40) for it in manifest.capabilities[:_MOST_CAPABILITIES]],
        }
        return json.dumps(facts, ensure_ascii=False)


def delegation_candidates(
    home: OwnSquad, directory: SquadDirectory, task: str
) -> Iterator[DelegationCandidate]:
    """Those that take issues from us; of too many, those whose capabilities the task names."""
    github, words = home.github, task.casefold()

    def relevance(squad: DiscoveredSquad) -> int:
        return sum(
            it.casefold() in words for it in squad.manifest.capabilities[:_MOST_CAPABILITIES]
        )

    willing = [
        squad
        for squad in directory.squads
        if "issues" in squad.manifest.accepts
        and not (squad.misplaced or same_repo(squad.repo, home.repo))
    ]
    for squad in sorted(willing, key=relevance, reverse=True)[:MAX_CANDIDATES]:
        try:
            if people.our_login(github, squad.repo) == people.ACTIONS_BOT:
                github.host.progress("No squad can be asked without an App or SQUAD_FLEET_TOKEN.")
                return
            facts = repositories.get(github, squad.repo)
        except (Forbidden, NotFound):
            continue
        if home.may_name(facts, squad.repo):
            yield DelegationCandidate(squad, home.is_secret(facts))


def _bounded(text: str, limit: int) -> str:
    return shorten(one_line(text), limit)
