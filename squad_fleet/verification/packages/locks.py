"""A change's lock files: which of them a manager wrote, and whether they are still true."""

import hashlib
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from squad_fleet.core.log import suppressed
from squad_fleet.git.store import ObjectStore
from squad_fleet.verification.packages.declarations import ManifestEdit
from squad_fleet.verification.packages.managers import MAX_LOCK_BYTES, lock_text
from squad_fleet.verification.packages.requests import REGISTRIES, mentions
from squad_fleet.verification.packages.runs import ManagerRuns, saved_like
from squad_fleet.verification.runner import CannotTest

_LOCK_NAMES = {name for r in REGISTRIES.values() for m in r.managers for name in m.lock_files}


@dataclass
class LockFiles:
    """Keeps the lock files of one change in line with its edits of the trusted manifests."""

    runs: ManagerRuns
    store: ObjectStore
    made: dict[str, str]
    """As in `PackageNotes`."""
    made_earlier: Mapping[str, str]
    """The same for the earlier tasks that the change builds on."""
    _first: dict[str, str] | None = field(default=None, init=False)
    """The digest of each lock file's declarations when the work was taken up."""
    _unlockable: set[str] = field(default_factory=set, init=False)

    def seed(self, tree: str, manifest: str = "") -> str:
        """Build the trusted tree with those lock files of `tree` that a manager wrote."""
        paths = [*self._changed_locks(tree), *filter(None, [manifest])]
        own = (path for path in paths if self._made_for(tree, path) is not None)
        return self.store.restore(self.runs.runner.trusted, tree, own)

    def updated(self, tree: str, edits: Sequence[ManifestEdit], strict: bool = False) -> str:
        """Return `tree` with new lock files where its manifests need them.

        Somebody else's lock file stays for as long as its declarations do. If a manager fails, the
        lock file stays too, and `strict` raises CannotTest.
        """
        groups: dict[str, list[ManifestEdit]] = {path: [] for path in self._changed_locks(tree)}
        groups |= self._by_lock(edits)
        digests = {path: _digest(group) for path, group in groups.items()}
        if self._first is None:
            self._first = digests
        for path, group in groups.items():
            made_for, digest = self._made_for(tree, path), digests[path]
            is_others = made_for is None and path in self._changed_locks(tree)
            if made_for == digest or (is_others and self._first.get(path, "") == digest):
                continue
            if not group:
                tree = self.store.restore(tree, self.runs.runner.trusted, [path])
            elif strict:
                tree = self._locked(tree, group)
            elif digest not in self._unlockable:
                with suppressed(CannotTest, because="the evidence will name the lock file"):
                    tree = self._locked(tree, group)
        return tree

    def taken(self, tree: str, result: str, edits: Sequence[ManifestEdit], path: str) -> str:
        """Put a lock file that a manager wrote for these edits into `tree`, if it may be."""
        if not (group := self._by_lock(edits).get(path)):
            return tree
        place = self.runs.managed(group[0].registry, group[0].folder)
        if (data := self.runs.publishable(result, path, place)) is None:
            return tree
        old = self.store.files(tree).read(path, MAX_LOCK_BYTES)
        tree = self.store.with_files(tree, {path: saved_like(data, old)})
        self.note(tree, path, _digest(group))
        return tree

    def note(self, tree: str, path: str, digest: str = "") -> None:
        """Remember that a manager wrote a file of `tree`."""
        self.made[self._key(tree, path)] = digest

    def stale(self, tree: str, edits: Sequence[ManifestEdit], since: str) -> list[str]:
        """List the lock files that do not agree with the manifests that differ from `since`."""
        files, changed = self.store.files(tree), {c.path for c in self.store.changes(since, tree)}
        stale = set()
        for path, group in self._by_lock(edits).items():
            if changed.isdisjoint(edit.path for edit in group):
                continue
            names = [package.name for edit in group for package in edit.added.values()]
            made_for, doubtful = self._made_for(tree, path), self._beside(path, group[0], tree)
            if path in changed:
                doubtful.append(path)
            if made_for != _digest(group) and (made_for is not None or path not in changed):
                stale.add(path)
            texts = {each: lock_text(files, each) for each in doubtful}
            stale |= {p for p, text in texts.items() if not all(mentions(text, n) for n in names)}
        return sorted(stale)

    def _locked(self, tree: str, group: Sequence[ManifestEdit]) -> str:
        self._unlockable.add(digest := _digest(group))
        result, path = self.runs.lock(self.seed(tree), group), self.runs.lock_file_of(group[0])
        if result and path:
            tree = self.taken(tree, result, group, path)
            if self._made_for(tree, path) == digest:
                self._unlockable.remove(digest)
        return tree

    def _by_lock(self, edits: Sequence[ManifestEdit]) -> dict[str, list[ManifestEdit]]:
        groups: dict[str, list[ManifestEdit]] = {}
        for edit in edits:
            if path := self.runs.lock_file_of(edit):
                groups.setdefault(path, []).append(edit)
        return groups

    def _beside(self, path: str, edit: ManifestEdit, tree: str) -> list[str]:
        """List the lock files that the project keeps for the registry's other managers."""
        names = (name for manager in edit.registry.managers for name in manager.lock_files)
        paths = (posixpath.join(posixpath.dirname(path), name) for name in names)
        return [other for other in paths if other != path and self.store.files(tree).entry(other)]

    def _changed_locks(self, tree: str) -> list[str]:
        changes = self.store.changes(self.runs.runner.trusted, tree, renames=False)
        return [c.path for c in changes if posixpath.basename(c.path) in _LOCK_NAMES]

    def _made_for(self, tree: str, path: str) -> str | None:
        return {**self.made_earlier, **self.made}.get(self._key(tree, path))

    def _key(self, tree: str, path: str) -> str:
        entry = self.store.files(tree).entry(path)
        return f"{entry.id if entry else 'none'} {path}"


def _digest(edits: Sequence[ManifestEdit]) -> str:
    declared = ascii([(edit.path, sorted(edit.after.entries)) for edit in edits])
    return hashlib.sha256(declared.encode()).hexdigest()[:16] if edits else ""
