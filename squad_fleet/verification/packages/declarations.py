"""What a change's manifests declare, read as data and carried over to the trusted manifests."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, Self

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files
from squad_fleet.core.log import suppressed
from squad_fleet.git.store import ObjectStore
from squad_fleet.languages.project import searchable_text, table
from squad_fleet.languages.registry import DeclaredPackage, ManifestFormat, PackageRegistry
from squad_fleet.verification.packages.requests import REGISTRIES, normalized

_NO_PROJECT = re.compile(r"(?:^|/)(?:\.[^/]+|[^/]*fixtures?[^/]*|testdata|node_modules|vendor)/")
_PLAIN_NAME = re.compile(r"@?\w[\w./+-]{0,213}", re.ASCII)


class ManifestEntry(NamedTuple):
    """One dependency as a manifest has it."""

    table: tuple[str, ...]
    key: str
    """Its key in that table, or "" in a list."""
    value: str
    """Its value as JSON."""


@dataclass(frozen=True)
class Manifest:
    """One version of a manifest. Its data raises BadInput if the text is broken."""

    format: ManifestFormat
    path: str
    text: str

    @classmethod
    def of(cls, kind: ManifestFormat, files: Files, path: str) -> Self:
        """Open a manifest. One that is missing is empty."""
        return cls(kind, path, searchable_text(files, path))

    @cached_property
    def data(self) -> dict[str, Any]:
        """What it holds."""
        return table(self.format.load(self.text, self.path)) if self.text.strip() else {}

    @cached_property
    def entries(self) -> dict[ManifestEntry, DeclaredPackage]:
        """Its dependencies, each with what it asks for."""
        return {
            ManifestEntry(keys, key, json.dumps(value, default=str)): (
                self.format.read_entry(key, value)
            )
            for keys, held in self._tables(self.data)
            for key, value in (held.items() if isinstance(held, dict) else [("", v) for v in held])
        }

    def with_entries(self, entries: Iterable[ManifestEntry], named_as: "Manifest") -> str:
        """Write the manifest with just these dependencies, and another's name and version."""
        data = json.loads(json.dumps(self.data, default=str))
        for _, held in self._tables(data):
            held.clear()
        for keys, key, value in entries:
            if key:
                _made(data, keys)[key] = json.loads(value)
            elif isinstance(listed := _made(data, keys[:-1]).setdefault(keys[-1], []), list):
                listed.append(json.loads(value))
        for *outer, last in (dotted.split(".") for dotted in self.format.identity):
            own = table(named_as.data, *outer).get(last)
            if isinstance(own, str) and _PLAIN_NAME.fullmatch(own):
                _made(data, outer)[last] = own
        return self.format.dump(data, self.text) if self.format.dump else self.text

    def _tables(self, data: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
        for dotted in self.format.tables:
            found: list[tuple[tuple[str, ...], Any]] = [((), data)]
            for part in dotted.split("."):
                found = [
                    ((*keys, key), inner)
                    for keys, outer in found
                    for key, inner in table(outer).items()
                    if part in ("*", key)
                ]
            yield from (each for each in found if isinstance(each[1], dict | list))


@dataclass(frozen=True)
class ManifestEdit:
    """The difference between the dependencies of two versions of a manifest."""

    registry: PackageRegistry
    before: Manifest
    after: Manifest

    @property
    def path(self) -> str:
        """Where the manifest is."""
        return self.after.path

    @property
    def folder(self) -> str:
        """The folder that holds it."""
        return posixpath.dirname(self.path)

    @cached_property
    def refused(self) -> list[str]:
        """The names of the new entries that are not plain packages from the registry."""
        return list(dict.fromkeys(p.name for p in self._new.values() if p.requirement is None))

    @cached_property
    def added(self) -> dict[ManifestEntry, DeclaredPackage]:
        """The new and the changed entries that are valid."""
        refused = set(map(normalized, self.refused))
        return {e: p for e, p in self._new.items() if normalized(p.name) not in refused}

    @property
    def requirements(self) -> list[str]:
        """What must be downloaded for the added entries."""
        return list(dict.fromkeys(p.requirement for p in self.added.values() if p.requirement))

    def for_locking(self) -> str:
        """Write the earlier manifest with the later one's valid dependencies, in their order."""
        kept = (e for e in self.after.entries if e in self.before.entries or e in self.added)
        return self.before.with_entries(kept, self.after)

    def for_installing(self) -> str:
        """Do the same, but keep what was removed, since the old code is tested too."""
        replaced = {normalized(package.name) for package in self.added.values()}
        kept = [
            entry
            for entry, package in self.before.entries.items()
            if entry in self.after.entries or normalized(package.name) not in replaced
        ]
        return self.before.with_entries([*kept, *self.added], self.after)

    @cached_property
    def _new(self) -> dict[ManifestEntry, DeclaredPackage]:
        return {e: p for e, p in self.after.entries.items() if e not in self.before.entries}


def manifest_edits(
    store: ObjectStore, old: str, new: str, registries: Sequence[str]
) -> list[ManifestEdit]:
    """List the manifests whose dependencies differ between two trees."""
    edits = []
    for change, name in product(store.changes(old, new, renames=False), registries):
        kind = REGISTRIES[name].format_of(change.path)
        if not (kind and change.new) or _NO_PROJECT.search(change.path):
            continue
        before, after = (Manifest.of(kind, store.files(rev), change.path) for rev in (old, new))
        with suppressed(BadInput, because="the test run will show a broken manifest"):
            counts = change.old or kind.if_new != "ignore"
            if counts and before.entries.keys() != after.entries.keys():
                edits.append(ManifestEdit(REGISTRIES[name], before, after))
    return edits


def merged_text(store: ObjectStore, base: Manifest, ours: Manifest, theirs: Manifest) -> str | None:
    """Give our manifest the dependencies that theirs has changed, or return None if we cannot."""
    added = {entry: p for entry, p in theirs.entries.items() if entry not in base.entries}
    names = {normalized(package.name) for package in added.values()}
    wanted = [
        entry
        for entry, package in ours.entries.items()
        if entry in theirs.entries or normalized(package.name) not in names
    ]
    wanted += [entry for entry in added if entry not in wanted]
    with suppressed(BadInput, because="a merge that breaks the file is a conflict"):
        merged = Manifest(ours.format, ours.path, store.union(base.text, ours.text, theirs.text))
        is_plain = ours.format.is_plain_data
        if merged.entries.keys() == set(wanted) and (ours.text == base.text or not is_plain):
            return merged.text
    return ours.with_entries(sorted(wanted), ours) if ours.format.is_plain_data else None


def _made(data: dict[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    """Return the table under these nested keys, in the place of anything else."""
    for key in keys:
        if not isinstance(data.get(key), dict):
            data[key] = {}
        data = data[key]
    return data
