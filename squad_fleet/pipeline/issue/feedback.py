"""Turns reviews, commands and failed CI into requests for the roles, and answers each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from squad_fleet.core.errors import Unfinished
from squad_fleet.core.escape import printable
from squad_fleet.core.log import suppressed
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.secrets import Secrets
from squad_fleet.core.templates import prompt, render
from squad_fleet.core.text import bullets, head_and_tail, shorten
from squad_fleet.github import actions, comments, markers, people, pulls
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Forbidden, NotFound
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import Post, PullRequest
from squad_fleet.github.pulls import ReviewComment, ReviewThread
from squad_fleet.github.slash_commands import Verb, command_in
from squad_fleet.github.visible_text import visible_line, visible_text
from squad_fleet.pipeline.issue.checkpoint import BranchSync, IssueCheckpoint, IssueRecord
from squad_fleet.pipeline.issue.conversation import IssueConversation, stop_in_force
from squad_fleet.pipeline.report import RunReport
from squad_fleet.pipeline.roles import DEVELOPER, PRODUCT_OWNER
from squad_fleet.pipeline.run import EARLIER_REQUESTS, ChangeRequest, Outcome

REPLY = "reply"
_MAX_TEXT = 8_000
_HUNK_LINES = 12
_MAX_IN_A_ROUND = 25
_MAX_REMEMBERED = 1_000

MAX_CI_ROUNDS = 2
_MAX_LOGS = 4
_MAX_LOG = 6_000
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?", re.MULTILINE)
_SIGN_OF_FAILURE = re.compile(
    r"\b(?:fail(?:ed|ure)?|fatal|panic(?:ked)?|traceback|not ok)\b|(?:error|exception)\b|[✕✖●]",
    re.IGNORECASE,
)
_GAP = "[…]"
_LONGEST_LINE = 400
_BEFORE, _AFTER = 3, 12


@dataclass(frozen=True)
class ReviewTracker:
    """The pull request's reviewers and its CI, as a source of feedback for the issue's run."""

    github: GitHub
    ci: GitHub
    """With a token that may read workflow runs."""
    issue: IssueRef
    sync: BranchSync

    def collect(self, checkpoint: IssueCheckpoint) -> None:
        """Start a round for new reviews, commands and failed checks.

        Raises Unfinished if a writer has stopped the work.
        """
        record = checkpoint.record
        conversation = IssueConversation(self.github, self.ci, self.issue, record.branch)
        if conversation.pull:
            record.pull_request = conversation.pull.number
        if reason := stop_in_force(conversation, record):
            raise Unfinished(reason)
        feedback = new_feedback(conversation, record.heard)[:_MAX_IN_A_ROUND]
        requests = [*(each.request for each in feedback), *self._ci_requests(conversation, record)]
        if requests:
            record.heard += [key for each in feedback for key in each.keys]
            self._take_up(checkpoint, requests)

    def respond(self, checkpoint: IssueCheckpoint, report: RunReport) -> None:
        """Answer each request of a finished round, and keep it in the spec for later rounds."""
        run, progress = checkpoint.run, checkpoint.run.progress
        if not (report.outcome.is_final and progress.implementation):
            return
        answers = {reply.request: reply.text for reply in progress.implementation.replies}
        for number, request in enumerate(progress.requests, 1):
            text = answers.get(number, progress.implementation.summary)
            self._answer(checkpoint.record, request, text, report.outcome)
        for request in progress.requests:
            said = f"{request.author}: {shorten(request.text, _MAX_REMEMBERED)}"
            run.handoff.append(PRODUCT_OWNER, EARLIER_REQUESTS, bullets([said]))
        progress.requests = []

    def _ci_requests(
        self, conversation: IssueConversation, record: IssueRecord
    ) -> list[ChangeRequest]:
        failures = new_ci_failures(conversation, record)
        if not (conversation.pull and failures):
            return []
        request = None
        if record.ci_rounds >= MAX_CI_ROUNDS:
            text = render("pipeline", "ci_given_up", rounds=record.ci_rounds)
            pull = IssueRef(self.issue.repo, conversation.pull.number)
            comments.upsert(self.github, pull, Marker("ci"), text, edit=False)
        elif request := _ci_request(self.ci, conversation.pull, failures):
            record.ci_rounds += 1
        record.heard += failures
        return [request] if request else []

    def _take_up(self, checkpoint: IssueCheckpoint, requests: list[ChangeRequest]) -> None:
        """Give the Developer these requests, beside those that no round has answered yet."""
        run, was_published = checkpoint.run, checkpoint.record.is_published
        checkpoint.start_round(self.github.host.clock.now())
        run.progress.requests += requests
        if was_published and run.is_over:
            run.reopen()
        elif run.has_finished(DEVELOPER):
            run.return_to(DEVELOPER)
        if checkpoint.record.head and self.sync.conflicts_with_default(checkpoint):
            self.sync.merge_default_branch(checkpoint)

    def _answer(
        self, record: IssueRecord, request: ChangeRequest, text: str, outcome: Outcome
    ) -> None:
        """Reply once, in the request's review thread, on the pull request or on the issue."""
        body = render(
            "pipeline", "reply", request=request, text=text, outcome=outcome, commit=record.head
        )
        marker, said = Marker(REPLY, request.key), self.github.host.secrets.redact(body)
        pull = IssueRef(self.issue.repo, record.pull_request) if record.pull_request else None
        if pull and isinstance(request.place, int):
            with suppressed(NotFound, because="the thread was deleted meanwhile"):
                pulls.reply_in_thread(self.github, pull, request.place, marker, said)
        else:
            where = pull if pull and request.place == "pull" else self.issue
            comments.upsert(self.github, where, marker, said, edit=False)


@dataclass(frozen=True)
class Feedback:
    """A request for the roles, and the posts that it came from."""

    request: ChangeRequest
    keys: list[str]
    """The keys of all the posts that the request takes up."""


def new_feedback(conversation: IssueConversation, heard: list[str]) -> list[Feedback]:
    """Return what writers have asked for in posts whose keys are not among `heard`."""
    readers = (_from_reviews, _from_threads, _from_comments)
    found = (feedback for read in readers for feedback in read(conversation))
    return [each for each in found if set(each.keys).difference(heard)]


def _from_reviews(conversation: IssueConversation) -> Iterator[Feedback]:
    for review in conversation.reviews:
        asks = review in conversation.change_requests and command_in(review.body) != Verb.STOP
        if asks or conversation.is_command(review, Verb.INSTRUCTION):
            yield from _from_post(conversation, review, f"review:{review.id}", "pull")


def _from_comments(conversation: IssueConversation) -> Iterator[Feedback]:
    for comment in conversation.on_pull:
        if conversation.is_command(comment, Verb.INSTRUCTION):
            yield from _from_post(conversation, comment, f"command:{comment.id}", "pull")
    for comment in conversation.on_issue:
        # Under this key the issue's intake takes it up too, if it comes before the pull request.
        if conversation.is_command(comment, Verb.INSTRUCTION):
            yield from _from_post(conversation, comment, f"comment:{comment.id}", "issue")


def _from_threads(conversation: IssueConversation) -> Iterator[Feedback]:
    for thread in conversation.threads:
        if asking := [each for each in thread.comments if _is_request(conversation, thread, each)]:
            keys, last = [f"thread:{each.id}" for each in asking], asking[-1]
            text = _redacted_and_cut(conversation, _thread_text(conversation, thread))
            request = ChangeRequest(
                key=keys[-1], author=last.author, text=text, url=last.url, place=thread.id
            )
            yield Feedback(request, keys)


def _is_request(
    conversation: IssueConversation, thread: ReviewThread, comment: ReviewComment
) -> bool:
    """Tell whether a comment on a line is a request.

    A command always is. Other words are, once their author requests changes.
    """
    if command_in(comment.body):
        return conversation.is_command(comment, Verb.INSTRUCTION)
    backed = any(
        review.id == comment.pull_request_review_id or comment.created_at < review.submitted_at
        for review in conversation.change_requests
        if review.author == comment.author
    )
    return backed and not thread.resolved and conversation.is_by_a_writer(comment)


def _thread_text(conversation: IssueConversation, thread: ReviewThread) -> str:
    def said() -> Iterator[tuple[str, str]]:
        for comment in thread.comments:
            if conversation.is_by_a_writer(comment):
                yield comment.author, visible_text(comment.body)
            elif markers.read(comment.body, REPLY) and people.is_trusted_author(
                conversation.github, conversation.issue.repo, comment.author
            ):
                yield "This team", visible_text(markers.text_below(comment.body))

    first = thread.comments[0]
    hunk = visible_line("\n".join(first.diff_hunk.splitlines()[-_HUNK_LINES:]))
    return prompt("pipeline", "thread", path=first.path, line=first.line, hunk=hunk, said=said())


def _from_post(
    conversation: IssueConversation, post: Post, key: str, place: Literal["issue", "pull"]
) -> Iterator[Feedback]:
    if text := _redacted_and_cut(conversation, visible_text(post.body)):
        request = ChangeRequest(key=key, author=post.author, text=text, url=post.url, place=place)
        yield Feedback(request, [key])


def _redacted_and_cut(conversation: IssueConversation, text: str) -> str:
    return head_and_tail(conversation.github.host.secrets.redact(text), _MAX_TEXT)


def new_ci_failures(conversation: IssueConversation, record: IssueRecord) -> dict[str, int]:
    """Return, by key, the failed workflow runs that no round has taken up.

    There are none while work is unpublished, since they would be of older code.
    """
    pull, host = conversation.pull, conversation.github.host
    if pull is None or not record.is_published:
        return {}
    try:
        runs = actions.failed_runs(conversation.ci, conversation.issue.repo, pull.head_sha)
    except Forbidden:
        host.progress("CI was not read: the token lacks the `actions` permission.")
        return {}
    return {key: run for run in runs if (key := f"ci:{run}") not in record.heard}


def _ci_request(
    github: GitHub, pull: PullRequest, failures: dict[str, int]
) -> ChangeRequest | None:
    """Describe the failed jobs of these workflow runs for the Developer.

    Returns None if no job ran: then the fault is in a workflow, which the roles may not change.
    """
    repo, secrets = pull.ref.repo, github.host.secrets
    jobs = [job for run in failures.values() for job in actions.failed_jobs(github, repo, run)]
    if not jobs:
        return None
    logs = [job.log and failing_part(job.log, secrets, _MAX_LOG) for job in jobs[:_MAX_LOGS]]
    text = prompt(
        "pipeline", "failed_ci", shown=zip(jobs, logs, strict=False), more=len(jobs) - len(logs)
    )
    key, url = min(failures), jobs[0].url
    return ChangeRequest(key=key, author="CI", text=secrets.redact(text), url=url)


def failing_part(log: str, secrets: Secrets, limit: int) -> str:
    """Cut an Actions log down to the `limit` characters that best explain its failure.

    Secrets go first, since one that a cut has halved is no longer recognised.
    """
    text = secrets.redact(printable(_TIMESTAMP.sub("", log)))
    lines = [shorten(line, _LONGEST_LINE) for line in _failed_step(text.strip().split("\n"))]
    kept, room = set[int](), limit - len(_GAP)
    for number in _by_importance(lines, limit):
        cost = len(lines[number]) + len(_GAP) + 2
        if number not in kept and cost <= room:
            kept.add(number)
            room -= cost
    shown = (
        line if number in kept else _GAP
        for number, line in enumerate(lines)
        if number in kept or number - 1 in kept or number == 0
    )
    return "\n".join(shown)


def _failed_step(lines: list[str]) -> list[str]:
    """Drop the set-up before the step that failed, and the clean-up after it."""
    errors = [number for number, line in enumerate(lines) if line.startswith("##[error]")]
    if not errors:
        return lines
    starts = (n for n in range(errors[0], -1, -1) if lines[n].startswith("##[group]Run "))
    return lines[next(starts, 0) : errors[-1] + 1]


def _by_importance(lines: list[str], limit: int) -> list[int]:
    """Rank the lines: the command, the end, those near each sign of failure, and the rest."""
    backwards = list(reversed(range(len(lines))))
    end, size = [], 0
    for number in backwards:
        if (size := size + len(lines[number]) + len(_GAP) + 2) > limit // 3:
            break
        end.append(number)
    signs = (number for number, line in enumerate(lines) if _SIGN_OF_FAILURE.search(line))
    around = (
        near
        for number in signs
        for near in range(max(number - _BEFORE, 0), min(number + _AFTER + 1, len(lines)))
    )
    return [0, *end, *around, *backwards]
