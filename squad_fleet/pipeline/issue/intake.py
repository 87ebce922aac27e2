"""Decides whether an issue may be worked on, and which of its text the roles get to see."""

from dataclasses import dataclass
from functools import cache
from hashlib import sha256

from squad_fleet.core.errors import BadInput, Refused
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.text import bullets, head_and_tail
from squad_fleet.github import attachments, comments, issues, markers, people, pulls
from squad_fleet.github.client import GitHub
from squad_fleet.github.models import Comment, Issue
from squad_fleet.github.slash_commands import Verb, command_in
from squad_fleet.github.visible_text import visible_line, visible_text
from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.issue.checkpoint import (
    Authorization,
    BranchSync,
    IssueCheckpoint,
    IssueRecord,
)
from squad_fleet.pipeline.roles import PRODUCT_OWNER
from squad_fleet.pipeline.run import EARLIER_REQUESTS, Outcome, PipelineRun, Progress

TRIGGER_LABEL = "squad-ready"
_MAX_COMMENTS = 30
_MAX_COMMENT = 6_000
_EDITED_NOTE = "The issue was edited after it was labelled: only its earlier text was read."


class EditedSinceLabelled(Refused):
    """Nobody has vouched for the issue's present text."""


@dataclass(frozen=True)
class LabelledIssue:
    """The issue as a `labeled` event showed it, which is what its sender vouched for."""

    issue: Issue
    by: str


@dataclass(frozen=True)
class RunCause:
    """What set a run going. With no field set, it can only take up a label or resume."""

    labelled: LabelledIssue | None = None
    authorization: Authorization | None = None
    """For an issue without the label: a person's command, or a trusted delegation."""
    by_hand: bool = False
    """A person typed the command, which also ends a stop."""


@dataclass(frozen=True)
class AuthorizedText:
    """A text that a writer has vouched for."""

    authorization: Authorization
    title: str
    body: str
    source: str
    """The body as it was typed, with its images' addresses."""

    @property
    def digest(self) -> str:
        """A hash that tells whether a later label is on the same text."""
        return sha256(f"{self.title}\n{self.body}".encode(errors="replace")).hexdigest()


def require_workable(issue: Issue, repo: str) -> None:
    """Raise BadInput unless this is an open issue that is still in `repo`."""
    if issue.is_pull_request:
        raise BadInput(f"{issue.ref} is a pull request. Give the number of its issue.")
    if not issue.is_open:
        raise BadInput(f"{issue.ref} is closed. Reopen it if you want it worked on.")
    if issue.ref.repo.casefold() != repo.casefold():
        raise BadInput(f"The issue has moved to {issue.ref}. Run the squad there.")


def newly_authorized_text(
    github: GitHub, issue: Issue, cause: RunCause, record: IssueRecord | None
) -> AuthorizedText | None:
    """Return the text that a writer has vouched for since `record` was saved, if one has.

    Raises Refused if the labeller has no write access, or the issue was edited after the label.
    """
    if not issue.has_label(TRIGGER_LABEL):
        if record or not cause.authorization:
            return None
        return _authorized_text(github, cause.authorization, issue)
    label = issues.last_label_event(github, issue, TRIGGER_LABEL)
    if label and record and record.mandate.label_event == label.id:
        return None
    if label is None or not people.has_authority(github, issue.ref.repo, label.actor):
        raise Refused(
            f"{label.actor if label else 'Someone'} labelled {issue.ref} without write access. "
            f"A maintainer must remove `{TRIGGER_LABEL}` and apply it again."
        )
    authorization = Authorization(
        login=label.actor, how="label", issue=str(issue.ref), at=label.at, label_event=label.id
    )
    if not issues.edited_since(github, issue, label):
        return _authorized_text(github, authorization, issue)
    # A job that waited in the queue may hold the event of someone else's earlier label.
    if cause.labelled is None or cause.labelled.by != label.actor:
        raise EditedSinceLabelled(
            f"{issue.ref} was edited after it was labelled. Read it, and apply the label again."
        )
    return _authorized_text(github, authorization, cause.labelled.issue)


def new_comments(github: GitHub, issue: Issue, record: IssueRecord) -> dict[str, str]:
    """Return, by key, the comments that the roles should read and have not.

    Those of writers count, and those of the reporter that were there for the labeller to see.
    """
    is_writer = cache(lambda login: people.has_authority(github, issue.ref.repo, login))
    # Once there is a pull request, an instruction is a request that gets its own reply.
    clarifies = record.pull_request is None or record.outcome == Outcome.NEEDS_ANSWERS
    verbs = {None, Verb.INSTRUCTION} if clarifies else {None}

    def counts(comment: Comment) -> bool:
        vouched_for = comment.author == issue.author and comment.updated_at < record.mandate.at
        is_remark = not markers.read(comment.body) and command_in(comment.body) in verbs
        return is_remark and (vouched_for or is_writer(comment.author))

    latest = list(filter(counts, comments.list_comments(github, issue.ref)))[-_MAX_COMMENTS:]
    fresh = {key: each for each in latest if (key := f"comment:{each.id}") not in record.heard}
    return {
        key: f"{comment.author}: {head_and_tail(_readable(github, comment.body), _MAX_COMMENT)}"
        for key, comment in fresh.items()
    }


def _authorized_text(github: GitHub, authorization: Authorization, issue: Issue) -> AuthorizedText:
    title = github.host.secrets.redact(visible_line(issue.title))
    return AuthorizedText(authorization, title, _readable(github, issue.body), issue.body)


def _readable(github: GitHub, body: str) -> str:
    return github.host.secrets.redact(visible_text(body))


@dataclass(frozen=True)
class IssueInstructions:
    """Applies what writers have asked for since the last run to an issue's checkpoint."""

    github: GitHub
    issue: Issue
    sync: BranchSync

    def begin(self, text: AuthorizedText) -> IssueCheckpoint:
        """Make the first checkpoint, on the newest commit of the default branch."""
        base, now = self.sync.default_commit, self.github.host.clock.now()
        progress = Progress(base=base, tree=self.sync.store.tree(base), started_at=now)
        record = IssueRecord(
            issue=self.issue.number, mandate=text.authorization, text_digest="", progress=progress
        )
        checkpoint = IssueCheckpoint(record, PipelineRun(record.run_name, Handoff(""), progress))
        self._take_text(checkpoint, text)
        self.take_comments(checkpoint)
        return checkpoint

    def renew(self, checkpoint: IssueCheckpoint, text: AuthorizedText) -> IssueCheckpoint:
        """Follow a new label: resume the work, or start on whatever is new."""
        record, run = checkpoint.record, checkpoint.run
        if self.pull_request_is_closed(checkpoint):
            fresh = self.begin(text)
            fresh.run.progress.usage, fresh.record.round = run.progress.usage, record.round + 1
            fresh.run.name = fresh.record.run_name
            return fresh
        record.mandate, was_over = text.authorization, run.is_over
        if text.digest != record.text_digest:
            self._take_text(checkpoint, text)
        if self.take_comments(checkpoint) and was_over:
            run.return_to(PRODUCT_OWNER)
        elif run.is_over and record.outcome == Outcome.NEEDS_WORK:
            run.send_back(bullets(run.problems))
        if was_over and not run.is_over:
            checkpoint.start_round(self.github.host.clock.now())
        elif was_over and record.is_published:
            run.reset_retries()  # the label asks us to mend what has broken since
        return checkpoint

    def take_comments(self, checkpoint: IssueCheckpoint) -> bool:
        """Add new comments to the handoff as clarifications, and tell whether there were any."""
        news = new_comments(self.github, self.issue, checkpoint.record)
        handoff = checkpoint.run.handoff
        for key, comment in news.items():
            asked = " ".join(handoff.questions_for_a_person)
            reply = f'Q: "{asked}" → A: "{comment}"' if asked else comment
            handoff.clarify("- " + reply.replace("\n", "\n  "))
            checkpoint.record.heard.append(key)
        return bool(news)

    def pull_request_is_closed(self, checkpoint: IssueCheckpoint) -> bool:
        """Tell whether the issue has a pull request that was closed or merged."""
        if (number := checkpoint.record.pull_request) is None:
            return False
        return not pulls.get(self.github, IssueRef(self.issue.ref.repo, number)).is_open

    def _take_text(self, checkpoint: IssueCheckpoint, text: AuthorizedText) -> None:
        record, run = checkpoint.record, checkpoint.run
        asked_before = run.handoff.read(PRODUCT_OWNER, EARLIER_REQUESTS)
        run.handoff = Handoff.new(text.title, text.authorization.at)
        run.handoff.write(PRODUCT_OWNER, "Request", text.body)
        run.handoff.write(PRODUCT_OWNER, EARLIER_REQUESTS, asked_before)
        found = attachments.fetch_attachments(self.github, self.issue.ref)
        if found.body == text.source:
            run.images, record.notes = found.images, found.notes
        else:
            run.images, record.notes = [], [_EDITED_NOTE]
        run.progress.proposals, run.progress.standing = [], None
        run.reset_retries()
        record.text_digest = text.digest
        record.heard = [key for key in record.heard if not key.startswith("comment:")]
