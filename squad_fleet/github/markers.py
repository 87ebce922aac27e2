"""The hidden first line by which we recognise our own issues and comments.

It counts only at the very start of a body, where no quoted or echoed text can stand, and only
with the right author: see `people.is_trusted_author`.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any, Self

from squad_fleet.core.errors import BadInput
from squad_fleet.core.log import suppressed
from squad_fleet.core.models import refuse_newer
from squad_fleet.core.parsers import parse_json
from squad_fleet.core.text import shorten

MAX_BODY = 65_536
_MARKER = re.compile(r"<!-- squad:([a-z][a-z0-9-]*) v(\d{1,6}) (\{[^\n>]*\}) -->\s*")
_CUT = "\n\n[… cut to fit GitHub's size limit]"


@dataclass(frozen=True)
class Marker:
    """An HTML comment that says what a post of ours is, and can carry data."""

    kind: str
    key: str = ""
    """Tells apart several markers of one kind in one place."""
    data: dict[str, Any] = field(default_factory=dict)
    version: int = 1

    def __str__(self) -> str:
        payload = json.dumps({"key": self.key, "data": self.data}, sort_keys=True)
        # Nothing in the payload may end the HTML comment.
        payload = payload.replace("<", r"\u003c").replace(">", r"\u003e").replace("--", r"-\u002d")
        return f"<!-- squad:{self.kind} v{self.version} {payload} -->"

    def marks(self, body: str) -> bool:
        """Check whether `body` starts with a marker of this kind and key."""
        found = read(body, self.kind)
        return found is not None and found.key == self.key

    def above(self, text: str) -> str:
        """Put the marker above `text`, and cut the whole to GitHub's size limit."""
        body = f"{self}\n{text}".replace("\r\n", "\n").rstrip()
        if len(body) <= MAX_BODY:
            return body
        if len(str(self)) > MAX_BODY // 2:
            raise BadInput(f"The {self.kind} record is too large for GitHub. Shorten its text.")
        return shorten(body, MAX_BODY - len(_CUT)) + _CUT

    def no_newer_than(self, version: int) -> Self:
        """Return the marker, or refuse it if a newer version of this program wrote it.

        Check the author first, or a stranger could stop us with a made-up version.
        """
        refuse_newer(self.version, version, f"A {self.kind} record on GitHub")
        return self


def read(body: str, kind: str | None = None) -> Marker | None:
    """Parse the marker that starts `body`, if there is a valid one of this kind."""
    found = _MARKER.match(body)
    if not found or kind not in {None, found[1]}:
        return None
    payload = {}
    with suppressed(BadInput, because="anybody can write what looks like a marker"):
        payload = parse_json(found[3], "a marker")
    key, data = payload.get("key"), payload.get("data")
    if not isinstance(key, str) or not isinstance(data, dict):
        return None
    return Marker(found[1], key, data, int(found[2]))


def text_below(body: str) -> str:
    """Return `body` without its marker."""
    found = _MARKER.match(body)
    return body[found.end() :] if found else body
