"""The search for the suites that work: set up, test the base, and go on to the next if need be."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from pydantic import TypeAdapter

from squad_fleet.core.escape import one_line
from squad_fleet.core.text import shorten
from squad_fleet.languages.commands import CONFIG_SOURCE, ProjectCommand
from squad_fleet.sandbox.services import ServiceUnavailable, require_servers
from squad_fleet.verification.project.sources import CommandSources
from squad_fleet.verification.project.suite import Suite, in_turn
from squad_fleet.verification.project.workflows.model import PassedOver
from squad_fleet.verification.results import CommandRun, SuiteRun
from squad_fleet.verification.runner import CheckRunner


@dataclass
class Selection:
    """The suites that are set up, and how that went. It is cached with what they installed."""

    suites: list[Suite] = field(default_factory=list)
    setup: list[CommandRun] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    """The suites and the builds that were tried and did not work."""

    @property
    def failed_setup(self) -> list[CommandRun]:
        """The set-up commands that failed."""
        return [each for each in self.setup if each.command.kind == "setup" and each.status != 0]


_STORED = TypeAdapter(Selection)


@dataclass(frozen=True)
class _Attempt:
    """One suite, set up and run on the base."""

    suite: Suite
    setup: list[CommandRun]
    run: SuiteRun

    @cached_property
    def failed_setup(self) -> list[CommandRun]:
        return Selection(setup=self.setup).failed_setup

    @cached_property
    def failed_builds(self) -> list[CommandRun]:
        return [step for step in self.run.steps if step.command.kind == "build" and step.status]

    @property
    def score(self) -> float:
        """More for more tests that work. An exit status is worth less than one named test."""
        if self.run.blind:
            return -1
        passed, broken = self.run.count("passed"), self.run.count("failed", "unloaded")
        return passed * passed / (passed + broken) + 1 if passed else 0.5 * self.run.tests_ran

    @property
    def is_convincing(self) -> bool:
        """Whether another source could hardly do better."""
        run, is_own = self.run, self.suite.source == CONFIG_SOURCE
        if run.green:
            return bool(run.count("passed")) or (is_own and not self.failed_setup)
        is_whole = not (run.blind or self.failed_setup or run.count("unloaded"))
        return is_whole and run.count("passed") > run.count("failed")

    @property
    def reason(self) -> str:
        """Why it is no good, as a phrase."""
        failed = [*self.failed_setup, *(step for step in self.run.steps if step.status != 0)]
        if not failed:
            return "it names no test that passes"
        return f"`{_short(failed[0].command)}` failed: {failed[0].cause}"


@dataclass
class SuiteSelector:
    """Sets each project up in the first way that gives working tests, or else in the best."""

    runner: CheckRunner
    sources: CommandSources
    base: str
    may_cache: bool
    """Whether set-up runs on a commit of the default branch."""
    _chosen: Selection = field(default_factory=Selection)

    def select(self, is_known: Callable[[Sequence[Suite]], bool]) -> Selection:
        """Take the set-up from the cache, or else search. Known suites are not run on the base."""
        installed, trusted = self.runner.workspace.installed, self.runner.trusted
        projects = [[self._with_servers(each) for each in ways] for ways in self.sources.projects]
        everything = [*self.sources.check_suites, *(suite for ways in projects for suite in ways)]
        key = hashlib.sha256(repr(everything).encode()).hexdigest()
        is_worth_caching = any(suite.of("setup") for suite in everything)
        start = installed.mark()
        if is_worth_caching and (notes := installed.restore(key, trusted)):
            cached = _STORED.validate_json(notes)
            if is_known(cached.suites) or not self.runner.test(self.base, cached.suites).blind:
                return replace(cached, setup=[replace(run, cached=True) for run in cached.setup])
            installed.roll_back(start)
            self.runner.forget_all_but(self.runner.workspace.store.empty_tree)
        works = self._search(projects, is_known([ways[0] for ways in projects]))
        if works and is_worth_caching and self.may_cache:
            installed.save(key, trusted, _STORED.dump_json(self._chosen).decode())
        return self._chosen

    def _search(self, projects: Sequence[Sequence[Suite]], take_first: bool) -> bool:
        """Choose a suite for each project, and tell whether the set-up is worth keeping."""
        # The checks come first, so that the tests get the last word on a package's version.
        for suite in self.sources.check_suites:
            self._keep(suite, self._set_up(suite))
        if take_first:
            for ways in projects:
                self._keep(ways[0], self._set_up(ways[0]))
            return not self._chosen.failed_setup
        attempts = [self._choose(ways) for ways in projects]
        if all(attempt.run.blind for attempt in attempts):
            attempts += [self._choose(ways) for ways in self.sources.spare_projects]
        # A download that failed today may work tomorrow.
        is_complete = all(each.run.green or not each.failed_setup for each in attempts)
        return is_complete and not all(attempt.run.blind for attempt in attempts)

    def _choose(self, ways: Sequence[Suite]) -> _Attempt:
        installed, waiting = self.runner.workspace.installed, list(ways)
        start, attempts = installed.mark(), list[_Attempt]()
        while (
            waiting and not (attempts and attempts[-1].is_convincing) and not _is_settled(attempts)
        ):
            if attempts:
                installed.roll_back(start)
                self.runner.workspace.host.progress(f"Trying the commands of {waiting[0].source}")
            attempts.append(self._attempt(waiting.pop(0)))
            if online := _with_downloads(attempts[-1]):
                waiting.insert(0, online)
        best = max(attempts, key=lambda attempt: attempt.score)
        if attempts[-1].is_convincing and attempts[-1].score * 2 > best.score:
            best = attempts[-1]
        if best is not attempts[-1]:
            installed.roll_back(start)
            best = replace(best, setup=self._set_up(best.suite))
        earlier = attempts[: [each.suite for each in attempts].index(best.suite)]
        self._chosen.passed_over += [PassedOver(each.suite.source, each.reason) for each in earlier]
        self._keep(best.suite, best.setup)
        return best

    def _attempt(self, suite: Suite) -> _Attempt:
        """Set a suite up and run it. Builds that fail, though the tests work, are left out."""
        setup = self._set_up(suite)
        is_stopped = any(each.status != 0 and _is_essential(each) for each in setup)
        run = SuiteRun(status=1) if is_stopped else self.runner.test(self.base, [suite])
        attempt = _Attempt(suite, setup, run)
        if not attempt.failed_builds or not (run.count("passed") or run.steps[-1].status == 0):
            return attempt
        if any(step.wanted_network for step in attempt.failed_builds) and len(run.broken) > 1:
            return attempt
        failed = [step.command for step in attempt.failed_builds]
        self._chosen.passed_over += [
            PassedOver(step.command.source, f"`{_short(step.command)}` failed: {step.cause}")
            for step in attempt.failed_builds
        ]
        rest = suite.with_commands(each for each in suite.commands if each not in failed)
        return _Attempt(rest, setup, self.runner.test(self.base, [rest]))

    def _set_up(self, suite: Suite) -> list[CommandRun]:
        """Run the suite's set-up, unless that of the suites before it was the same."""
        done = {_script(each.command) for each in self._chosen.setup}
        commands = suite.run_for("setup")
        if all(_script(each) in done for each in commands):
            return []
        fresh = all(each.from_ci for each in [*self._chosen.suites, suite])
        return self.runner.install(commands, fresh)

    def _keep(self, suite: Suite, setup: list[CommandRun]) -> None:
        self._chosen.suites.append(suite)
        self._chosen.setup += setup

    def _with_servers(self, suite: Suite) -> Suite:
        """Insist on the servers, unless only CI wants them and the config has its own tests."""
        host, settings = self.runner.workspace.host, self.runner.settings
        try:
            require_servers(suite.services, host)
        except ServiceUnavailable as error:
            if not settings.test or settings.services is not None:
                raise
            host.progress(f"Testing without CI's services. {error}")
            return replace(suite, services=())
        return suite


def description(suites: Sequence[Suite]) -> str | None:
    """Write out the builds and the tests, by which a stored run of the base is recognised."""
    return in_turn(suites, "build", "test") or None


def _is_settled(attempts: Sequence[_Attempt]) -> bool:
    """Tell whether another source has confirmed CI's result, so that the fault is the project's."""
    outcomes = [{(case.id, case.outcome) for case in each.run.cases} for each in attempts]
    if not attempts or attempts[0].failed_setup or not attempts[0].run.count("passed"):
        return False
    is_other_source = attempts[0].suite.from_ci and not attempts[-1].suite.from_ci
    return is_other_source and outcomes[0] == outcomes[-1]


def _with_downloads(attempt: _Attempt) -> Suite | None:
    """Make a suite whose set-up also runs the builds that turned out to download something."""
    suite, setup = attempt.suite, {each.text for each in attempt.suite.of("setup")}
    wanted = [step.command for step in attempt.failed_builds if step.wanted_network]
    wanted = [command for command in wanted if command.text not in setup]
    # With the network open, a build that fills a database would reach the user's own.
    if not wanted or suite.services:
        return None
    return suite.with_commands(
        each
        for command in suite.commands
        for each in [*[replace(command, kind="setup")] * (command in wanted), command]
    )


def _is_essential(run: CommandRun) -> bool:
    """Tell whether there is no point in testing after this set-up command has failed."""
    return run.status is None or run.command.source == CONFIG_SOURCE


def _script(command: ProjectCommand) -> str:
    return f"{command.surroundings}\n{command.text}"


def _short(command: ProjectCommand) -> str:
    return shorten(one_line(command.shown), 80)
