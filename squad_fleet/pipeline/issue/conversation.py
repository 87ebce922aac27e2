"""What people have written on an issue and its pull request, and whose word counts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from math import inf

from squad_fleet.core.repos import IssueRef
from squad_fleet.github import comments, markers, people, pulls, reviews
from squad_fleet.github.client import GitHub
from squad_fleet.github.models import Comment, Post, PullRequest
from squad_fleet.github.reviews import PullReview, ReviewThread
from squad_fleet.github.slash_commands import Verb, command_in
from squad_fleet.pipeline.issue.checkpoint import IssueRecord

CHANGES_REQUESTED = "CHANGES_REQUESTED"


@dataclass
class IssueConversation:
    """Each part is read once, when it is first needed."""

    github: GitHub
    ci: GitHub
    """With a token that may read workflow runs."""
    issue: IssueRef
    branch: str | None
    _authority: dict[str, bool] = field(default_factory=dict, init=False)

    @cached_property
    def pull(self) -> PullRequest | None:
        """Found by its branch, since a person may have opened it for us."""
        found = pulls.for_branch(self.github, self.issue.repo, self.branch) if self.branch else []
        return found[0] if found else None

    @cached_property
    def on_issue(self) -> list[Comment]:
        return comments.list_comments(self.github, self.issue)

    @cached_property
    def on_pull(self) -> list[Comment]:
        return comments.list_comments(self.github, self.pull.ref) if self.pull else []

    @cached_property
    def reviews(self) -> list[PullReview]:
        found = reviews.list_reviews(self.github, self.pull.ref) if self.pull else []
        return [review for review in found if review.state != "DISMISSED"]

    @cached_property
    def threads(self) -> list[ReviewThread]:
        return reviews.list_threads(self.github, self.pull.ref) if self.pull else []

    @cached_property
    def change_requests(self) -> list[PullReview]:
        """Writers' reviews that ask for changes, unless their author has approved since."""
        standing: list[PullReview] = []
        for review in self.reviews:
            if review.state == "APPROVED":
                standing = [each for each in standing if each.author != review.author]
            elif review.state == CHANGES_REQUESTED and self.is_a_writers(review):
                standing.append(review)
        return standing

    def posts(self) -> Iterator[Comment | PullReview]:
        yield from [*self.on_issue, *self.on_pull]
        yield from self.reviews
        yield from (comment for thread in self.threads for comment in thread.comments)

    def gives(self, post: Post, *commands: Verb) -> bool:
        """Whether it is a writer's command of one of these kinds."""
        return command_in(post.body) in commands and self.is_a_writers(post)

    def is_a_writers(self, post: Post) -> bool:
        """With a person's token we are a writer too, so our own posts are told by their marker."""
        if markers.read(post.body):
            return False
        if post.author not in self._authority:
            repo = self.issue.repo
            self._authority[post.author] = people.has_authority(self.github, repo, post.author)
        return self._authority[post.author]


# SEAM: A `/squad stop` holds until a writer acts again, whether or not a run was there to hear
# SEAM: it.
# GitHub's times are whole seconds; within one, the later post has the higher id.
_Moment = tuple[datetime, float]


def stop_in_force(talk: IssueConversation, record: IssueRecord) -> str | None:
    """The reason to give, if the last word of a writer is "stop"."""
    stops = [post for post in talk.posts() if talk.gives(post, Verb.STOP)]
    if not stops:
        return None
    stop = max(stops, key=_moment)
    acts = [
        *(_moment(post) for post in talk.posts() if _goes_ahead(talk, post)),
        (record.mandate.at, record.mandate.label_event or inf),
        *([(record.resumed_by_hand, inf)] if record.resumed_by_hand else []),
    ]
    return f"{stop.author} stopped the run." if _moment(stop) > max(acts) else None


def _goes_ahead(talk: IssueConversation, post: Comment | PullReview) -> bool:
    if command_in(post.body):
        return talk.gives(post, Verb.INSTRUCTION, Verb.APPROVE)
    return (
        isinstance(post, PullReview) and post.state == CHANGES_REQUESTED and talk.is_a_writers(post)
    )


def _moment(post: Comment | PullReview) -> _Moment:
    return post.submitted_at if isinstance(post, PullReview) else post.created_at, post.id
