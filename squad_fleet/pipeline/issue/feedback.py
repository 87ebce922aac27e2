"""What writers have asked for in reviews and commands, and a run has not taken up."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from squad_fleet.core.templates import prompt
from squad_fleet.core.text import head_and_tail
from squad_fleet.github import markers, people
from squad_fleet.github.commands import Verb, command_in
from squad_fleet.github.models import Post
from squad_fleet.github.reviews import ReviewComment, ReviewThread
from squad_fleet.github.visible import visible_line, visible_text
from squad_fleet.pipeline.issue.conversation import IssueConversation
from squad_fleet.pipeline.issue.replies import REPLY
from squad_fleet.pipeline.run import ChangeRequest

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
