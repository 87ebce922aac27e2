"""Confirms with GitHub that a discovered squad is where it seems, and takes this kind of work."""

from contextlib import suppress
from dataclasses import dataclass, replace

from squad_fleet.core.errors import Refused
from squad_fleet.core.files import read_text
from squad_fleet.fleet.discovery.directory import DiscoveredSquad
from squad_fleet.fleet.manifest import MANIFEST, SquadManifest
from squad_fleet.github import repositories
from squad_fleet.github.client import GitHub
from squad_fleet.github.contents import RepoFiles
from squad_fleet.github.errors import Forbidden, NotFound
from squad_fleet.github.models import Repository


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
