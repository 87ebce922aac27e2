"""What one command works with. Each part is made, and imported, when it is first needed."""

from __future__ import annotations

import re
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files, Folder
from squad_fleet.core.host import Host
from squad_fleet.core.repos import parse_repo

if TYPE_CHECKING:
    from squad_fleet.agent.meter import Allowance, Meter
    from squad_fleet.agent.model import Model
    from squad_fleet.core.gate import Gate
    from squad_fleet.git.checkout import Checkout
    from squad_fleet.git.remote import Remote
    from squad_fleet.git.state import StateRef
    from squad_fleet.github.client import GitHub
    from squad_fleet.github.models import Repository
    from squad_fleet.governance.rules import Rules
    from squad_fleet.sandbox.workspace import Workspace
    from squad_fleet.services.config import Config


class Context:
    def __init__(self, host: Host, **overrides: object) -> None:
        """`overrides` are config keys from the command line; None leaves a key as it is."""
        self.host = host
        self.works_here = False
        """Whether an issue that can go on is worked on here, rather than in its own job."""
        self.dollars_spent = 0.0
        self._overrides = {key: value for key, value in overrides.items() if value is not None}
        self._open = ExitStack()
        self._default_commit: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._open.close()

    @cached_property
    def root(self) -> Path:
        """The top of the repository; outside one, the folder that has squads, or else this one."""
        folders = [self.host.cwd, *self.host.cwd.parents]
        marked = (f for mark in (".git", ".agents/squads") for f in folders if (f / mark).exists())
        return next(marked, folders[0])

    @property
    def in_repository(self) -> bool:
        return (self.root / ".git").exists()

    @cached_property
    def files(self) -> Files:
        return Folder(self.root)

    @cached_property
    def config(self) -> Config:
        from squad_fleet.services.config import load_config

        return load_config(self.files, self._overrides)

    @cached_property
    def checkout(self) -> Checkout:
        from squad_fleet.git.checkout import Checkout

        return Checkout.find(self.host)

    @cached_property
    def known_repo(self) -> str | None:
        """Our `owner/name` on GitHub, if we have one."""
        if named := self.host.env.get("GITHUB_REPOSITORY", "").strip():
            try:
                return parse_repo(named)
            except ValueError as error:
                raise BadInput(f"GITHUB_REPOSITORY: {error}.") from error
        origin = self.checkout.origin if self.in_repository else None
        return _repo_on_github(origin or "", self.host.env.get("GITHUB_SERVER_URL", ""))

    @property
    def repo(self) -> str:
        if self.known_repo is None:
            raise BadInput(
                f"{self.root} has no `origin` on GitHub. Run this in a clone of your repository, "
                "or set GITHUB_REPOSITORY to owner/name."
            )
        return self.known_repo

    @cached_property
    def github(self) -> GitHub:
        from squad_fleet.github.client import GitHub

        return self._open.enter_context(GitHub(self.host, self.known_repo, self.config))

    @cached_property
    def workflow_github(self) -> GitHub:
        """For starting jobs and reading CI, which an App that publishes for us may not do."""
        from squad_fleet.github.client import GitHub

        if self.config.publish_with == "app" and self.host.env.get("GITHUB_ACTIONS"):
            return self._open.enter_context(GitHub(self.host, self.repo))
        return self.github

    @cached_property
    def repository(self) -> Repository:
        from squad_fleet.github import repositories

        return repositories.get(self.github, self.repo)

    @cached_property
    def workspace(self) -> Workspace:
        from squad_fleet.sandbox.workspace import Workspace

        return self._open.enter_context(Workspace(self.checkout, self.host, self.config))

    @cached_property
    def remote(self) -> Remote:
        """Our repository on GitHub, or else wherever `origin` points."""
        from squad_fleet.git.remote import Remote

        if self.known_repo is None and (origin := self.checkout.origin):
            url = origin if ":" in origin else str(self.root / origin)
            return Remote(self.workspace.store, url, self.host)
        url = self.github.urls.clone_url(self.repo)
        return Remote(self.workspace.store, url, self.host, lambda: self.github.token(self.repo))

    @property
    def has_remote(self) -> bool:
        return bool(self.known_repo or self.checkout.origin)

    @cached_property
    def state(self) -> StateRef:
        from squad_fleet.git.checkout import Checkout
        from squad_fleet.git.state import STATE_REF, StateRef
        from squad_fleet.sandbox.workspace import Workspace

        if not self.in_repository:
            own = Workspace(Checkout.standing_in_for(self.root, self.host), self.host, self.config)
            self._open.enter_context(own)
            return StateRef(own.store, own.local, STATE_REF, self.host.clock)
        refs = self.remote if self.has_remote else self.workspace.local
        return StateRef(self.workspace.store, refs, STATE_REF, self.host.clock)

    @cached_property
    def model(self) -> Model:
        from squad_fleet.agent.model import Model

        model = Model(self.host, self.config)
        self._open.callback(model.close)
        return model

    @cached_property
    def rules(self) -> Rules:
        from squad_fleet.services.governance import rules_for

        return rules_for(self)

    def require_model(self) -> Model:
        """Raises now, before anything is written, if there is no key."""
        return self.model

    @cached_property
    def gate(self) -> Gate:
        from squad_fleet.services.governance import gate_for

        return gate_for(self)

    def spending(
        self,
        purpose: str,
        issue: int | None = None,
        limit: Allowance | None = None,
        squad: str | None = None,
    ) -> AbstractContextManager[Meter]:
        from squad_fleet.services.governance import spending

        return spending(self, purpose, issue, limit, squad)

    def use_default_branch(self) -> str:
        """From here on, files and config are those of GitHub's default branch. Gives its commit."""
        if self._default_commit is None:
            branch = self.repository.default_branch
            if (commit := self.remote.fetch(branch)) is None:
                raise BadInput(
                    f"{self.repo} has no commits on {branch} yet. Push your files first."
                )
            before = self.config
            self._default_commit, self.files = commit, self.workspace.store.files(commit)
            for stale in ("config", "rules", "gate"):
                vars(self).pop(stale, None)
            if self.config != before:
                self.host.progress(f"Using the config on {branch}, which differs from this one.")
                self.workspace.settings = self.config
                del self.github
        return self._default_commit


def _repo_on_github(origin: str, server: str) -> str | None:
    address = re.match(r"(?:\w+://)?(?:[^/@]+@)?([\w.-]+)[:/]", origin) if ":" in origin else None
    if not address or not ("github" in address[1].lower() or f"//{address[1]}" in server):
        return None
    try:
        return parse_repo(origin)
    except ValueError:
        return None
