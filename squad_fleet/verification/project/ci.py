"""The choice among CI's jobs and the rows of their matrices: which of them test which project."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from string import Template
from typing import NamedTuple

from squad_fleet.languages.catalog import LANGUAGES
from squad_fleet.languages.commands import CommandKind, ProjectCommand
from squad_fleet.languages.language import Availability
from squad_fleet.languages.project import Project
from squad_fleet.verification.project.jobs import read_job
from squad_fleet.verification.project.manifests import project_of
from squad_fleet.verification.project.suite import Suite
from squad_fleet.verification.project.workflows.model import Ci, CiJob, PassedOver
from squad_fleet.verification.project.workflows.reader import read_ci

_JOBS_TRIED = 2
_CHECK_JOBS = 6
# Jobs that repeat the tests in unusual surroundings, or that need more than a sandbox has.
_SPECIAL_JOB = re.compile(
    r"e2e|end.to.end|browser|playwright|cypress|selenium|bench|perf|fuzz|smoke|example|downstream"
    r"|ecosystem|nightly|canary|\bmin(?:imum|imal)?\b|lowest|oldest|msrv|miri|san(?:itizer)?s?\b"
    r"|valgrind|wasm|cross|mutation|\bdocs?\b|release|publish|deploy|wheels|\bcoverage\b"
    r"|autofix"
)
_UNUSUAL_VALUE = re.compile(
    r"\b(?:main|master|dev|nightly|beta|next|pre|min|lowest|oldest|[amt]san\b|ubsan)|\drc"
    r"|valgrind|sanitiz"
)
_VERSION = re.compile(r"(?<![a-z])\d|\d\d|latest|stable|\blts")
_SHARD = re.compile(r"shard|chunk|group|partition|split")


class _Row(NamedTuple):
    job: CiJob
    suite: Suite


@dataclass(frozen=True)
class CiSuites:
    """What the workflows of a commit say about setting up, testing and checking."""

    project: Project

    @cached_property
    def setup_steps(self) -> Suite | None:
        """The job of `copilot-setup-steps.yml`."""
        return read_job(job, self.project)[0] if (job := self._ci.setup_steps) else None

    @cached_property
    def tests(self) -> list[list[Suite]]:
        """For each project that CI tests, the ways to do so, best first."""
        by_project: dict[tuple[str, str], list[_Row]] = defaultdict(list)
        for row in self._test_rows:
            for suite in _per_project(row.suite, self.project):
                by_project[suite.folder, suite.language].append(_Row(row.job, suite))
        return [_with_other_jobs(_per_job(rows, "test")) for rows in by_project.values()]

    @cached_property
    def checks(self) -> list[Suite]:
        """The linters and type checkers of each job, with the set-up that it gives them."""
        rows = [
            _Row(job, _up_to(suite, suite.of("check")))
            for job, suite in self._rows
            if suite.of("check") and not job.optional and not _is_special(job)
        ]
        return _per_job(rows, "check")[:_CHECK_JOBS]

    @property
    def test_jobs(self) -> list[CiJob]:
        """The rows of the jobs that run tests, best first."""
        return [row.job for row in self._test_rows]

    @property
    def passed_over(self) -> list[PassedOver]:
        """The workflows, jobs and steps that are never run, each with its reason."""
        first = {_job_id(job): left for job, _, left in reversed(self._read)}
        setup = read_job(job, self.project)[1] if (job := self._ci.setup_steps) else []
        steps = (each for left in [setup, *first.values()] for each in left)
        return list(dict.fromkeys([*self._ci.passed_over, *steps]))

    @cached_property
    def _ci(self) -> Ci:
        return read_ci(self.project.files, self.project.checkout)

    @cached_property
    def _read(self) -> list[tuple[CiJob, Suite, list[PassedOver]]]:
        read = [(job, *read_job(job, self.project)) for job in self._ci.jobs]
        return sorted(read, key=lambda each: _rank(each[0], each[1], self.project))

    @property
    def _rows(self) -> list[_Row]:
        return [_Row(job, suite) for job, suite, _ in self._read]

    @cached_property
    def _test_rows(self) -> list[_Row]:
        rows = [row for row in self._rows if row.suite.of("test")]
        return [row for row in rows if not _is_special(row.job)] or rows


def includes_setup(suite: Suite, other: Suite) -> bool:
    """Tell whether `suite` installs everything that `other` does."""
    return _identities(suite, "setup") >= _identities(other, "setup")


def merged(suite: Suite, other: Suite) -> Suite:
    """Add the commands and the servers that only `other` has."""
    known = set(map(_identity, suite.commands))
    added = (command for command in other.commands if _identity(command) not in known)
    services = tuple(dict.fromkeys([*suite.services, *other.services]))
    return replace(suite, commands=(*suite.commands, *added), services=services)


def _rank(job: CiJob, suite: Suite, project: Project) -> tuple[object, ...]:
    """Order the rows: the ordinary ones first, on the tools at hand, with the newest libraries."""
    ratings = [
        language.availability(tool, version, project)
        for tool, version in suite.pins.items()
        for language in LANGUAGES
        if version and any(action.tool == tool for action in language.setup_actions.values())
    ]
    availability = max(ratings, default=Availability.DEFAULT)
    values = [value.lower() for name, value in job.row.items() if not _SHARD.search(name)]
    versions = [[-int(n) for n in re.findall(r"\d{1,9}", v)] for v in values if _VERSION.search(v)]
    return (
        job.optional or availability == Availability.UNUSUAL,
        "pull_request" not in job.events,
        not re.search("test|unit|spec", f"{job.key} {job.name}".lower()),
        any(map(_UNUSUAL_VALUE.search, values)),
        availability,
        versions,
    )


def _is_special(job: CiJob) -> bool:
    names = f"{PurePosixPath(job.workflow).stem} {job.key}".lower().replace("_", " ")
    return bool(_SPECIAL_JOB.search(names))


def _job_id(job: CiJob) -> tuple[str, str]:
    return job.workflow, job.key


def _per_project(suite: Suite, project: Project) -> Iterator[Suite]:
    """Split a job by the project that each test command belongs to."""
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


def _up_to(suite: Suite, wanted: Sequence[ProjectCommand]) -> Suite:
    """Keep some tests or checks, once each, with the set-up and builds before the last of them."""
    end = max(index for index, command in enumerate(suite.commands) if command in wanted) + 1
    last = {_identity(command): command for command in wanted}
    return suite.with_commands(
        command
        for command in suite.commands[:end]
        if command.kind in ("setup", "build") or command is last.get(_identity(command))
    )


def _per_job(rows: Sequence[_Row], kind: CommandKind) -> list[Suite]:
    """Take the best row of each job, together with the rows that are other tasks."""
    best: dict[tuple[str, str], _Row] = {}
    for row in rows:
        job, suite = best.setdefault(_job_id(row.job), row)
        if _is_another_task(job, row.job) and _adds(suite, row.suite, kind):
            best[_job_id(job)] = _Row(job, merged(suite, row.suite))
    return [row.suite for row in best.values()]


def _is_another_task(job: CiJob, other: CiJob) -> bool:
    """Tell a row with other work from one with the same work on other versions."""
    differing = {*job.row.items()} ^ {*other.row.items()}
    values = " ".join(value.lower() for name, value in differing if not _SHARD.search(name))
    return not (other.optional or _VERSION.search(values) or _UNUSUAL_VALUE.search(values))


def _with_other_jobs(suites: Sequence[Suite]) -> list[Suite]:
    """Add to the best job those that run other tests on the same set-up. The rest are spares."""
    best, spares = suites[0], []
    for other in suites[1:]:
        same_tools = all(best.pins.get(tool, pin) == pin for tool, pin in other.pins.items())
        same_setup = includes_setup(best, other) or includes_setup(other, best)
        if same_tools and same_setup and _adds(best, other, "test"):
            best = merged(best, other)
        elif _adds(best, other, "test") or _adds(best, other, "setup"):
            spares.append(other)
    return [best, *spares][:_JOBS_TRIED]


def _adds(suite: Suite, other: Suite, kind: CommandKind) -> bool:
    return not _identities(suite, kind) >= _identities(other, kind)


def _identities(suite: Suite, kind: CommandKind) -> set[tuple[str, str, str]]:
    return set(map(_identity, suite.of(kind)))


def _identity(command: ProjectCommand) -> tuple[str, str, str]:
    return command.kind, command.folder, Template(command.text).safe_substitute(command.env)
