"""Which of CI's jobs, and which row of a matrix, a maintainer would take for the usual one."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from squad_fleet.languages.catalog import LANGUAGES
from squad_fleet.languages.language import Availability
from squad_fleet.languages.project import Project, once_per_project
from squad_fleet.verification.project.jobs import LearnedJob
from squad_fleet.verification.project.programs import is_test_runner
from squad_fleet.verification.project.purpose import Statement
from squad_fleet.verification.project.workflows.model import CiJob

# Jobs that repeat the tests in unusual surroundings, or that need more than a sandbox has.
_SPECIAL_JOB = re.compile(
    r"e2e|end.to.end|browser|playwright|cypress|selenium|bench|perf|fuzz|smoke|example|downstream"
    r"|ecosystem|nightly|canary|\bmin(?:imum|imal)?\b|lowest|\bold|msrv|miri|san(?:itizer)?s?\b"
    r"|valgrind|wasm|cross|mutation|\bdocs?\b|wheels|autofix|compat"
)
# Jobs that run the usual tests on their way to something else.
_REPEATING_JOB = re.compile(r"release|publish|deploy|\bcoverage\b")
# Any other word in a job's name says that it is for a part of the tests, or a variant of them.
_ORDINARY_WORD = re.compile(
    r"(?:unit|py|run)?test(?:s|ing)?|specs?|unit|suite|run|ci|cd|build|main|checks?|and|job|all"
    r"|continuous|pull|request|pr|push|workflow|reusable|matrix|linux|ubuntu|(?:back|front)end"
    r"|server|client|app|package|python|tox|django|node(?:js)?|js|go|rust|ruby|php|java|sqlite"
)
_UNUSUAL_VALUE = re.compile(
    r"\b(?:main|master|head|git|dev(?:el\w*)?|nightly|canary|alpha|beta|next|pre(?:view|.?release)?"
    r"|min(?:im\w+|s|deps)?|lowest|oldest|[amt]san|ubsan)(?![a-z])|\drc|valgrind|sanitiz"
)
_VERSION = re.compile(r"(?<![a-z])\d|\d\d|latest|stable|\blts")
_SHARD = re.compile(r"shard|chunk|group|partition|split")


def ranked(rows: Iterable[LearnedJob], project: Project) -> list[list[LearnedJob]]:
    """Group the rows by their job, with the best job and each job's best row first."""
    by_job: dict[tuple[str, str], list[LearnedJob]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: _row_rank(row, project)):
        by_job[row.job.workflow, row.job.key].append(row)
    return sorted(by_job.values(), key=lambda rows: _job_rank(rows[0], project))


def is_special(job: CiJob) -> bool:
    """Tell whether a job is for browsers, benchmarks, old versions or the like."""
    return bool(_SPECIAL_JOB.search(_names(job)))


def is_repeating(job: CiJob) -> bool:
    """Tell whether a job tests in order to release, or to measure coverage."""
    return bool(_REPEATING_JOB.search(_names(job)))


def is_another_task(row: LearnedJob, other: LearnedJob) -> bool:
    """Tell a row with other work from one with the same work on other versions."""
    differing = {*row.job.row.items()} ^ {*other.job.row.items()}
    values = " ".join(value.lower() for name, value in differing if not _SHARD.search(name))
    is_variant = _VERSION.search(values) or _UNUSUAL_VALUE.search(values)
    is_other_call = _odd_words(*other.job.callers) > _odd_words(*row.job.callers)
    return not (other.job.optional or is_variant or is_other_call or _names_missing_server(other))


def oddness(job: CiJob) -> int:
    """Count the words that set a job apart from plain `test`. Its own name counts double."""
    return 2 * _odd_words(job.key, *job.callers) + _odd_words(PurePosixPath(job.workflow).stem)


def _names(job: CiJob) -> str:
    return f"{PurePosixPath(job.workflow).stem} {job.key}".lower().replace("_", " ")


def _job_rank(row: LearnedJob, project: Project) -> tuple[object, ...]:
    """Put first a job that is plainly named, and that needs nothing which we lack."""
    job, availability = row.job, _availability(row, project)
    tests = (Statement(c.text, c.env, project.at(c.folder)) for c in row.suite.of("test"))
    return (
        job.optional or availability == Availability.UNUSUAL,
        not any(is_test_runner(call) for each in tests for call in each.reached()),
        oddness(job) + 2 * (not row.is_whole) + ("pull_request" not in job.events),
        not re.search("test|unit|spec", f"{job.key} {job.name}".lower()),
        bool(job.container),
        len(row.suite.services),
        availability,
    )


def _row_rank(row: LearnedJob, project: Project) -> tuple[object, ...]:
    """Put first an ordinary row, on the tools at hand, with the newest libraries."""
    job, availability = row.job, _availability(row, project)
    values = [value.lower() for name, value in job.row.items() if not _SHARD.search(name)]
    return (
        job.optional or availability == Availability.UNUSUAL,
        _names_missing_server(row),
        "pull_request" not in job.events,
        _odd_words(*job.callers),
        any(map(_UNUSUAL_VALUE.search, values)),
        availability,
        [[-int(n) for n in re.findall(r"\d{1,9}", v)] for v in values if _VERSION.search(v)],
    )


def _odd_words(*names: str) -> int:
    words = set(re.findall(r"[a-z]+", " ".join(names).lower()))
    return sum(not _ORDINARY_WORD.fullmatch(word) for word in words)


def _names_missing_server(row: LearnedJob) -> bool:
    values = " ".join(row.job.row.values()).lower()
    return any(name.lower() in values for name in row.missing_servers)


def _availability(row: LearnedJob, project: Project) -> Availability:
    # A row may choose its version without a set-up action, through a variable or an option.
    in_row = {re.sub(r"[-_.]?versions?$", "", key): value for key, value in row.job.row.items()}
    ratings = (_rating(project, *pin) for pin in {**in_row, **row.suite.pins}.items())
    return max(ratings, default=Availability.DEFAULT)


@once_per_project
def _rating(project: Project, tool: str, version: str) -> Availability:
    ratings = (
        language.availability(tool, version, project)
        for language in LANGUAGES
        if version and any(action.tool == tool for action in language.setup_actions.values())
    )
    return max(ratings, default=Availability.DEFAULT)
