"""Starts an issue's own job, from another event or from the poll."""

from squad_fleet.core.errors import BadInput
from squad_fleet.github import actions
from squad_fleet.github.errors import NotFound
from squad_fleet.pipeline.issue.intake import Start
from squad_fleet.wiring.issue import work_on_issue
from squad_fleet.wiring.session import Session

ISSUE_WORKFLOW = "squad.yml"


def wake(session: Session, issue: int) -> str:
    """Gives a line for the log. The run finds its news by itself, so twice does no harm."""
    if session.works_here:
        report = work_on_issue(session, issue, Start())
        ending = report.pull_request_url or report.reason
        return f"#{issue}: {report.outcome.replace('_', ' ')}. {ending}".strip()
    if not session.host.env.get("GITHUB_ACTIONS"):
        return f"#{issue} can go on: run `squad run --issue {issue}`, or poll with --work."
    dispatch(session, {"issue": str(issue)})
    return f"Started the job for #{issue}."


def dispatch(session: Session, inputs: dict[str, str]) -> None:
    branch = session.repository.default_branch
    try:
        actions.dispatch_workflow(session.github, session.repo, ISSUE_WORKFLOW, branch, inputs)
    except NotFound as error:
        raise BadInput(
            f"{branch} has no .github/workflows/{ISSUE_WORKFLOW}. Run `squad init` and commit it."
        ) from error
