"""Finds the failed checks of an issue's pull request, and words them for the Developer."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256

from squad_fleet.core.escape import one_line
from squad_fleet.core.log import suppressed
from squad_fleet.core.templates import prompt
from squad_fleet.core.text import joined_within, shorten
from squad_fleet.github import actions, checks, repositories
from squad_fleet.github.actions import FailedJob, WorkflowRun
from squad_fleet.github.checks import ServiceCheck
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Forbidden, NotFound, Rejected
from squad_fleet.github.models import PullRequest
from squad_fleet.github.visible_text import visible_line, visible_text
from squad_fleet.pipeline.issue.check_triage import is_actionable, is_paperwork
from squad_fleet.pipeline.issue.checkpoint import IssueRecord
from squad_fleet.pipeline.issue.ci_logs import failing_part
from squad_fleet.pipeline.issue.conversation import IssueConversation
from squad_fleet.pipeline.run import ChangeRequest

MAX_CI_ROUNDS = 2
_MAX_SHOWN = 4
_MAX_TEXT = 6_000
_MAX_NAME = 200
_MAX_ANNOTATIONS = 30
_MAX_ANNOTATION = 400
_PAUSES_FOR_OTHER_CHECKS = [30] * 10


@dataclass(frozen=True)
class CheckFailure:
    """A failed job of Actions, or another service's failed check."""

    key: str
    """Under this it is noted as heard."""
    identity: tuple[int | None, str]
    """Its workflow, if it has one, and its name: what is the same on every commit."""
    source: FailedJob | ServiceCheck


@dataclass
class CiNews:
    """What CI has said about our commit that no round has taken up."""

    mendable: list[CheckFailure] = field(default_factory=list)
    also_on_base: list[CheckFailure] = field(default_factory=list)
    is_running: bool = False
    """Whether another check may still fail."""


def new_ci_failures(conversation: IssueConversation, record: IssueRecord) -> CiNews:
    """Read the checks of our commit, and of its base if one has failed.

    There is no news while work is unpublished, since it would be of older code.
    """
    github, repo, pull = conversation.ci, conversation.issue.repo, conversation.pull
    if pull is None or record.head is None or not record.is_published:
        return CiNews()
    ours = _CommitChecks.read(github, repo, record.head)  # the pull request's head lags a push
    news = CiNews(is_running=ours.is_running)
    failures = [each for each in ours.failures(record.heard) if _can_be_mended(each.source)]
    on_base = _failing_on_base(github, pull, record.progress.base) if failures else set()
    for each in failures:
        (news.also_on_base if each.identity in on_base else news.mendable).append(each)
    return news


def settled_ci_failures(conversation: IssueConversation, record: IssueRecord) -> CiNews:
    """Give running checks a few minutes after a failure, so that all failures share a round."""
    host, news = conversation.github.host, new_ci_failures(conversation, record)
    for pause in _PAUSES_FOR_OTHER_CHECKS:
        if not (news.mendable and news.is_running):
            break
        host.progress("Waiting for the other checks")
        host.clock.sleep(pause)
        news = new_ci_failures(conversation, record)
    return news


def ci_request(github: GitHub, pull: PullRequest, failures: list[CheckFailure]) -> ChangeRequest:
    """Describe the failures for the Developer, with a bounded part of what each one says."""
    sources = [each.source for each in failures]
    shown = [_described(github, pull.ref.repo, each) for each in sources[:_MAX_SHOWN]]
    text = prompt("pipeline", "failed_ci", shown=shown, more=len(sources) - len(shown))
    return ChangeRequest(
        key=min(each.key for each in failures),
        author="CI",
        text=github.host.secrets.redact(text),
        url=sources[0].url or f"{pull.url}/checks",
    )


@dataclass(frozen=True)
class _CommitChecks:
    """The workflow runs and the other checks of one commit, as far as the token may read them."""

    github: GitHub
    repo: str
    commit: str
    runs: list[WorkflowRun]
    others: list[ServiceCheck]

    @classmethod
    def read(cls, github: GitHub, repo: str, commit: str) -> "_CommitChecks":
        runs = []
        try:
            runs = actions.latest_runs(github, repo, commit)
        except Forbidden:
            github.host.progress("CI was not read: the token lacks the `actions` permission.")
        return cls(github, repo, commit, runs, checks.on_commit(github, repo, commit))

    @property
    def is_running(self) -> bool:
        others = (it for it in self.others if not is_paperwork(it.name, it.headline))
        return any(it.is_pending for it in self.runs) or any(it.is_pending for it in others)

    def failures(self, heard: list[str]) -> Iterator[CheckFailure]:
        """Yield the unheard failures. A run in which no job ran has none: its workflow is wrong."""
        for run in self.runs:
            if run.has_failed and (key := f"ci:{run.id}") not in heard:
                for job in actions.failed_jobs(self.github, self.repo, run.id):
                    yield CheckFailure(key, (run.workflow, job.name), job)
        for check in self.others:
            # By name, since services report one failure several times, each with a new id.
            name = sha256(f"{self.commit} {check.name}".encode(errors="replace")).hexdigest()
            if check.has_failed and (key := f"ci:{name[:16]}") not in heard:
                yield CheckFailure(key, (None, check.name), check)


def _can_be_mended(source: FailedJob | ServiceCheck) -> bool:
    return not is_paperwork(source.name) if isinstance(source, FailedJob) else is_actionable(source)


def _failing_on_base(
    github: GitHub, pull: PullRequest, built_on: str
) -> set[tuple[int | None, str]]:
    """Name what fails on the base branch's tip, or on the commit that the work is built on."""
    repo, commits, failing = pull.ref.repo, {built_on}, set()
    with suppressed(Forbidden, because="the commit that we built on is known without it"):
        commits.add(repositories.branch_tip(github, repo, pull.base) or built_on)
    for commit in sorted(commits):
        with suppressed(NotFound, Rejected, because="rewritten history has taken the commit away"):
            failing |= {it.identity for it in _CommitChecks.read(github, repo, commit).failures([])}
    return failing


def _described(github: GitHub, repo: str, source: FailedJob | ServiceCheck) -> tuple[str, str, str]:
    """Return a failure's name, its step and its output. Secrets go before anything is cut."""
    secrets = github.host.secrets

    def line(text: str, limit: int) -> str:
        return shorten(secrets.redact(one_line(visible_line(text))), limit)

    name = line(source.name, _MAX_NAME)
    if isinstance(source, FailedJob):
        log = actions.log_tail(github, repo, source.id) or ""
        step = line(source.steps[0], _MAX_NAME) if source.steps else ""
        return name, step, log and failing_part(log, secrets, _MAX_TEXT)
    notes = checks.annotations(github, repo, source)
    lines = [line(note, _MAX_ANNOTATION) for note in notes[:_MAX_ANNOTATIONS]]
    lines += ["[more annotations left out]"] * (len(notes) > len(lines))
    details = secrets.redact(visible_text(source.details))
    parts = [line(source.headline, _MAX_ANNOTATION), details, "\n".join(lines)]
    return name, "", joined_within(list(filter(None, parts)), _MAX_TEXT)
