"""Our own squad, as everything that reaches out to another one needs it."""

import re
from dataclasses import dataclass
from functools import cached_property

from squad_fleet.core.errors import Refused
from squad_fleet.core.files import Files, read_text
from squad_fleet.core.gate import Gate
from squad_fleet.core.repos import same_repo
from squad_fleet.fleet.internal_urls import refuse_internal_urls
from squad_fleet.fleet.listings import FLEET, REGISTRY, UPSTREAMS
from squad_fleet.fleet.manifest import SquadManifest
from squad_fleet.fleet.settings import FleetSettings
from squad_fleet.github import repositories
from squad_fleet.github.client import GitHub
from squad_fleet.github.models import Repository


@dataclass(frozen=True)
class OwnSquad:
    github: GitHub
    gate: Gate
    settings: FleetSettings
    repo: str
    manifest: SquadManifest | None
    hq: str | None
    files: Files

    @property
    def name(self) -> str:
        return self.manifest.name if self.manifest else self.repo.partition("/")[2]

    @cached_property
    def facts(self) -> Repository:
        return repositories.get(self.github, self.repo)

    def screen(self, text: str, what: str) -> None:
        """Refuses what no other squad may be sent."""
        self.github.host.secrets.refuse(text, what)
        refuse_internal_urls(text, self.settings.internal_hosts, what, self.github.urls.server)

    def may_publish_in(self, repo: str) -> bool:
        shared = (same_repo(repo, listed) for listed in self.settings.share_with_public)
        return not self.facts.private or any(shared)

    def is_secret(self, other: Repository) -> bool:
        """It is private and we are public, so what it holds is not ours to repeat."""
        return other.private and not self.facts.private

    def may_name(self, other: Repository, listed_as: str) -> bool:
        """Whether our issues may link to it. A name in our own lists is public already."""
        if not self.is_secret(other) or self.settings.show_private:
            return True
        lists = (read_text(self.files, each.path) or "" for each in (REGISTRY, UPSTREAMS, FLEET))
        entry = rf'(?i)["/:]{re.escape(listed_as)}(\.git)?/?"'
        return any(re.search(entry, text) for text in lists)

    def keep_private(self, target: Repository, *, public: bool) -> None:
        """`public` is the user's word that this one text may be seen by anyone."""
        if not (target.private or public or self.may_publish_in(target.name)):
            raise Refused(
                f"{self.repo} is private and {target.name} is public, so nothing was sent. If all "
                "may read this, pass --public, or list it in `share_with_public` under [fleet]."
            )
