"""What routines, triggers and tasks share: the commit that they start on, and the way out."""

from collections.abc import Iterable, Iterator

from squad_fleet.fleet.polling.report import Report
from squad_fleet.jobs.outcome import Outcome
from squad_fleet.jobs.pending_change import Shelf
from squad_fleet.jobs.publishing import Delivery, DraftPullRequest, LocalBranch
from squad_fleet.pipeline.issue.branch import Branches
from squad_fleet.services.context import Session
from squad_fleet.services.rules import default_commit


def head_of(session: Session) -> str:
    """The default branch: GitHub's, which the session then uses too, or else this clone's."""
    if session.known_repo:
        return session.use_default_branch()
    return default_commit(session.checkout) or session.checkout.require_head()


def shelf_for(session: Session, prefix: str) -> Shelf:
    def fetch_history() -> None:
        if session.known_repo:
            session.remote.fetch_history(session.repository.default_branch)

    head, workspace = head_of(session), session.workspace
    refs = session.remote if session.has_remote else workspace.local
    return Shelf(session.host, workspace.store, refs, prefix, head, fetch_history)


def delivery_for(session: Session) -> Delivery:
    if not session.known_repo:
        return LocalBranch(session.workspace.local)
    head, store, remote = head_of(session), session.workspace.store, session.remote
    github, repo = session.github, session.repository
    push_signed = Branches(github, repo.name, store, remote).push_signed
    return DraftPullRequest(
        github, repo.name, repo.default_branch, head, store, remote, push_signed
    )


def as_news(outcomes: Iterable[Outcome], report: Report) -> Iterator[str]:
    for outcome in outcomes:
        if outcome.fault:
            report.failed(outcome.name, outcome.fault)
        else:
            yield str(outcome)
