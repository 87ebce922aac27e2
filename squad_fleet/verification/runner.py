"""The commands of a suite, run in clean, sandboxed copies."""

import posixpath
import shlex
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.resources import files

from squad_fleet.core.errors import SquadError
from squad_fleet.core.files import Files
from squad_fleet.languages.catalog import ALL, LANGUAGES
from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.languages.project import searchable_text
from squad_fleet.languages.reports import CaseResult
from squad_fleet.sandbox.environment import ProjectEnvironment
from squad_fleet.sandbox.process import Sandbox
from squad_fleet.sandbox.workspace import Workspace
from squad_fleet.verification.project.suite import Suite
from squad_fleet.verification.results import (
    REPORT_MARKER,
    CommandRun,
    SuiteRun,
    kept_output,
    read_run,
)
from squad_fleet.verification.settings import CheckSettings

_MAX_OUTPUT_BYTES = 30_000_000
# A copy holds each file as it is stored, but tests expect the line endings of an ordinary checkout.
_CONVERT_TO_CRLF = """
rm .git/info/attributes
listed() { git ls-files -z ':(attr:eol=crlf)'; }
listed | xargs -0 rm -f -- && listed | git checkout-index -uz --stdin
"""


class CannotTest(SquadError):
    """Dependencies cannot be installed, or no test passes on the base."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output
        """What the command that failed printed."""


class BrokenTests(CannotTest):
    """The project's own set-up or tests fail, so that they say nothing about a change."""

    def __init__(self, problem: str, advice: str, output: str) -> None:
        super().__init__(f"{problem} {advice}", output)
        self.problem = problem


@dataclass
class CheckRunner:
    """The runner of commands in clean, sandboxed copies. It repeats a test run only when asked."""

    workspace: Workspace
    settings: CheckSettings
    trusted: str
    """The only commit whose files are there while the network is open."""
    before_command: Callable[[ProjectCommand], None]
    _runs: dict[tuple[str, str, int], list[SuiteRun]] = field(default_factory=dict)
    """Each command's run, by tree, suite and attempt."""

    def install(self, commands: Sequence[ProjectCommand], fresh: bool = False) -> list[CommandRun]:
        """Run set-up, and keep what it makes. Builds among the commands get no network."""
        done: list[CommandRun] = []
        with self.workspace.copy(self.trusted) as copy, copy.installing(fresh) as online:
            for command in commands:
                sandbox = online if command.kind == "setup" else online.without_network()
                left = self.settings.setup_minutes * 60 - sum(each.seconds for each in done)
                done.append(self._run(sandbox, command, left))
                if done[-1].status is None:
                    break
        return done

    def install_on(
        self, tree: str, commands: Sequence[ProjectCommand]
    ) -> tuple[list[CommandRun], str]:
        """Run set-up up to its first failure, and return the tree that it leaves too.

        `tree` may differ from the trusted commit only in validated data.
        """
        done: list[CommandRun] = []
        with self.workspace.copy(self.trusted) as copy:
            copy.reset(tree)
            with copy.installing() as online:
                for command in commands:
                    left = self.settings.setup_minutes * 60 - sum(each.seconds for each in done)
                    done.append(self._run(online, command, left))
                    if done[-1].status != 0:
                        break
            return done, copy.snapshot()

    def test(self, rev: str, suites: Sequence[Suite], attempt: int = 0) -> SuiteRun:
        """Build and test a commit or a tree, or return the run that was already made."""
        runs, tree = [], self.workspace.store.tree(rev)
        for suite in suites:
            key = (tree, _key(suite), attempt)
            if key not in self._runs:
                self._runs[key] = self._test(rev, suite)
            runs += self._runs[key]
        return SuiteRun.combined(runs)

    def check(self, rev: str, suite: Suite) -> list[CommandRun]:
        """Run a suite's checks, after its builds."""
        with self._clean_copy(rev, suite) as sandbox:
            limit = self.settings.test_minutes * 60
            done = [self._run(sandbox, each, limit, True) for each in suite.run_for("check")]
        return [each for each in done if each.command.kind == "check"]

    def forget_all_but(self, rev: str) -> None:
        """Drop the runs of other trees: one that lacked a package may pass once that is there."""
        kept = self.workspace.store.tree(rev)
        self._runs = {key: run for key, run in self._runs.items() if key[0] == kept}

    def _test(self, rev: str, suite: Suite) -> list[SuiteRun]:
        runs: list[SuiteRun] = []
        paths, left = set(self.workspace.store.files(rev).paths()), self.settings.test_minutes * 60
        with self._clean_copy(rev, suite) as sandbox:
            for command in suite.run_for("test"):
                if command.kind == "build":
                    step = self._run(sandbox, command, left, services=True)
                    run = SuiteRun(
                        status=step.status, listed=False, output=step.output, steps=[step]
                    )
                else:
                    run = self._run_tests(sandbox, command, left)
                    run.cases = [_placed(case, command, suite, paths) for case in run.cases]
                    if suite.narrowed and run.status and run.listed and not run.cases:
                        run.status = 0  # the chosen tests are those of another command
                runs.append(run)
                left -= run.steps[0].seconds
                if run.status is None:
                    break
        return runs

    def _run_tests(self, sandbox: Sandbox, command: ProjectCommand, limit: float) -> SuiteRun:
        self.before_command(command)
        argv = reporting_argv(self._below_config(command))
        done = sandbox.run(argv, limit, limit=_MAX_OUTPUT_BYTES, services=True)
        status = None if done.timed_out else done.status
        run = read_run(done.output, status, sandbox.root, self.workspace.host.secrets)
        run.steps = [CommandRun(command, status, run.output, done.seconds)]
        return run

    def _run(
        self, sandbox: Sandbox, command: ProjectCommand, limit: float, services: bool = False
    ) -> CommandRun:
        self.before_command(command)
        script = f"{self._below_config(command).surroundings}\n{command.text}"
        done = sandbox.run(["bash", "-c", script], limit, services=services)
        output = kept_output(done.output, self.workspace.host.secrets)
        return CommandRun(command, None if done.timed_out else done.status, output, done.seconds)

    def _below_config(self, command: ProjectCommand) -> ProjectCommand:
        """Drop the variables that the config sets itself."""
        configured = self.workspace.settings.sandbox_env
        return replace(command, env={k: v for k, v in command.env.items() if k not in configured})

    @contextmanager
    def _clean_copy(self, rev: str, suite: Suite) -> Iterator[Sandbox]:
        """Open a sandbox with this suite's servers, and nothing of the other suites."""
        for_roles = self.workspace.environment
        self.workspace.environment = ProjectEnvironment(services=suite.services)
        try:
            with self.workspace.copy(self._as_commit(rev)) as copy:
                sandbox = copy.sandbox()
                if _asks_for_crlf(self.workspace.store.files(rev)):
                    sandbox.run(["bash", "-c", _CONVERT_TO_CRLF])
                yield sandbox
        finally:
            self.workspace.environment = for_roles

    def _as_commit(self, rev: str) -> str:
        # Some suites check that `git status` is clean.
        store, now = self.workspace.store, self.workspace.host.clock.now()
        return rev if store.is_commit(rev) else store.commit(rev, [self.trusted], "Under test", now)


def reporting_argv(command: ProjectCommand) -> list[str]:
    """Build the arguments that run `command` with every language's hook, and print its reports."""
    # What CI started in the background runs until the sandbox ends, so nothing waits for it.
    first = [command.surroundings, "servers=$(echo $(jobs -p))"]
    for file in (files("squad_fleet.languages") / "hooks").iterdir():
        text, name = shlex.quote(file.read_text("utf-8")), file.name.removesuffix(".txt")
        first.append(f'printf %s {text} >"$hooks/{name}"')
    first += [language.hook for language in LANGUAGES]
    script = (files(__package__) / "collect.sh").read_text("utf-8")
    arguments = [command.text, REPORT_MARKER, "\n".join(first)]
    return ["bash", "-c", script, "squad", *arguments, *ALL.dependency_folders, *ALL.on_path]


def _asks_for_crlf(tree: Files) -> bool:
    attributes = (path for path in tree.paths() if posixpath.basename(path) == ".gitattributes")
    return any("eol=crlf" in searchable_text(tree, path) for path in attributes)


def _key(suite: Suite) -> str:
    return repr([suite.of("setup"), suite.run_for("test"), suite.services, suite.outdated])


def _placed(case: CaseResult, command: ProjectCommand, suite: Suite, paths: Set[str]) -> CaseResult:
    """Name a test from the top of the repository, so that two projects' tests stay apart."""
    if not case.file:
        return case._replace(name=(suite.folder, *case.name)) if suite.folder else case
    places = (posixpath.join(folder, case.file) for folder in (command.folder, suite.folder))
    return case._replace(file=next(filter(paths.__contains__, places), case.file))
