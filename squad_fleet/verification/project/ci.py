"""The suites that CI's jobs give: which of them test which project, and which only check."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from string import Template

from squad_fleet.languages.commands import CommandKind, ProjectCommand
from squad_fleet.languages.project import Project
from squad_fleet.verification.project.jobs import LearnedJob, read_job, usable_variables
from squad_fleet.verification.project.manifests import is_sample_folder, project_of
from squad_fleet.verification.project.purpose import Statement
from squad_fleet.verification.project.ranking import (
    is_another_task,
    is_repeating,
    is_special,
    oddness,
    ranked,
)
from squad_fleet.verification.project.suite import Suite
from squad_fleet.verification.project.workflows.model import Ci, CiJob, PassedOver
from squad_fleet.verification.project.workflows.reader import read_ci

_JOBS_TRIED = 2
_CHECK_JOBS = 6
_CHOOSES_TESTS = re.compile(r"SHARD|CHUNK|GROUP|PARTITION|SPLIT|SUITE|TASK")


@dataclass(frozen=True)
class CiSuites:
    """What the workflows of a commit say about setting up, testing and checking."""

    project: Project

    @cached_property
    def setup_steps(self) -> Suite | None:
        """The job of `copilot-setup-steps.yml`."""
        return self._setup_job.suite if self._setup_job else None

    def after_setup_steps(self, command: ProjectCommand) -> ProjectCommand:
        """Give a command the variables that a last step of `copilot-setup-steps.yml` would have."""
        if not (row := self._setup_job) or not row.job.steps:
            return command
        first, *others = (step.env.items() for step in row.job.steps)
        shared = usable_variables(dict(each for each in first if all(each in o for o in others)))
        return replace(command, prelude=(*row.exported, *command.prelude)).within(env=shared)

    @cached_property
    def tests(self) -> list[list[Suite]]:
        """For each project that CI tests, the ways to do so, best first."""
        by_project: dict[tuple[str, str], list[LearnedJob]] = defaultdict(list)
        for rows in self._test_jobs:
            row = _with_other_tasks(rows, "test")
            for suite in _per_project(row.suite, self.project):
                by_project[suite.folder, suite.language].append(row._replace(suite=suite))
        own = [jobs for (folder, _), jobs in by_project.items() if not is_sample_folder(folder)]
        return [self._with_other_jobs(jobs) for jobs in own or by_project.values()]

    @cached_property
    def checks(self) -> list[Suite]:
        """The linters and type checkers of each job, with the set-up that it gives them."""
        usable = (row for row in self._rows if not (row.has_gap or row.job.optional))
        found: list[Suite] = []
        for rows in self._jobs_with("check", usable):
            if is_special(rows[0].job) or is_repeating(rows[0].job):
                continue
            known = {each for suite in found for each in _identities(suite, "check")}
            suite = _with_other_tasks(rows, "check").suite
            if new := [each for each in suite.of("check") if _identity(each) not in known]:
                found.append(_up_to(suite, new))
        return found[:_CHECK_JOBS]

    @property
    def test_jobs(self) -> list[CiJob]:
        """The rows of the jobs that run tests, best first."""
        return [row.job for rows in self._test_jobs for row in rows]

    @property
    def passed_over(self) -> list[PassedOver]:
        """The workflows, jobs and steps that are never run, each with its reason."""
        best = [rows[0] for rows in self._all_test_jobs]
        used = {each.source for ways in self.tests for suite in ways for each in suite.commands}
        unused = (
            PassedOver(row.job.source, "another job runs the usual tests")
            for row in best
            if used.isdisjoint(each.source for each in row.suite.of("test"))
        )
        rows = [*filter(None, [self._setup_job]), *reversed(self._rows), *best]
        one_each = {(row.job.workflow, row.job.key): row for row in rows}
        steps = (each for row in one_each.values() for each in row.passed_over)
        return list(dict.fromkeys([*self._ci.passed_over, *unused, *steps]))

    @cached_property
    def _ci(self) -> Ci:
        return read_ci(self.project.files, self.project.checkout)

    @cached_property
    def _setup_job(self) -> LearnedJob | None:
        return read_job(job, self.project) if (job := self._ci.setup_steps) else None

    @cached_property
    def _rows(self) -> list[LearnedJob]:
        rows = [read_job(job, self.project) for job in self._ci.jobs]
        if any(row.suite.of("test") for row in rows):
            return rows
        return [read_job(job, self.project, tests_by_name=True) for job in self._ci.jobs]

    @cached_property
    def _all_test_jobs(self) -> list[list[LearnedJob]]:
        return self._jobs_with("test", self._rows)

    @cached_property
    def _test_jobs(self) -> list[list[LearnedJob]]:
        jobs = self._all_test_jobs
        return [rows for rows in jobs if not is_special(rows[0].job)] or jobs

    def _jobs_with(self, kind: CommandKind, rows: Iterable[LearnedJob]) -> list[list[LearnedJob]]:
        return ranked((row for row in rows if row.suite.of(kind)), self.project)

    def _with_other_jobs(self, jobs: Sequence[LearnedJob]) -> list[Suite]:
        """Add to the best job those that run other tests on the same set-up.

        Of the rest, one that is as plainly named may be a spare.
        """
        jobs = [row for row in jobs if not is_repeating(row.job)] or jobs
        best, spares = jobs[0].suite, []
        for row in jobs[1:]:
            other = row.suite
            same_tools = all(best.pins.get(tool, pin) == pin for tool, pin in other.pins.items())
            adds_to_setup = best.of("setup") and includes_setup(other, best)
            same_setup = includes_setup(best, other) or adds_to_setup
            if row.is_whole and same_tools and same_setup and not row.job.optional:
                joined = _once_each(merged(best, other), self.project)
                best = joined if _adds(best, joined, "test") else best
            elif oddness(row.job) <= oddness(jobs[0].job) or not jobs[0].is_whole:
                spares += [other] * (_adds(best, other, "test") or _adds(best, other, "setup"))
        return [best, *spares][:_JOBS_TRIED]


def includes_setup(suite: Suite, other: Suite) -> bool:
    """Tell whether `suite` installs everything that `other` does."""
    return not _adds(suite, other, "setup")


def merged(suite: Suite, other: Suite) -> Suite:
    """Add the commands and the servers that only `other` has."""
    known = set(map(_identity, suite.commands))
    added = (command for command in other.commands if _identity(command) not in known)
    # One server of a kind on a port is enough, and a second could not start.
    servers = {(each.kind, each.port): each for each in [*other.services, *suite.services]}
    services = (each for each in [*suite.services, *other.services] if each in servers.values())
    return replace(suite, commands=(*suite.commands, *added), services=(*dict.fromkeys(services),))


def _with_other_tasks(rows: Sequence[LearnedJob], kind: CommandKind) -> LearnedJob:
    """Take the best row of a job, together with the rows that are other tasks."""
    suite = rows[0].suite
    for row in rows[1:]:
        if is_another_task(rows[0], row) and _adds(suite, row.suite, kind):
            suite = merged(suite, _up_to(row.suite, row.suite.of(kind)))
    return rows[0]._replace(suite=suite)


def _per_project(suite: Suite, project: Project) -> Iterator[Suite]:
    """Split a job by the project that each test command belongs to."""
    suite = _once_each(suite, project)
    tests: dict[tuple[str, str], list[ProjectCommand]] = defaultdict(list)
    for command in suite.of("test"):
        tests[project_of(command, project)].append(command)
    for (folder, language), own in tests.items():
        others = [other for other, _ in tests if not PurePosixPath(folder).is_relative_to(other)]
        commands = (
            command
            for command in _up_to(suite, own).commands
            if command in own or not any(map(PurePosixPath(command.folder).is_relative_to, others))
        )
        yield replace(suite, commands=tuple(commands), folder=folder, language=language)


def _once_each(suite: Suite, project: Project) -> Suite:
    """Drop the tests that an earlier command runs too, as when coverage is measured apart."""
    first: dict[object, object] = {}

    def is_first(test: ProjectCommand) -> bool:
        run = Statement(test.text, test.env, project.at(test.folder)).tests_run()
        identity = _identity(test)
        return first.setdefault((test.folder, run, _choices(test)), identity) == identity

    return suite.with_commands(c for c in suite.commands if c.kind != "test" or is_first(c))


def _up_to(suite: Suite, wanted: Sequence[ProjectCommand]) -> Suite:
    """Keep some tests or checks, once each, with the set-up and builds before the last of them."""
    end = max(index for index, command in enumerate(suite.commands) if command is wanted[-1]) + 1
    last = {_identity(command): command for command in wanted}
    return suite.with_commands(
        command
        for command in suite.commands[:end]
        if command.kind in ("setup", "build") or command is last.get(_identity(command))
    )


def _adds(suite: Suite, other: Suite, kind: CommandKind) -> bool:
    return not _identities(suite, kind) >= _identities(other, kind)


def _identities(suite: Suite, kind: CommandKind) -> set[tuple[str, ...]]:
    return set(map(_identity, suite.of(kind)))


def _identity(command: ProjectCommand) -> tuple[str, ...]:
    text = Template(command.text).safe_substitute(command.env)
    return command.kind, command.folder, text, *_choices(command)


def _choices(command: ProjectCommand) -> tuple[str, ...]:
    """List the values of the variables that tell a test command which part to run."""
    variables = command.env.items() if command.kind == "test" else ()
    return tuple(value for name, value in variables if _CHOOSES_TESTS.search(name))
