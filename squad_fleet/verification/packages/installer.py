"""The packages of a change: adding them, following its manifests, and what the evidence says."""

from collections.abc import Sequence

from squad_fleet.core.errors import BadInput
from squad_fleet.core.escape import one_line
from squad_fleet.core.files import decode_lossy
from squad_fleet.core.log import suppressed
from squad_fleet.core.text import shorten
from squad_fleet.languages.project import searchable_text
from squad_fleet.verification.evidence import Evidence
from squad_fleet.verification.packages.declarations import (
    Manifest,
    ManifestEdit,
    manifest_edits,
    merged_text,
)
from squad_fleet.verification.packages.locks import LockFiles
from squad_fleet.verification.packages.managers import ManagedProject
from squad_fleet.verification.packages.notes import PackageNotes
from squad_fleet.verification.packages.requests import (
    REGISTRIES,
    PackageRequest,
    mentions,
    normalized,
    project_folder,
    read_request,
)
from squad_fleet.verification.packages.runs import ManagerRuns, saved_like
from squad_fleet.verification.runner import CannotTest

MAX_REQUESTS = 20
MAX_DECLARED = 200


class PackageInstaller:
    """Keeps what is installed in line with a change's manifests and the Developer's requests."""

    def __init__(
        self,
        runs: ManagerRuns,
        registries: Sequence[str],
        base: str,
        inherited: Sequence[PackageNotes],
    ) -> None:
        self._runs, self._registries, self._base = runs, registries, base
        self._store, self._trusted = runs.runner.workspace.store, runs.runner.trusted
        self._earlier, self._notes = list(inherited), PackageNotes()
        self._locks = self._new_locks()
        self._keeps_locks = False
        self._installed: set[str] = set()
        self._failure: tuple[list[str], str] | None = None
        """The requirements that could not be installed together, and why."""

    def begin(self, notes: PackageNotes) -> None:
        """Go on with a change, and keep its `notes` up to date. The last one's packages stay."""
        self._earlier = [each for each in [*self._earlier, self._notes] if each != notes]
        self._notes, self._keeps_locks = notes, True
        self._locks = self._new_locks()

    def add(
        self, tree: str, typed: Sequence[str], dev: bool = False, folder: str | None = None
    ) -> str:
        """Install packages, and return `tree` with the manifests and lock files that hold them.

        Raises BadInput or CannotTest, and then nothing has changed.
        """
        requests = [self._request(each, folder, tree) for each in typed]
        if len({r.name for r in [*requests, *self._requests(self._notes, tree)]}) > MAX_REQUESTS:
            raise BadInput(f"Ask for at most {MAX_REQUESTS} packages. Work with fewer.")
        before = self._notes.requests
        names = {(r.registry, r.folder, normalized(r.name)) for r in requests}
        kept = self._requests(self._notes, tree)
        self._keep(
            [
                *(r for r in kept if (r.registry, r.folder, normalized(r.name)) not in names),
                *requests,
            ]
        )
        try:
            for registry, place in dict.fromkeys((r.registry, r.folder) for r in requests):
                wanted = [r for r in requests if (r.registry, r.folder) == (registry, place)]
                tree = self._declared(
                    tree, self._runs.managed(REGISTRIES[registry], place), wanted, dev
                )
            tree = self._locks.updated(tree, self._edits(tree), strict=True)
            self._install(tree)
        except BaseException:
            self._notes.requests = before
            raise
        return tree

    def follow(self, tree: str) -> str:
        """Install what the manifests of `tree` declare, and return it with lock files to match."""
        tree = self._locks.updated(tree, self._edits(tree))
        self.install_declared(tree)
        return tree

    def install_declared(self, rev: str) -> bool:
        """Install what `rev` declares and set-up did not, and tell whether that changed anything.

        What cannot be installed is left for the evidence to report.
        """
        wanted = self._wanted(rev)
        if self._failure and self._failure[0] == wanted:
            return False
        try:
            return self._install(rev)
        except CannotTest as error:
            self._failure = wanted, str(error)
            return False

    def listed(self, tree: str, since: str) -> list[str]:
        """List what was installed for the change from `since` to `tree`."""
        edits = manifest_edits(self._store, since, tree, self._registries)
        wanted = [requirement for edit in edits for requirement in edit.requirements]
        wanted += [request.requirement for request in self._requests(self._notes, tree)]
        return [each for each in dict.fromkeys(wanted) if each in self._installed]

    def undeclared(self, tree: str) -> list[str]:
        """Name the packages that were asked for, and that others who install would not get."""
        files = self._store.files(tree)

        def is_declared(request: PackageRequest) -> bool:
            manifests = filter(REGISTRIES[request.registry].format_of, files.paths())
            return any(mentions(searchable_text(files, path), request.name) for path in manifests)

        return [each.name for each in self._requests(self._notes, tree) if not is_declared(each)]

    def report(self, evidence: Evidence, since: str) -> None:
        """Add the findings about packages to the evidence for a change."""
        tree, edits = evidence.tree, self._edits(evidence.tree)
        evidence.undeclared = self.undeclared(tree)
        if self._keeps_locks:
            evidence.stale_locks = self._locks.stale(tree, edits, since)
        own = manifest_edits(self._store, since, tree, self._registries)
        refused = (shorten(one_line(name), 80) for edit in own for name in edit.refused)
        evidence.not_installed = dict.fromkeys(refused, "it is no plain package of the registry")
        if self._failure:
            missing = (each for each in self._failure[0] if each not in self._installed)
            evidence.not_installed |= dict.fromkeys(missing, self._failure[1])

    def _install(self, rev: str) -> bool:
        edits, wanted = self._edits(rev), self._wanted(rev)
        if len(wanted) > MAX_DECLARED:
            raise CannotTest(f"at most {MAX_DECLARED} new packages are installed")
        notes = [*self._earlier, self._notes]
        requests = {
            (r.folder, normalized(r.name)): r for n in notes for r in self._requests(n, rev)
        }
        is_new = self._runs.install(self._locks.seed(rev), edits, list(requests.values()), rev)
        if is_new:
            self._runs.runner.forget_all_but(self._base)
        self._keep(self._requests(self._notes, rev))
        self._installed, self._failure = set(wanted), None
        return is_new

    def _declared(
        self, tree: str, place: ManagedProject, requests: Sequence[PackageRequest], dev: bool
    ) -> str:
        """Have the manager declare packages in the trusted manifest, and merge that into `tree`."""
        store, manager = self._store, place.manager
        path = place.project.path(manager.manifest) if manager else ""
        declared = self._added_names(tree)
        wanted = [
            each.requirement
            for each in requests
            if each.requirement != each.name or (each.folder, normalized(each.name)) not in declared
        ]
        if not (
            wanted and (kind := place.registry.format_of(path)) and store.files(tree).entry(path)
        ):
            return tree
        seed, ours = self._locks.seed(tree, path), Manifest.of(kind, store.files(tree), path)
        if not store.files(seed).entry(path):
            if kind.if_new != "lock":
                return tree
            seed = store.with_files(seed, {path: Manifest(kind, path, "").with_entries([], ours)})
        result = self._runs.add(seed, place, wanted, dev)
        theirs = Manifest(
            kind, path, decode_lossy(self._runs.publishable(result, path, place) or b"")
        )
        text = theirs.text and merged_text(
            store, Manifest.of(kind, store.files(seed), path), ours, theirs
        )
        if not text:
            raise BadInput(
                f"The edit that {manager and manager.program} makes to {path} does not fit yours. "
                "Declare the packages there by hand, and then ask for them without a version."
            )
        tree = store.with_files(
            tree, {path: saved_like(text.encode(), store.files(tree).read(path))}
        )
        if text == theirs.text:
            self._locks.note(tree, path)
        if place.lock_file and not manifest_edits(store, result, tree, [place.registry.name]):
            tree = self._locks.taken(tree, result, self._edits(tree), place.lock_file)
        return tree

    def _request(self, typed: str, folder: str | None, tree: str) -> PackageRequest:
        request, tested = (
            read_request(typed, self._registries),
            [s.folder for s in self._runs.suites],
        )
        found = project_folder(
            REGISTRIES[request.registry], self._store.files(tree), folder, tested
        )
        return request._replace(folder=found)

    def _requests(self, notes: PackageNotes, tree: str) -> list[PackageRequest]:
        """Read the stored requests that the declarations of `tree` have not replaced."""
        requests = []
        for typed, folder in notes.requests:
            with suppressed(BadInput, because="the project that it was for is gone"):
                requests.append(self._request(typed, folder, tree))
        declared = {name for _, name in self._added_names(tree)} if requests else set()
        return [each for each in requests if not any(_holds(name, each.name) for name in declared)]

    def _keep(self, requests: Sequence[PackageRequest]) -> None:
        self._notes.requests = [(f"{r.registry}:{r.requirement}", r.folder) for r in requests]

    def _wanted(self, rev: str) -> list[str]:
        notes = [*self._earlier, self._notes]
        requested = [request.requirement for each in notes for request in self._requests(each, rev)]
        return [*(each for edit in self._edits(rev) for each in edit.requirements), *requested]

    def _added_names(self, tree: str) -> set[tuple[str, str]]:
        edits = self._edits(tree)
        return {(e.folder, normalized(p.name)) for e in edits for p in e.added.values()}

    def _edits(self, tree: str) -> list[ManifestEdit]:
        return manifest_edits(self._store, self._trusted, tree, self._registries)

    def _new_locks(self) -> LockFiles:
        earlier = {key: digest for each in self._earlier for key, digest in each.made.items()}
        return LockFiles(self._runs, self._store, self._notes.made, earlier)


def _holds(declared: str, requested: str) -> bool:
    """Tell whether a declared package is the requested one, or the Go module that holds it."""
    return f"{normalized(requested)}/".startswith(f"{declared}/")
