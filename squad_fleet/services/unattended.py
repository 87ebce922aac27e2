"""What routines, triggers and tasks share: the commit that they start on, and the way out."""

from collections.abc import Iterable, Iterator

from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.jobs.outcome import JobOutcome
from squad_fleet.jobs.pending_change import CheckpointStore
from squad_fleet.jobs.publishing import GitHubPublisher, LocalPublisher, Publisher
from squad_fleet.pipeline.issue.branches import IssueBranches
from squad_fleet.services.context import Context
from squad_fleet.services.governance import default_commit


def head_of(session: Context) -> str:
    """The default branch: GitHub's, which the session then uses too, or else this clone's."""
    if session.known_repo:
        return session.use_default_branch()
    return default_commit(session.checkout) or session.checkout.require_head()


def shelf_for(session: Context, prefix: str) -> CheckpointStore:
    def fetch_history() -> None:
        if session.known_repo:
            session.remote.fetch_history(session.repository.default_branch)

    head, workspace = head_of(session), session.workspace
    refs = session.remote if session.has_remote else workspace.local
    return CheckpointStore(session.host, workspace.store, refs, prefix, head, fetch_history)


def delivery_for(session: Context) -> Publisher:
    if not session.known_repo:
        return LocalPublisher(session.workspace.local)
    head, store, remote = head_of(session), session.workspace.store, session.remote
    github, repo = session.github, session.repository
    push_signed = IssueBranches(github, repo.name, store, remote).push_signed
    return GitHubPublisher(github, repo.name, repo.default_branch, head, store, remote, push_signed)


def as_news(outcomes: Iterable[JobOutcome], report: PollReport) -> Iterator[str]:
    for outcome in outcomes:
        if outcome.fault:
            report.failed(outcome.name, outcome.fault)
        else:
            yield str(outcome)
