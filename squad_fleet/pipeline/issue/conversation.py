"""What people have written on an issue and its pull request, and whose word counts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from math import inf

from squad_fleet.core.repos import IssueRef
from squad_fleet.github import comments, issues, markers, people, pulls
from squad_fleet.github.client import GitHub
from squad_fleet.github.models import Comment, Post, PullRequest
from squad_fleet.github.pulls import PullReview, ReviewComment, ReviewThread
from squad_fleet.github.slash_commands import Verb, command_in, first_word_in, plan_guidance_in
from squad_fleet.pipeline.issue.checkpoint import IssueRecord

CHANGES_REQUESTED = "CHANGES_REQUESTED"
# GitHub's times are whole seconds; within one, the later post has the higher id.
_Moment = tuple[datetime, float]
Remark = Comment | PullReview


@dataclass
class IssueConversation:
    """The posts on an issue and its pull request. Each part is read once, when first needed."""

    github: GitHub
    ci: GitHub
    """With a token that may read workflow runs."""
    issue: IssueRef
    record: IssueRecord | None
    _authority: dict[str, bool] = field(default_factory=dict, init=False)

    @cached_property
    def pull(self) -> PullRequest | None:
        """The issue's pull request, while it is open.

        It is the first from our branch, whoever opened it. Any later one is a person's own.
        """
        record, repo = self.record, self.issue.repo
        if record and record.pull_request:  # by its number, since lists lag
            pull = pulls.get(self.github, IssueRef(repo, record.pull_request))
            return pull if pull.is_open else None
        found = (
            pulls.for_branch(self.github, repo, record.branch) if record and record.branch else []
        )
        return found[-1] if found else None

    @cached_property
    def on_issue(self) -> list[Comment]:
        """The comments on the issue."""
        return comments.list_comments(self.github, self.issue)

    @cached_property
    def on_pull(self) -> list[Comment]:
        """The comments on the pull request, outside reviews."""
        return comments.list_comments(self.github, self.pull.ref) if self.pull else []

    @cached_property
    def reviews(self) -> list[PullReview]:
        """The pull request's reviews, without those that were dismissed."""
        found = pulls.list_reviews(self.github, self.pull.ref) if self.pull else []
        return [review for review in found if review.state != "DISMISSED"]

    @cached_property
    def threads(self) -> list[ReviewThread]:
        """The pull request's threads of comments on lines."""
        return pulls.list_threads(self.github, self.pull.ref) if self.pull else []

    @cached_property
    def change_requests(self) -> list[PullReview]:
        """Writers' reviews that ask for changes, unless their author has approved since."""
        pending: list[PullReview] = []
        for review in self.reviews:
            if review.state == "APPROVED":
                pending = [each for each in pending if each.author != review.author]
            elif review.state == CHANGES_REQUESTED and self.is_by_a_writer(review):
                pending.append(review)
        return pending

    def posts(self) -> Iterator[Remark]:
        """Yield every comment and review, wherever it was written."""
        yield from [*self.on_issue, *self.on_pull]
        yield from self.reviews
        yield from (comment for thread in self.threads for comment in thread.comments)

    def verb_of(self, post: Remark) -> Verb | None:
        """Return the verb of the post's `/squad` command, as it was understood at the time."""
        if plan_guidance_in(post.body) is not None and post in self.on_issue:
            return Verb.PLAN
        is_old = self._was_read_once(moment_of(post)[0])
        return first_word_in(post.body) if is_old else command_in(post.body)

    def is_command(self, post: Remark, *verbs: Verb) -> bool:
        """Tell whether the post is a writer's `/squad` command with one of these verbs."""
        return self.verb_of(post) in verbs and self.is_by_a_writer(post)

    def keys_of(self, post: Remark) -> list[str]:
        """Return the keys under which a post is noted as heard. An edit adds a new one."""
        if isinstance(post, PullReview):
            return [f"review:{post.id}"]
        kind = "comment" if post in self.on_issue else "command"
        key = f"{'thread' if isinstance(post, ReviewComment) else kind}:{post.id}"
        is_edited = post.updated_at > post.created_at and not self._was_read_once(post.updated_at)
        return [key, f"{key}@{int(post.updated_at.timestamp())}"] if is_edited else [key]

    def was_heard(self, post: Remark) -> bool:
        """Tell whether a round has taken the post up, in any version."""
        return self.record is not None and self.keys_of(post)[0] in self.record.heard

    def is_unread(self, post: Remark) -> bool:
        """Tell whether no round has read the post as it now stands."""
        return self.record is None or self.keys_of(post)[-1] not in self.record.heard

    def is_by_a_writer(self, post: Post) -> bool:
        """Tell whether someone with write access wrote the post, and not we ourselves."""
        return is_by_a_writer(self.github, self.issue.repo, post, self._authority)

    def _was_read_once(self, moment: datetime) -> bool:
        since = self.record.reads_edits_since if self.record else moment
        return since is None or moment < since


def is_by_a_writer(github: GitHub, repo: str, post: Post, known: dict[str, bool]) -> bool:
    """Tell whether a writer wrote the post. `known` keeps the answers, by login.

    With a person's token we are a writer too, so our own posts are told by their marker.
    """
    if markers.read(post.body):
        return False
    if post.author not in known:
        known[post.author] = people.has_authority(github, repo, post.author)
    return known[post.author]


def stop_in_force(conversation: IssueConversation, record: IssueRecord) -> str | None:
    """Return the reason to give if a writer's last word is `/squad stop`, or taking our label off.

    A stop holds until a writer acts again, whether or not a run was there to see it.
    """
    stops = {
        moment_of(post): f"{post.author} stopped the run."
        for post in conversation.posts()
        if conversation.is_command(post, Verb.STOP)
    }
    if record.holds_label:
        name = record.mandate.label
        label = issues.last_label_event(conversation.github, conversation.issue, name)
        if label and (off := label.removal) and not people.is_bot(off.actor):
            stops[off.at, off.id] = f"`{name}` was taken off, so the run stopped."
    if not stops:
        return None
    resumptions = [
        *(moment_of(post) for post in conversation.posts() if _ends_a_stop(conversation, post)),
        record.mandate.moment,
        *([(record.resumed_by_hand, inf)] if record.resumed_by_hand else []),
    ]
    return stops[max(stops)] if max(stops) > max(resumptions) else None


def _ends_a_stop(conversation: IssueConversation, post: Remark) -> bool:
    if conversation.verb_of(post):
        return conversation.is_command(post, Verb.INSTRUCTION, Verb.APPROVE)
    return (
        isinstance(post, PullReview)
        and post.state == CHANGES_REQUESTED
        and conversation.is_by_a_writer(post)
    )


def moment_of(post: Remark) -> _Moment:
    """Return when a post was made, as a key that sorts posts of all kinds."""
    return post.submitted_at if isinstance(post, PullReview) else post.created_at, post.id
