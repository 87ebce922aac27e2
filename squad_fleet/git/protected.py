"""The files that steer CI or the squad itself. A person changes them; a run only proposes."""

import re
import unicodedata
from dataclasses import dataclass
from posixpath import dirname, join, normpath

from squad_fleet.git.objects import LINK
from squad_fleet.git.store import ObjectStore

_PROTECTED = re.compile(
    r"(?:\.github|\.squad|\.ai-team|\.agents/squads|\.agents/skills)(?:/|$)"
    r"|(?:\.agents|(?:docs/)?codeowners)$"
)
# What the team remembers is data, and is reviewed like code.
_MEMORY = re.compile(
    r"\.(?:squad|ai-team)/(?:agents/[^/]+/history[^/]*\.md|decisions[^/]*\.md"
    r"|(?:decisions|learnings|log|orchestration-log|cross-machine/results)/.+)"
)


@dataclass(frozen=True)
class ProtectedSplit:
    """A change divided into what may be published and what only a person may apply."""

    tree: str
    """What may be published."""
    patch: str
    """The rest, for `git apply`."""
    paths: list[str]
    """The files in the patch."""


def is_protected(path: str) -> bool:
    """Tell whether a path steers CI or the squad, however a file system may spell it."""
    folded = _folded(path)
    return bool(_PROTECTED.match(folded)) and not _MEMORY.fullmatch(folded)


def split_protected(store: ObjectStore, base: str, rev: str) -> ProtectedSplit:
    """Take the edits to protected files, and to what they link to, out of a change."""
    linked = _link_targets(store, base)
    paths = [
        change.path
        for change in store.changes(base, rev, renames=False)
        if is_protected(change.path) or any(_overlap(change.path, target) for target in linked)
    ]
    tree = store.restore(rev, base, paths)
    return ProtectedSplit(tree, store.patch(tree, rev).decode(errors="replace"), paths)


def _link_targets(store: ObjectStore, base: str) -> set[str]:
    """Find where protected links lead: changing the target changes the protected file."""
    links = {path: entry for path, entry in store.files(base).entries.items() if entry.mode == LINK}
    targets: set[str] = set()
    pending = [path for path in links if is_protected(path)]
    while pending:
        link = pending.pop()
        target = normpath(join(dirname(link), store.blob(links[link].id).decode(errors="replace")))
        if target not in targets:
            targets.add(target)
            pending += [path for path in links if _overlap(path, target)]
    return targets


def _overlap(one: str, other: str) -> bool:
    one, other = f"{_folded(one)}/", f"{_folded(other)}/"
    return one.startswith(other) or other.startswith(one)


def _folded(path: str) -> str:
    """Spell a path as a file system that ignores case and invisible characters sees it."""
    visible = "".join(letter for letter in path if unicodedata.category(letter) != "Cf")
    return normpath(unicodedata.normalize("NFKC", visible).casefold())
