"""Failed CI on the pull request's present commit, as requests for the roles."""

from squad_fleet.core.templates import prompt
from squad_fleet.github import actions
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Forbidden
from squad_fleet.github.models import PullRequest
from squad_fleet.pipeline.issue.checkpoint import IssueRecord
from squad_fleet.pipeline.issue.conversation import IssueConversation
from squad_fleet.pipeline.issue.failed_ci import failing_part
from squad_fleet.pipeline.run import ChangeRequest

CI = "CI"
MAX_CI_ROUNDS = 2
_MOST_LOGS = 4
_MAX_LOG = 6_000


def new_ci_failures(talk: IssueConversation, record: IssueRecord) -> dict[str, int]:
    """The failed workflow runs by key. While work is unpublished, they are of older code."""
    if talk.pull is None or not record.is_published:
        return {}
    try:
        runs = actions.failed_runs(talk.ci, talk.issue.repo, talk.pull.head_sha)
    except Forbidden:
        talk.github.host.progress("CI was not read: the token lacks the `actions` permission.")
        return {}
    return {key: run for run in runs if (key := f"ci:{run}") not in record.heard}


def ci_request(github: GitHub, pull: PullRequest, failures: dict[str, int]) -> ChangeRequest | None:
    """None if no job ran: then the fault is in a workflow, which the roles may not change."""
    repo, secrets = pull.ref.repo, github.host.secrets
    jobs = [job for run in failures.values() for job in actions.failed_jobs(github, repo, run)]
    if not jobs:
        return None
    logs = [job.log and failing_part(job.log, secrets, _MAX_LOG) for job in jobs[:_MOST_LOGS]]
    text = prompt(
        "pipeline", "failed_ci", shown=zip(jobs, logs, strict=False), more=len(jobs) - len(logs)
    )
    return ChangeRequest(key=min(failures), author=CI, text=secrets.redact(text), url=jobs[0].url)
