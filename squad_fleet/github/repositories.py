"""Facts about repositories."""

import json
import re
from base64 import b64decode
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.files import MAX_FILE_BYTES, check_size
from squad_fleet.github import batch, people
from squad_fleet.github.client import GitHub
from squad_fleet.github.credentials import AppInstallation
from squad_fleet.github.errors import Malformed, NotFound, Unavailable
from squad_fleet.github.models import Repository


def get(github: GitHub, repo: str) -> Repository:
    """Follows a renaming."""
    return Repository.model_validate(github.get(f"/repos/{repo}"))


def list_for_owner(github: GitHub, owner: str) -> list[Repository]:
    """Those of an organisation or a person that the token can see."""
    if not re.fullmatch(r"\w[\w.-]*", owner, re.ASCII):
        raise BadInput(f"{owner!r} cannot be the name of an organisation. Correct it.")
    try:
        return list(map(Repository.model_validate, github.pages(f"/orgs/{owner}/repos")))
    except NotFound:
        return list(map(Repository.model_validate, _of_person(github, owner)))


def _of_person(github: GitHub, owner: str) -> Iterator[object]:
    """The list under a person's name leaves out their private repositories, whoever asks."""
    if isinstance(github.credentials.for_scope(owner), AppInstallation):
        return github.pages("/installation/repositories", "repositories", scope=owner)
    if people.our_login(github, owner).casefold() == owner.casefold():
        return github.pages("/user/repos", scope=owner, affiliation="owner")
    return github.pages(f"/users/{owner}/repos")


# SEAM: Reads the files of repositories without cloning them.
@dataclass(frozen=True)
class RepoFiles:
    """A repository as `core.files.Files`, at `ref` or else on its default branch."""

    github: GitHub
    repo: str
    ref: str | None = None

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
        """Raises NotFound if it is the repository that cannot be seen."""
        query = {"ref": self.ref} if self.ref else {}
        try:
            entry = self.github.get(f"/repos/{self.repo}/contents/{quote(path)}", **query)
        except NotFound:
            get(self.github, self.repo)
            return None
        if not isinstance(entry, dict) or entry.get("type", "file") != "file":
            return None
        name = f"{path} in {self.repo}"
        check_size(entry.get("size", 0), limit, name)
        try:
            if entry.get("encoding") == "none":  # too large for this endpoint
                entry = self.github.get(f"/repos/{self.repo}/git/blobs/{entry['sha']}")
            content = b64decode(entry["content"])
        except (KeyError, TypeError, ValueError) as error:
            raise Malformed(f"lacks the content of {name}") from error
        check_size(len(content), limit, name)
        return content

    def paths(self, folder: str = "") -> list[str]:
        ref = quote(self.ref or "HEAD", safe="")
        tree = self.github.get(f"/repos/{self.repo}/git/trees/{ref}", recursive=1)
        if tree.get("truncated"):
            raise Unavailable(f"{self.repo} has more files than GitHub lists. Use a clone of it.")
        prefix = f"{folder.rstrip('/')}/" if folder else ""
        files = (entry["path"] for entry in tree["tree"] if entry["type"] == "blob")
        return sorted(path for path in files if path.startswith(prefix))


@dataclass(frozen=True)
class FileLookup:
    repo: str
    """As GitHub spells it now."""
    private: bool
    archived: bool
    content: bytes | None
    """None if the repository has no such file."""


def read_from_each(
    github: GitHub, repos: Iterable[str], path: str
) -> Iterator[tuple[str, FileLookup | SquadError]]:
    """One text file from the default branch of many repositories, in a few requests."""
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
        return FileLookup(
            facts.name, facts.private, facts.archived, RepoFiles(github, repo).read(path)
        )

    return batch.run_batched(github, batch.BatchQuery(str, lambda _: fields, read, by_rest), repos)
