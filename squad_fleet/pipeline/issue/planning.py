"""A plan on request: the Product Owner's and the Architect's turns, and the comment with both."""

from hashlib import sha256

from squad_fleet.core.escape import Markdown
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.templates import render
from squad_fleet.github import comments
from squad_fleet.github.client import GitHub
from squad_fleet.github.markers import Marker
from squad_fleet.github.run_status import TRIGGER_LABEL
from squad_fleet.pipeline.issue.checkpoint import IssueCheckpoint
from squad_fleet.pipeline.report import RunReport
from squad_fleet.pipeline.roles import ARCHITECT, PRODUCT_OWNER, Role
from squad_fleet.pipeline.run import Outcome, PipelineRun


class PlanReport(RunReport):
    """The report of a run that has posted its plan, and may go no further."""


def begin_planning(run: PipelineRun) -> None:
    """Give the turn to the Product Owner or the Architect, if a short path has passed over one."""
    if not run.has_finished(PRODUCT_OWNER):
        if run.handoff.status != PRODUCT_OWNER.clarify_status:
            run.return_to(PRODUCT_OWNER)
    elif not run.has_finished(ARCHITECT):
        run.return_to(ARCHITECT)


def plan_again(run: PipelineRun, first: Role) -> None:
    """Have the plan revised from this role on, with the delegations that it only proposed."""
    run.progress.proposals = []
    run.return_to(first)


def post_plan(github: GitHub, issue: IssueRef, checkpoint: IssueCheckpoint) -> PlanReport:
    """Post the plan, once. A revised one gets a new comment, since an edit tells nobody."""
    run = checkpoint.run
    text = github.host.secrets.redact(plan_text(run))
    marker = Marker("plan", sha256(text.encode()).hexdigest()[:12])
    url = checkpoint.record.plan_url = comments.upsert(github, issue, marker, text, edit=False).url
    return PlanReport(
        Outcome.PAUSED,
        f"The plan is at {url}",
        usage=run.progress.usage,
        next_step=(
            f"to build it, apply `{TRIGGER_LABEL}` or run `squad run --issue {issue.number}`. "
            "Writers' comments until then are followed too. To see it revised first, comment "
            "`/squad plan` with what to change."
        ),
    )


def plan_text(run: PipelineRun) -> Markdown:
    """Render the criteria, the approach and the proposed delegations, with the rest folded."""
    items = run.handoff.items
    details = {
        "Files": items(ARCHITECT, "Files to Change"),
        "Steps": items(ARCHITECT, "Implementation Steps"),
        "Trade-offs": items(ARCHITECT, "Trade-offs"),
        "Edge cases": items(PRODUCT_OWNER, "Edge Cases"),
        "Out of scope": items(PRODUCT_OWNER, "Out of Scope"),
    }
    return render(
        "pipeline",
        "plan",
        criteria=run.criteria,
        approach=run.handoff.read(ARCHITECT, "Approach"),
        proposals=run.progress.proposals,
        details={title: entries for title, entries in details.items() if entries},
        label=TRIGGER_LABEL,
    )
