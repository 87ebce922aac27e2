"""Confirms with GitHub that a discovered squad is where it seems, and takes this kind of work."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from squad_fleet.core.errors import Refused, SquadError
from squad_fleet.core.escape import one_line
from squad_fleet.core.files import read_text
from squad_fleet.core.repos import same_repo
from squad_fleet.core.text import shorten
from squad_fleet.fleet.discovery.directory import DiscoveredSquad, SquadDirectory
from squad_fleet.fleet.formats import MANIFEST, SquadManifest
from squad_fleet.fleet.own_squad import OwnSquad
from squad_fleet.github import people, repositories
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Forbidden, NotFound
from squad_fleet.github.labels import may_define
from squad_fleet.github.models import Repository
from squad_fleet.github.repositories import RepoFiles


@dataclass(frozen=True)
class TargetSquad:
    squad: DiscoveredSquad
    facts: Repository

    @property
    def repo(self) -> str:
        return self.facts.name

    def require(self, kind: str) -> None:
        """`kind` is `issues` or `prs`."""
        accepts = self.squad.manifest.accepts
        if kind not in accepts:
            raise Refused(
                f"{self.squad.name} does not accept {kind}; its manifest lists "
                f"{', '.join(accepts) or 'nothing'}. Ask its owners, or choose another squad."
            )
        require_open(self.facts, kind)


def confirm_target(github: GitHub, squad: DiscoveredSquad, typed: str) -> TargetSquad:
    """`typed` is what the user called it: naming the repository settles any doubt about it."""
    facts = repositories.get(github, squad.repo)
    if not (squad.is_copy or squad.misplaced):
        return TargetSquad(squad, facts)
    manifest = _published_manifest(github, facts.name) or squad.manifest
    by_repository = "/" in typed and typed.strip().casefold() != squad.name.casefold()
    if not by_repository and (doubt := _doubt(github, squad, manifest, facts)):
        raise Refused(
            f"The manifest of {squad.name} sends work to {facts.name}, but {doubt}. Correct its "
            "contact.repo, or name the repository instead of the squad."
        )
    return TargetSquad(replace(squad, manifest=manifest), facts)


def require_open(repository: Repository, kind: str = "issues") -> None:
    if repository.archived:
        raise Refused(f"{repository.name} is archived. Choose another squad.")
    if kind == "issues" and not repository.has_issues:
        raise Refused(f"{repository.name} has its issues turned off. Ask its owners to allow them.")


def _published_manifest(github: GitHub, repo: str) -> SquadManifest | None:
    try:
        text = read_text(RepoFiles(github, repo), MANIFEST.path)
    except Forbidden:  # a token may have issues and not contents
        return None
    return None if text is None else MANIFEST.parse(text, f"{repo}/{MANIFEST.path}")


def _doubt(
    github: GitHub, squad: DiscoveredSquad, published: SquadManifest, facts: Repository
) -> str:
    """A repository that was renamed is still the same one, so its id decides."""
    if squad.home and squad.misplaced:
        with suppress(NotFound):
            if repositories.get(github, squad.home).id == facts.id:
                return ""
        return f"it was found in {squad.home}"
    if published.name.casefold() != squad.name.casefold():
        return f"the squad there is {published.name}"
    return ""


# SEAM: The squads that a model may be told of. Their manifests are other people's text.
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


# SEAM: Tells whether our token can reach and label another squad's repository.
@dataclass(frozen=True)
class PeerCheck:
    squad: str
    repo: str
    ok: bool
    detail: str


def check_peer(github: GitHub, squad: str, repo: str) -> PeerCheck:
    try:
        facts = repositories.get(github, repo)
        require_open(facts)
        obstacle = _obstacle_to_labelling(github, facts)
    except NotFound:
        obstacle = f"The token cannot reach {repo}. Check the name, or install the App there."
    except SquadError as error:
        obstacle = str(error)
    return PeerCheck(squad, repo, not obstacle, obstacle or f"The token can label {repo}.")


def _obstacle_to_labelling(github: GitHub, repo: Repository) -> str:
    login = people.our_login(github, repo.name)
    if login == people.ACTIONS_BOT:
        return (
            f"GITHUB_TOKEN cannot label issues in {repo.name}: it writes to its own repository "
            "only. Give the workflow a GitHub App or SQUAD_FLEET_TOKEN."
        )
    if may_define(github, repo.name) if login.endswith("[bot]") else repo.can_push:
        return ""
    return f"{login} cannot label issues in {repo.name}. Give it write access to issues there."
