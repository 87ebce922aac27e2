"""The Action's input `verify`: the evidence for anybody's pull request, with no secret.

Nothing but the commit under test comes from the pull request, and nothing is written to GitHub.
"""

from squad_fleet.action.activity import EventResult
from squad_fleet.action.payloads import PullRequestPayload, WorkflowEvent
from squad_fleet.core.errors import BadInput, SquadError, Unfinished
from squad_fleet.core.log import suppressed
from squad_fleet.git.refs import Remote
from squad_fleet.github.client import GitHub
from squad_fleet.languages.project import Project
from squad_fleet.pipeline.run import Outcome
from squad_fleet.sandbox.services import missing_packages
from squad_fleet.sandbox.workspace import Workspace
from squad_fleet.services.config import load_config
from squad_fleet.services.context import Context
from squad_fleet.services.verify import open_plain_workspace, verify_head
from squad_fleet.verification.project.sources import wanted_services
from squad_fleet.verification.report.model import VerifyReport
from squad_fleet.verification.report.text import as_markdown, as_text, headline


def verify_pull_request(context: Context) -> EventResult:
    """Test the pull request against its base. Anything but a pass makes the job red."""
    try:
        pull = _pull_request(context)
        with open_plain_workspace(context) as workspace:
            base = _fetch_base(context, workspace, pull)
            config = load_config(workspace.store.files(base), {})
            default = base if pull.base_branch == pull.default_branch else None
            report = verify_head(workspace, config, base, default)
    except SquadError as error:
        return EventResult(Outcome.FAILED, error=error)
    context.host.progress(as_text(report))
    return result_of(report)


def result_of(report: VerifyReport) -> EventResult:
    """Turn a report into a step's outputs and summary."""
    result = EventResult(Outcome.DONE, details=as_markdown(report))
    if report.error:
        result.outcome, result.error = Outcome.FAILED, SquadError(report.error)
    elif report.exit_status:
        result.outcome, result.error = Outcome.NEEDS_WORK, Unfinished(headline(report))
    return result


def installs_for_verifying(context: Context) -> list[str]:
    """List what the job must install: the sandbox, and the servers that the base asks for."""
    host = context.host
    with (
        suppressed(SquadError, because="the run itself will report it"),
        open_plain_workspace(context) as workspace,
    ):
        files = workspace.store.files(_fetch_base(context, workspace, _pull_request(context)))
        services = wanted_services(load_config(files, {}), Project(files, context.root, host.env))
        return ["sandbox", *(f"apt:{name}" for name in missing_packages(services, host))]
    return ["sandbox"]


def _pull_request(context: Context) -> PullRequestPayload:
    event = WorkflowEvent.in_environment(context.host.env)
    # Other events, such as pull_request_target, give a job the repository's secrets and caches.
    if event.name != "pull_request":
        raise BadInput(f"`verify` is for the event pull_request, not {event.name}. Change `on`.")
    return event.read(PullRequestPayload)


def _fetch_base(context: Context, workspace: Workspace, pull: PullRequestPayload) -> str:
    """Find the commit to compare with, and fetch it if the checkout is too shallow to have it."""
    store, head = workspace.store, context.checkout.require_head()
    parents = store.parents(head)
    is_merge = pull.head_commit in parents[1:]
    if is_merge and store.has(parents[0]):
        return parents[0]
    if not (is_merge or head == pull.head_commit):
        raise BadInput("The checkout is not this pull request. Take `ref` out of its step.")
    with GitHub(context.host, repo := context.repo) as github:
        url = github.urls.clone_url(repo)
        remote = Remote(store, url, context.host, lambda: github.token(repo))
        if is_merge and remote.fetch(pull.base_branch, tip_only=True) == parents[0]:
            return parents[0]
        tip = remote.fetch_history(pull.base_branch)
        if not is_merge:
            remote.fetch_history(f"refs/pull/{pull.number}/head")
    base = parents[0] if is_merge else tip and store.merge_base(tip, head)
    if not (base and store.has(base)):
        raise BadInput(f"The pull request's base is not on {pull.base_branch}. Update its branch.")
    return base
