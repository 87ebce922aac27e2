"""What a job is given: a place for its checkpoints, a way to publish, and its squad's tools."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from squad_fleet.agent.tools import Tool
from squad_fleet.automation.unattended import CheckpointStore
from squad_fleet.core.gate import Gate
from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.git.sign_off import signer
from squad_fleet.github import actions
from squad_fleet.governance.definitions.model import Squad
from squad_fleet.jobs.lease import RunProbe
from squad_fleet.jobs.outcome import JobOutcome
from squad_fleet.jobs.publishing import GitHubPublisher, LocalPublisher, Publisher
from squad_fleet.services.context import Context, TrustedContext


def checkpoint_store_for(context: TrustedContext, prefix: str) -> CheckpointStore:
    """Open the checkpoints in the refs under `prefix`: on the remote, if there is one."""

    def fetch_history() -> None:
        if context.known_repo:
            context.remote.fetch_history(context.repository.default_branch)

    workspace = context.workspace
    refs = context.remote if context.has_remote else workspace.local_refs
    return CheckpointStore(
        context.host, workspace.store, refs, prefix, context.head, fetch_history, run_probe(context)
    )


def run_probe(context: Context) -> RunProbe | None:
    """Build what asks GitHub whether the Actions run that holds a lease has ended."""
    if not context.known_repo:
        return None
    return partial(actions.has_ended, context.workflow_github, context.repo)


def publisher_for(context: TrustedContext) -> Publisher:
    """Build the publisher of draft pull requests, or of local branches without GitHub."""
    if not context.known_repo:
        return LocalPublisher(context.workspace.local_refs, signer(context.config.sign_off))
    return github_publisher(context)


def github_publisher(context: TrustedContext) -> GitHubPublisher:
    """Build the publisher for the context's own repository."""
    repo, store = context.repository, context.workspace.store
    return GitHubPublisher(
        context.github,
        repo.name,
        repo.default_branch,
        context.head,
        store,
        context.remote,
        signer(context.config.sign_off),
    )


@contextmanager
def mcp_tools(context: Context, squad: Squad, gate: Gate) -> Iterator[list[Tool]]:
    """Start the MCP servers that the squad names and yield their tools, whose calls pass `gate`."""
    from squad_fleet.agent import mcp

    servers = {name.casefold(): server for name, server in context.config.mcp.items()}
    tools: list[Tool] = []
    with ExitStack() as stack:
        for name in dict.fromkeys(name.casefold() for name in squad.context.mcp):
            if name in servers:
                connection = mcp.connect(name, servers[name], context.workspace, context.host)
                tools += stack.enter_context(connection).tools(gate)
            else:
                context.host.progress(
                    f"Squad {squad.name} works without {name}: the config has no [mcp.{name}]."
                )
        yield tools


def outcome_lines(outcomes: Iterable[JobOutcome], report: PollReport) -> Iterator[str]:
    """Yield a line for each job's outcome, and put each fault among the report's problems."""
    for outcome in outcomes:
        if outcome.fault:
            report.record_failure(outcome.name, outcome.fault)
        else:
            yield str(outcome)
