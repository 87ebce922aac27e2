"""What every job is given: a place for its checkpoints, and a way to publish its change."""

from squad_fleet.automation.unattended import CheckpointStore
from squad_fleet.jobs.publishing import GitHubPublisher, LocalPublisher, Publisher
from squad_fleet.services.context import TrustedContext


def checkpoint_store_for(context: TrustedContext, prefix: str) -> CheckpointStore:
    """Open the checkpoints in the refs under `prefix`: on the remote, if there is one."""

    def fetch_history() -> None:
        if context.known_repo:
            context.remote.fetch_history(context.repository.default_branch)

    workspace = context.workspace
    refs = context.remote if context.has_remote else workspace.local_refs
    return CheckpointStore(context.host, workspace.store, refs, prefix, context.head, fetch_history)


def publisher_for(context: TrustedContext) -> Publisher:
    """Build the publisher of draft pull requests, or of local branches without GitHub."""
    if not context.known_repo:
        return LocalPublisher(context.workspace.local_refs)
    return github_publisher(context)


def github_publisher(context: TrustedContext) -> GitHubPublisher:
    """Build the publisher for the context's own repository."""
    repo, store = context.repository, context.workspace.store
    return GitHubPublisher(
        context.github, repo.name, repo.default_branch, context.head, store, context.remote
    )
