"""The test runs with and without a change, from which its evidence is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from squad_fleet.core.escape import code
from squad_fleet.sandbox.workspace import Workspace
from squad_fleet.verification.change import ChangeUnderTest, narrow_command, related_tests
from squad_fleet.verification.compare import Comparison, claimed_files
from squad_fleet.verification.detect import find_commands
from squad_fleet.verification.evidence import PASSING, Baseline, Claim, Evidence
from squad_fleet.verification.packages import (
    Package,
    install_command,
    is_declared,
    read_package,
    stale_locks,
)
from squad_fleet.verification.runner import CannotTest, CheckRunner, SuiteRun
from squad_fleet.verification.settings import CheckSettings

_CONFIG = ".squad/config.toml"


class Verifier:
    """The source of evidence for changes to one base commit: `prepare`, then `verify`.

    Where `base` holds the unreviewed work of earlier tasks, set-up has the network on the commit
    `trusted` instead, and the packages of those tasks are `inherited`.
    """

    def __init__(
        self,
        workspace: Workspace,
        settings: CheckSettings,
        base: str,
        trusted: str | None = None,
        inherited: Sequence[str] = (),
        before_command: Callable[[], None] = lambda: None,
    ) -> None:
        self._store, self._base, self._inherited = workspace.store, base, inherited
        self._runner = CheckRunner(workspace, settings, trusted or base, before_command)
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
        """The packages requested for the current change, in the form that `prepare` takes."""
        return [package.typed for package in self._requested.values()]

    def prepare(self, saved: Baseline | None = None, packages: Sequence[str] = ()) -> Baseline:
        """Begin a change: install dependencies and test the base, each only once.

        Raises CannotTest if set-up fails or the tests do not start.
        """
        if not self._is_set_up:
            self._set_up()
        self._is_set_up, self._requested = True, {}
        test = self.commands.test
        if test and saved and (saved.commit, saved.command) == (self._base, test):
            self._runner.runs[self._store.tree(self._base), test] = saved.run()
        run = self._runner.test(self._base, test) if test else SuiteRun()
        if test and (cause := run.why_not_started()):
            raise CannotTest(
                f"The tests ({code(test)}) cannot run on the base commit: {cause}. "
                f"Set working `test` and `setup` commands in {_CONFIG}."
            )
        self.install(packages)
        return Baseline.of(self._base, test, run)

    def install(self, packages: Sequence[str]) -> None:
        """Install registry packages that the Developer asked for, for every later command."""
        read = (read_package(typed, self.commands.registries) for typed in packages)
        asked = {(package.registry, package.name): package for package in read}
        # All of them each time, since npm removes what no manifest lists.
        if (wanted := self._installed | asked) != self._installed:
            if cause := self._runner.install(install_command(list(wanted.values()))):
                raise CannotTest(f"{', '.join(packages)} could not be installed: {cause}.")
            self._installed = wanted
            self._runner.forget_all_but(self._base)
        self._requested |= asked

    def verify(
        self, tree: str, claims: Sequence[Claim], scoped: bool = False, since: str | None = None
    ) -> Evidence:
        """Test `tree`, and compare it with the base or with `since`.

        `scoped` limits the runs to the tests that the change touches or claims, where that is safe.
        """
        tree, since = self._store.tree(tree), since or self._base
        if self.commands.test:
            evidence = self._evidence(self.commands.test, since, tree, claims, scoped)
        else:
            evidence = Evidence.unverified(tree, claims)
        files, added = self._store.files(tree), self._requested.values()
        evidence.undeclared = [package.name for package in added if not is_declared(package, files)]
        stale = {path for package in added for path in stale_locks(package, files)}
        evidence.stale_locks = sorted(stale)
        return evidence

    def _set_up(self) -> None:
        if (setup := self.commands.setup) and (cause := self._runner.install(setup)):
            raise CannotTest(
                f"Set-up ({code(setup)}) failed: {cause}. Set a working `setup` in {_CONFIG}."
            )
        self.install(self._inherited)

    def _evidence(
        self, test: str, since: str, tree: str, claims: Sequence[Claim], scoped: bool
    ) -> Evidence:
        before, after = self._store.files(since), self._store.files(tree)
        paths = [file.path for file in self._store.changes(since, tree, renames=False)]
        change = ChangeUnderTest(paths, before, after, test)
        scope = _scope(change, claims) if scoped else []
        if not (command := narrow_command(test, scope, after)):
            command, scope = test, []
        comparison = Comparison(change, self._run(since, test, scope), self._run(tree, test, scope))
        if comparison.result in PASSING:
            comparison = replace(
                comparison,
                new_tests_old_code=self._new_tests_old_code(change, since, tree),
                old_tests_new_code=self._old_tests_new_code(change, since, tree),
            )
        evidence = comparison.evidence(tree, command, claims)
        evidence.scoped = command != test
        return evidence

    def _new_tests_old_code(
        self, change: ChangeUnderTest, since: str, tree: str
    ) -> SuiteRun | None:
        tests = change.test_files + change.with_inline_tests
        if not tests:
            return None
        mixed = self._store.restore(since, tree, change.test_files)
        inline = change.inline_tests_moved(code=change.before, tests=change.after)
        return self._run(self._store.with_files(mixed, inline), change.command, tests)

    def _old_tests_new_code(
        self, change: ChangeUnderTest, since: str, tree: str
    ) -> SuiteRun | None:
        if not change.edited_tests and not change.test_config:
            return None
        mixed = self._store.restore(tree, since, sorted({*change.test_files, *change.test_config}))
        inline = change.inline_tests_moved(code=change.after, tests=change.before)
        tests = [] if change.test_config else change.edited_tests
        return self._run(self._store.with_files(mixed, inline), change.command, tests)

    def _run(self, rev: str, test: str, only: Sequence[str]) -> SuiteRun:
        command = narrow_command(test, only, self._store.files(rev))
        return self._runner.test(rev, command) if command else SuiteRun()


def _scope(change: ChangeUnderTest, claims: Sequence[Claim]) -> list[str]:
    """List the test files that a change touches or claims. An empty list is the whole suite."""
    if change.test_config:
        return []
    claimed = claimed_files([test for claim in claims for test in claim.tests], change.after)
    return sorted({*related_tests(change.paths, change.after), *claimed})
