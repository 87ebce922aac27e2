"""Facts about repositories, and their files, read without cloning them."""

import json
import re
from base64 import b64decode
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from githubkit.utils import UNSET

from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.files import MAX_FILE_BYTES, check_size
from squad_fleet.core.log import suppressed
from squad_fleet.github import people
from squad_fleet.github.batch import BatchQuery, run_batched
from squad_fleet.github.client import GitHub
from squad_fleet.github.credentials import AppInstallation
from squad_fleet.github.errors import Malformed, NotFound, Unavailable
from squad_fleet.github.models import Repository
from squad_fleet.github.rest import repo_args
from squad_fleet.github.transport import with_scope


def get(github: GitHub, repo: str) -> Repository:
    """Fetch a repository, following a renaming."""
    return Repository.model_validate(github.rest.repos.get(*repo_args(repo)).json())


def list_for_owner(github: GitHub, owner: str) -> list[Repository]:
    """Fetch the repositories of an organisation or a person that the token can see."""
    if not re.fullmatch(r"\w[\w.-]*", owner, re.ASCII):
        raise BadInput(f"{owner!r} cannot be the name of an organisation. Correct it.")
    with suppressed(NotFound, because="the owner may be a person"):
        items = github.paginate(github.rest.repos.list_for_org, owner)
        return list(map(Repository.model_validate, items))
    return list(map(Repository.model_validate, _list_for_person(github, owner)))


def _list_for_person(github: GitHub, owner: str) -> Iterator[object]:
    # The list under a person's name leaves out their private repositories, whoever asks.
    if isinstance(github.credentials.for_scope(owner), AppInstallation):
        installed = github.rest.apps.list_repos_accessible_to_installation
        return github.paginate_field("repositories", installed, headers=with_scope(owner))
    if people.our_login(github, owner).casefold() == owner.casefold():
        own = github.rest.repos.list_for_authenticated_user
        return github.paginate(own, affiliation="owner", headers=with_scope(owner))
    return github.paginate(github.rest.repos.list_for_user, owner)


@dataclass(frozen=True)
class RepoFiles:
    """A repository as `core.files.Files`, at `ref` or else on its default branch."""

    github: GitHub
    repo: str
    ref: str | None = None

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
        """Fetch a file, or None if there is none. Raises NotFound for an unseen repository."""
        rest, where = self.github.rest, repo_args(self.repo)
        try:
            entry = rest.repos.get_content(*where, quote(path), ref=self.ref or UNSET).json()
        except NotFound:
            get(self.github, self.repo)  # raises if it is the repository that is missing
            return None
        if not isinstance(entry, dict) or entry.get("type", "file") != "file":
            return None
        name = f"{path} in {self.repo}"
        check_size(entry.get("size", 0), limit, name)
        try:
            if entry.get("encoding") == "none":  # too large for this endpoint
                entry = rest.git.get_blob(*where, entry["sha"]).json()
            content = b64decode(entry["content"])
        except (KeyError, TypeError, ValueError) as error:
            raise Malformed(f"lacks the content of {name}") from error
        check_size(len(content), limit, name)
        return content

    def paths(self, folder: str = "") -> list[str]:
        """List the files below `folder`. Raises Unavailable rather than give only some."""
        ref = quote(self.ref or "HEAD", safe="")
        tree = self.github.rest.git.get_tree(*repo_args(self.repo), ref, recursive="1").json()
        if tree.get("truncated"):
            raise Unavailable(f"{self.repo} has more files than GitHub lists. Use a clone of it.")
        prefix = f"{folder.rstrip('/')}/" if folder else ""
        files = (entry["path"] for entry in tree["tree"] if entry["type"] == "blob")
        return sorted(path for path in files if path.startswith(prefix))


@dataclass(frozen=True)
class FileLookup:
    """The result of looking for one file in one repository."""

    repo: str
    """As GitHub spells it now."""
    private: bool
    archived: bool
    content: bytes | None
    """None if the repository has no such file."""


def read_from_each(
    github: GitHub, repos: Iterable[str], path: str
) -> Iterator[tuple[str, FileLookup | SquadError]]:
    """Read one text file from the default branch of many repositories, in a few requests."""
    fields = (
        f"nameWithOwner isPrivate isArchived object(expression: {json.dumps(f'HEAD:{path}')}) "
        "{ ... on Blob { byteSize isTruncated text } }"
    )

    def read(repo: str, answer: dict[str, Any]) -> FileLookup | None:
        content = None
        if blob := answer["object"]:
            check_size(blob["byteSize"], MAX_FILE_BYTES, f"{path} in {repo}")
            content = (blob["text"] or "").encode()
            if blob["isTruncated"] or len(content) != blob["byteSize"]:
                return None
        return FileLookup(
            answer["nameWithOwner"], answer["isPrivate"], answer["isArchived"], content
        )

    def by_rest(repo: str) -> FileLookup:
        facts = get(github, repo)
        content = RepoFiles(github, repo).read(path)
        return FileLookup(facts.name, facts.private, facts.archived, content)

    return run_batched(github, BatchQuery(str, lambda _: fields, read, by_rest), repos)
