"""A place that keeps refs, and the ways in which it can refuse a push."""

import re
from typing import Protocol

from squad_fleet.core.errors import BadInput, Refused, SquadError

_FORBIDDEN = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(?:/|$)|[/.]$")


class NotFastForward(SquadError):
    """Someone else moved the ref. Fetch it and build on that."""


class WorkflowsRefused(Refused):
    """The token may not push commits that change workflow files."""


class SignatureRequired(Refused):
    """A rule demands signed commits."""


class RuleViolation(Refused):
    """Another rule or hook declined the push, and would do so again."""


class AccessDenied(SquadError):
    """The repository does not exist, or the token may not use it."""


class Refs(Protocol):
    """A place that keeps refs: a server, or the user's checkout.

    A `ref` is a branch's name, or a full name that starts with `refs/`.
    """

    def fetch(self, ref: str, *, tip_only: bool = False) -> str | None:
        """Bring a ref's commit into the store and return it, or None if there is no such ref.

        `tip_only` spares fetching the history that the ref had before we first saw it.
        """

    def push(self, commit: str, ref: str, *, onto: str | None = None) -> None:
        """Create or fast-forward a ref; with `onto`, only from that parent of `commit`."""

    def delete(self, ref: str) -> None:
        """Delete a ref, if it exists."""

    def list(self, prefix: str) -> dict[str, str]:
        """Return commits by full name, for the refs whose full names start with `prefix`."""


def full_ref_name(ref: str) -> str:
    """Turn a branch's name into `refs/heads/...`, or raise BadInput if git forbids it."""
    name = ref if ref.startswith("refs/") else f"refs/heads/{ref}"
    if _FORBIDDEN.search(name):
        raise BadInput(f"{ref!r} is not a valid name for a git branch or ref.")
    return name
