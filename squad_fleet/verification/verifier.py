"""Produces evidence by running a project's tests with and without a change."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from squad_fleet.core.escape import code
from squad_fleet.sandbox.workspace import Workspace
from squad_fleet.verification.change import (
    ChangeUnderTest,
    narrow_command,
    package_script,
    related_tests,
)
from squad_fleet.verification.claims import claimed_files
from squad_fleet.verification.compare import Comparison
from squad_fleet.verification.detect import find_commands
from squad_fleet.verification.evidence import Baseline, Claim, Evidence
from squad_fleet.verification.packages import (
    Package,
    install_command,
    is_declared,
    read_package,
    stale_locks,
)
from squad_fleet.verification.runner import CannotTest, CheckRunner, SuiteRun, why_not_started
from squad_fleet.verification.settings import CheckSettings

_CONFIG = ".squad/config.toml"


class Verifier:
    def __init__(
        self,
        workspace: Workspace,
        settings: CheckSettings,
        base: str,
        trusted: str | None = None,
        inherited: Sequence[str] = (),
        before_command: Callable[[], None] = lambda: None,
    ) -> None:
        """Where `base` holds the unreviewed work of earlier tasks, set-up has the network on
        the commit `trusted` instead, and the packages of those tasks are `inherited`."""
        self._store, self._base, self._inherited = workspace.store, base, inherited
        self._bench = CheckRunner(workspace, settings, trusted or base, before_command)
        self._installed: dict[tuple[str, str], Package] = {}
        self._requested: dict[tuple[str, str], Package] = {}
        self._is_set_up = False
        root, search_path = workspace.checkout.root, workspace.host.env.get("PATH")
        self.commands = find_commands(settings, self._store.files(base), root, search_path)
        if trusted and trusted != base:
            safe = find_commands(settings, self._store.files(trusted), root, search_path)
            self.commands = replace(self.commands, setup=safe.setup)

    @property
    def packages(self) -> list[str]:
        """What was requested for the current change, in the form that `prepare` takes."""
        return [package.typed for package in self._requested.values()]

    def prepare(self, saved: Baseline | None = None, packages: Sequence[str] = ()) -> Baseline:
        """Begins a change: installs dependencies and tests the base, each only once."""
        if not self._is_set_up:
            self._set_up()
        self._is_set_up, self._requested = True, {}
        test = self.commands.test
        if test and saved and (saved.commit, saved.command) == (self._base, test):
            self._bench.runs[self._store.tree(self._base), test] = saved.run()
        run = self._bench.test(self._base, test) if test else SuiteRun()
        if test and (cause := why_not_started(run)):
            raise CannotTest(
                f"The tests ({code(test)}) cannot run on the base commit: {cause}. "
                f"Set working `test` and `setup` commands in {_CONFIG}."
            )
        self.install(packages)
        return Baseline.of(self._base, test, run)

    def install(self, packages: Sequence[str]) -> None:
        read = (read_package(typed, self.commands.registries) for typed in packages)
        asked = {(each.registry, each.name): each for each in read}
        # All of them each time, since npm removes what no manifest lists.
        if (wanted := self._installed | asked) != self._installed:
            if cause := self._bench.install(install_command(list(wanted.values()))):
                raise CannotTest(f"{', '.join(packages)} could not be installed: {cause}.")
            self._installed = wanted
            self._bench.forget_all_but(self._base)
        self._requested |= asked

    def _set_up(self) -> None:
        if (setup := self.commands.setup) and (cause := self._bench.install(setup)):
            raise CannotTest(
                f"Set-up ({code(setup)}) failed: {cause}. Set a working `setup` in {_CONFIG}."
            )
        self.install(self._inherited)

    def verify(
        self, tree: str, claims: Sequence[Claim], scoped: bool = False, since: str | None = None
    ) -> Evidence:
        """`since` is what the change is measured from, if that is not the base."""
        tree, since = self._store.tree(tree), since or self._base
        if self.commands.test:
            evidence = self._evidence(self.commands.test, since, tree, claims, scoped)
        else:
            evidence = Evidence.unverified(tree, claims)
        files, added = self._store.files(tree), self._requested.values()
        evidence.undeclared = [each.name for each in added if not is_declared(each, files)]
        evidence.stale_locks = sorted({p for each in added for p in stale_locks(each, files)})
        return evidence

    def _evidence(
        self, test: str, since: str, tree: str, claims: Sequence[Claim], scoped: bool
    ) -> Evidence:
        before, after = self._store.files(since), self._store.files(tree)
        paths = [each.path for each in self._store.changes(since, tree, renames=False)]
        change = ChangeUnderTest(paths, before, after, f"{test}; {package_script(test, before)}")
        scope = _scope(change, claims) if scoped else []
        if not (command := narrow_command(test, scope, after)):
            command, scope = test, []
        runs = Comparison(change, self._run(since, test, scope), self._run(tree, test, scope))
        if runs.result in ("passed", "known_failures"):
            runs = replace(
                runs,
                new_tests_old_code=self._new_tests_old_code(test, change, since, tree),
                old_tests_new_code=self._old_tests_new_code(test, change, since, tree),
            )
        evidence = runs.evidence(tree, command, claims)
        evidence.scoped = command != test
        return evidence

    def _new_tests_old_code(
        self, test: str, change: ChangeUnderTest, since: str, tree: str
    ) -> SuiteRun | None:
        tests = change.test_files + change.with_inline_tests
        if not tests:
            return None
        mixed = self._store.restore(since, tree, change.test_files)
        inline = change.inline_tests_moved(code=change.before, tests=change.after)
        return self._run(self._store.with_files(mixed, inline), test, tests)

    def _old_tests_new_code(
        self, test: str, change: ChangeUnderTest, since: str, tree: str
    ) -> SuiteRun | None:
        if not change.edited_tests and not change.harness:
            return None
        mixed = self._store.restore(tree, since, sorted({*change.test_files, *change.harness}))
        inline = change.inline_tests_moved(code=change.after, tests=change.before)
        tests = [] if change.harness else change.edited_tests
        return self._run(self._store.with_files(mixed, inline), test, tests)

    def _run(self, rev: str, test: str, only: Sequence[str]) -> SuiteRun:
        command = narrow_command(test, only, self._store.files(rev))
        return self._bench.test(rev, command) if command else SuiteRun()


def _scope(change: ChangeUnderTest, claims: Sequence[Claim]) -> list[str]:
    """The test files that a change touches or claims; empty for the whole suite."""
    claimed = claimed_files([test for claim in claims for test in claim.tests], change.after)
    return [] if change.harness else sorted({*related_tests(change.paths, change.after), *claimed})
