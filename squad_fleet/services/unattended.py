"""What routines, triggers and tasks share: the commit that they start on, and the way out."""

from collections.abc import Iterable, Iterator

from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.jobs.outcome import JobOutcome
from squad_fleet.jobs.pending_change import CheckpointStore
from squad_fleet.jobs.publishing import GitHubPublisher, LocalPublisher, Publisher
from squad_fleet.services.context import TrustedContext


def shelf_for(context: TrustedContext, prefix: str) -> CheckpointStore:
    def fetch_history() -> None:
        if context.known_repo:
            context.remote.fetch_history(context.repository.default_branch)

    head, workspace = context.head, context.workspace
    refs = context.remote if context.has_remote else workspace.local
    return CheckpointStore(context.host, workspace.store, refs, prefix, head, fetch_history)


def delivery_for(context: TrustedContext) -> Publisher:
    if not context.known_repo:
        return LocalPublisher(context.workspace.local)
    return github_publisher(context)


def github_publisher(context: TrustedContext) -> GitHubPublisher:
    """Build the publisher for the context's own repository."""
    repo, store = context.repository, context.workspace.store
    return GitHubPublisher(
        context.github, repo.name, repo.default_branch, context.head, store, context.remote
    )


def as_news(outcomes: Iterable[JobOutcome], report: PollReport) -> Iterator[str]:
    for outcome in outcomes:
        if outcome.fault:
            report.record_failure(outcome.name, outcome.fault)
        else:
            yield str(outcome)
