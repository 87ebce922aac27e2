"""Reads other squads' files from GitHub for discovery, without cloning."""

from collections.abc import Sequence
from dataclasses import dataclass

from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.files import decode
from squad_fleet.fleet.discovery.finder import RemoteFile, RemoteRepo
from squad_fleet.github import repositories
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import BadCredentials, NotFound
from squad_fleet.github.repositories import FileLookup, RepoFiles, read_from_each


@dataclass(frozen=True)
class GitHubManifests:
    github: GitHub

    def read(self, repositories: Sequence[RemoteRepo], path: str) -> list[RemoteFile]:
        on_default_branch = [repository.name for repository in repositories if not repository.ref]
        found = dict(read_from_each(self.github, on_default_branch, path))
        return [
            _remote_file(at.name, path, self._at_ref(at, path) if at.ref else found[at.name])
            for at in repositories
        ]

    def search(self, owner: str, path: str) -> list[RemoteFile]:
        try:
            listed = repositories.list_for_owner(self.github, owner)
        except NotFound as error:
            raise BadInput(f"GitHub has no organisation or user called {owner}.") from error
        names = sorted((repo.name for repo in listed if not repo.archived), key=str.casefold)
        everywhere = self.read([RemoteRepo(name) for name in names], path)
        return [published for published in everywhere if published.text is not None]

    def _at_ref(self, repository: RemoteRepo, path: str) -> FileLookup | SquadError:
        try:
            facts = repositories.get(self.github, repository.name)
            content = RepoFiles(self.github, facts.name, repository.ref).read(path)
            # bradygaster/squad records `main` for every upstream, whatever its branch is called.
            if content is None and repository.ref == "main":
                content = RepoFiles(self.github, facts.name).read(path)
        except BadCredentials:
            raise
        except SquadError as error:
            return error
        return FileLookup(facts.name, facts.private, facts.archived, content)


def _remote_file(repo: str, path: str, found: FileLookup | SquadError) -> RemoteFile:
    if isinstance(found, SquadError):
        return RemoteFile(repo, found)
    try:
        text = None if found.content is None else decode(found.content, f"{found.repo}/{path}")
    except BadInput as error:
        return RemoteFile(found.repo, error)
    return RemoteFile(found.repo, text)
