"""What we say back: one answer for each request, in the place where it was made."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from squad_fleet.core.errors import Unfinished
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.templates import prompt, render
from squad_fleet.core.text import bullets, head_and_tail, shorten
from squad_fleet.github import comments, markers, people, reviews
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import NotFound
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import Post
from squad_fleet.github.reviews import ReviewComment, ReviewThread
from squad_fleet.github.slash_commands import Verb, command_in
from squad_fleet.github.visible_text import visible_line, visible_text
from squad_fleet.pipeline.issue import failed_ci
from squad_fleet.pipeline.issue.branches import BranchSync
from squad_fleet.pipeline.issue.checkpoint import IssueCheckpoint, IssueRecord
from squad_fleet.pipeline.issue.conversation import IssueConversation, stop_in_force
from squad_fleet.pipeline.report import RunReport
from squad_fleet.pipeline.roles import DEVELOPER, PRODUCT_OWNER
from squad_fleet.pipeline.run import EARLIER_REQUESTS, ChangeRequest

REPLY = "reply"


@dataclass(frozen=True)
class Replies:
    github: GitHub
    issue: IssueRef
    pull: IssueRef | None

    def answer(
        self, request: ChangeRequest, text: str, report: RunReport, commit: str | None
    ) -> None:
        body = render(
            "pipeline", "reply", request=request, text=text, outcome=report.outcome, commit=commit
        )
        marker, said = Marker(REPLY, request.key), self.github.host.secrets.redact(body)
        if self.pull and isinstance(request.place, int):
            with suppress(NotFound):  # the thread was deleted meanwhile
                reviews.reply(self.github, self.pull, request.place, marker, said)
        else:
            where = self.pull if self.pull and request.place == "pull" else self.issue
            comments.upsert(self.github, where, marker, said, edit=False)

    def give_up_on_ci(self, rounds: int) -> None:
        text = render("pipeline", "ci_given_up", rounds=rounds)
        comments.upsert(self.github, self.pull or self.issue, Marker("ci"), text, edit=False)


# SEAM: What writers have asked for in reviews and commands, and a run has not taken up.
_MAX_TEXT = 8_000
_HUNK_LINES = 12


@dataclass(frozen=True)
class Feedback:
    request: ChangeRequest
    keys: list[str]
    """Of every post that it takes up."""


def new_feedback(talk: IssueConversation, heard: list[str]) -> list[Feedback]:
    found = [*_from_reviews(talk), *_from_threads(talk), *_from_comments(talk)]
    return [each for each in found if set(each.keys).difference(heard)]


def _from_reviews(talk: IssueConversation) -> Iterator[Feedback]:
    for review in talk.reviews:
        asks = review in talk.change_requests and command_in(review.body) != Verb.STOP
        if asks or talk.gives(review, Verb.INSTRUCTION):
            yield from _plain(talk, review, f"review:{review.id}", "pull")


def _from_comments(talk: IssueConversation) -> Iterator[Feedback]:
    for comment in talk.on_pull:
        if talk.gives(comment, Verb.INSTRUCTION):
            yield from _plain(talk, comment, f"command:{comment.id}", "pull")
    for comment in talk.on_issue:
        # Under this key the issue's intake hears it too, if it comes before the pull request.
        if talk.gives(comment, Verb.INSTRUCTION):
            yield from _plain(talk, comment, f"comment:{comment.id}", "issue")


def _from_threads(talk: IssueConversation) -> Iterator[Feedback]:
    for thread in talk.threads:
        if asking := [each for each in thread.comments if _asks(talk, thread, each)]:
            keys, last = [f"thread:{each.id}" for each in asking], asking[-1]
            text = _bounded(talk, _thread_text(talk, thread))
            request = ChangeRequest(
                key=keys[-1], author=last.author, text=text, url=last.url, place=thread.id
            )
            yield Feedback(request, keys)


def _asks(talk: IssueConversation, thread: ReviewThread, comment: ReviewComment) -> bool:
    """A command always does. Other words do once their author requests changes."""
    if command_in(comment.body):
        return talk.gives(comment, Verb.INSTRUCTION)
    backed = any(
        review.id == comment.pull_request_review_id or comment.created_at < review.submitted_at
        for review in talk.change_requests
        if review.author == comment.author
    )
    return backed and not thread.resolved and talk.is_a_writers(comment)


def _thread_text(talk: IssueConversation, thread: ReviewThread) -> str:
    def said() -> Iterator[tuple[str, str]]:
        for comment in thread.comments:
            if talk.is_a_writers(comment):
                yield comment.author, visible_text(comment.body)
            elif markers.read(comment.body, REPLY) and people.is_trusted_author(
                talk.github, talk.issue.repo, comment.author
            ):
                yield "This team", visible_text(markers.text_below(comment.body))

    first = thread.comments[0]
    hunk = visible_line("\n".join(first.diff_hunk.splitlines()[-_HUNK_LINES:]))
    return prompt("pipeline", "thread", path=first.path, line=first.line, hunk=hunk, said=said())


def _plain(
    talk: IssueConversation, post: Post, key: str, place: Literal["issue", "pull"]
) -> Iterator[Feedback]:
    if text := _bounded(talk, visible_text(post.body)):
        request = ChangeRequest(key=key, author=post.author, text=text, url=post.url, place=place)
        yield Feedback(request, [key])


def _bounded(talk: IssueConversation, text: str) -> str:
    return head_and_tail(talk.github.host.secrets.redact(text), _MAX_TEXT)


# SEAM: The pull request's people and its CI, as a correspondent of the issue's run.
_MOST_IN_A_ROUND = 25
_MAX_REMEMBERED = 1_000


@dataclass(frozen=True)
class ReviewTracker:
    github: GitHub
    ci: GitHub
    issue: IssueRef
    footing: BranchSync

    def listen(self, checkpoint: IssueCheckpoint) -> None:
        """Raises Unfinished if a writer has stopped the work."""
        record = checkpoint.record
        talk = IssueConversation(self.github, self.ci, self.issue, record.branch)
        if talk.pull:
            record.pull_request = talk.pull.number
        if reason := stop_in_force(talk, record):
            raise Unfinished(reason)
        feedback = new_feedback(talk, record.heard)[:_MOST_IN_A_ROUND]
        requests = [*(each.request for each in feedback), *self._hear_ci(talk, record)]
        if requests:
            record.heard += [key for each in feedback for key in each.keys]
            self._take_up(checkpoint, requests)

    def respond(self, checkpoint: IssueCheckpoint, report: RunReport) -> None:
        run, progress = checkpoint.run, checkpoint.run.progress
        if not (report.outcome.is_final and progress.implementation):
            return
        answers = {reply.request: reply.text for reply in progress.implementation.replies}
        replies, summary = self._replies(checkpoint.record), progress.implementation.summary
        for number, request in enumerate(progress.requests, 1):
            replies.answer(request, answers.get(number, summary), report, checkpoint.record.head)
        for request in progress.requests:
            said = f"{request.author}: {shorten(request.text, _MAX_REMEMBERED)}"
            run.handoff.append(PRODUCT_OWNER, EARLIER_REQUESTS, bullets([said]))
        progress.requests = []

    def _hear_ci(self, talk: IssueConversation, record: IssueRecord) -> list[ChangeRequest]:
        if not (talk.pull and (failures := failed_ci.new_ci_failures(talk, record))):
            return []
        request = None
        if record.ci_rounds >= failed_ci.MAX_CI_ROUNDS:
            self._replies(record).give_up_on_ci(record.ci_rounds)
        elif request := failed_ci.ci_request(self.ci, talk.pull, failures):
            record.ci_rounds += 1
        record.heard += failures
        return [request] if request else []

    def _take_up(self, checkpoint: IssueCheckpoint, requests: list[ChangeRequest]) -> None:
        """Requests that an unfinished round has not answered stay, and these join them."""
        run, was_published = checkpoint.run, checkpoint.record.is_published
        checkpoint.start_round(self.github.host.clock.now())
        run.progress.requests += requests
        if was_published and run.is_over:
            run.reopen()
        elif run.has_finished(DEVELOPER):
            run.return_to(DEVELOPER)
        if checkpoint.record.head and self.footing.conflicts_with_default(checkpoint):
            self.footing.merge_default(checkpoint)

    def _replies(self, record: IssueRecord) -> Replies:
        pull = IssueRef(self.issue.repo, record.pull_request) if record.pull_request else None
        return Replies(self.github, self.issue, pull)
