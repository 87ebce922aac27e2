"""The one comment that says how an issue stands and what happens next."""

from dataclasses import dataclass, replace

from squad_fleet.core.errors import SquadError
from squad_fleet.core.escape import Markdown, joined, link
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.templates import render
from squad_fleet.git.store import ObjectStore
from squad_fleet.github import comments
from squad_fleet.github.client import GitHub
from squad_fleet.github.markers import Marker
from squad_fleet.jobs.publishing import PullRequestNotOpened
from squad_fleet.pipeline.broken_base import BlindRunStopped
from squad_fleet.pipeline.issue.checkpoint import IssueCheckpoint
from squad_fleet.pipeline.issue.intake import TRIGGER_LABEL
from squad_fleet.pipeline.report import RunReport, format_cost
from squad_fleet.pipeline.roles import SEQUENCE
from squad_fleet.pipeline.run import Outcome

MARKER = Marker("status")
_AGAIN = f"apply `{TRIGGER_LABEL}` again"
_ENDINGS = {
    Outcome.DONE: ("ready for review", "apply the patch above if you want it."),
    Outcome.NEEDS_WORK: ("needs work", f"say in a comment what to do differently, and {_AGAIN}."),
    Outcome.NO_CHANGE: ("nothing to change", f"close this, or say what is missing and {_AGAIN}."),
    Outcome.NEEDS_ANSWERS: (
        "questions first",
        f"answer in a comment. Unless a maintainer answers, one must then {_AGAIN}.",
    ),
    Outcome.WAITING: ("waiting", "the work resumes by itself when that has happened."),
    Outcome.PAUSED: ("paused", f"the work so far is kept. To resume, {_AGAIN}."),
    Outcome.FAILED: ("could not go on", f"the work so far is kept. Put that right and {_AGAIN}."),
}


@dataclass(frozen=True)
class StatusComment:
    """Writes the issue's status comment, and edits it as the run goes on."""

    github: GitHub
    issue: IssueRef
    store: ObjectStore

    def show_progress(self, checkpoint: IssueCheckpoint) -> None:
        """Show whose turn it is. A failure to do so does not stop the run."""
        run = checkpoint.run
        role = next((role for role in SEQUENCE if role.key == run.handoff.status), None)
        step = f"the {role.name} is at work" if role else "we test the final commit and publish it"
        try:
            self._show(checkpoint, "working", f"{step}. Comment `/squad stop` to stop.")
        except SquadError as error:  # not worth the work that is paid for
            self.github.host.progress(f"The status comment was not updated: {error}")

    def show_end(self, checkpoint: IssueCheckpoint, report: RunReport) -> None:
        """Show how the run ended, and what a person should do next."""
        outcome = report.outcome
        headline, next_step = _ENDINGS[outcome]
        if isinstance(report.error, PullRequestNotOpened):
            opening = link("open the pull request yourself", report.error.url)
            next_step = joined([opening, f"or change the setting and {_AGAIN}."], ", ")
        elif isinstance(report.error, BlindRunStopped):
            stop = report.error
            report = replace(report, reason=stop.problem, next_step=stop.advice)
        elif report.pull_request_url and outcome in {Outcome.DONE, Outcome.NEEDS_WORK}:
            draft = link("the draft pull request", report.pull_request_url)
            problems = "; its open problems are at the top" * (outcome == Outcome.NEEDS_WORK)
            next_step = Markdown(f"review {draft}{problems}.")
        self._show(checkpoint, headline, report.next_step or next_step, report)

    def tell_reviewers(self, checkpoint: IssueCheckpoint, report: RunReport) -> None:
        """Say on the pull request that a round has halted.

        Those who asked for changes watch the pull request, not the issue.
        """
        record, requests = checkpoint.record, checkpoint.run.progress.requests
        if report.error and requests and record.pull_request:
            url = self.github.urls.issue_url(self.issue)
            text = render("pipeline", "round_halted", reason=report.reason, url=url)
            pull = IssueRef(self.issue.repo, record.pull_request)
            marker = Marker("halted", requests[-1].key)
            comments.upsert(self.github, pull, marker, self.github.host.secrets.redact(text))

    def show_refusal(self, error: SquadError) -> None:
        """Show why no run was started."""
        self._write(render("pipeline", "refusal", reason=str(error)))

    def _show(
        self, checkpoint: IssueCheckpoint, headline: str, step: str, end: RunReport | None = None
    ) -> None:
        run = checkpoint.run
        ended_without_branch = end and run.is_over and not end.branch
        text = render(
            "pipeline",
            "status",
            headline=headline,
            roles=[f"{'✅' if run.has_finished(role) else '⬜'} {role.name}" for role in SEQUENCE],
            questions=end.questions if end else [],
            reason=end.reason if end else "",
            output=end.error.output if end and isinstance(end.error, BlindRunStopped) else "",
            notes=checkpoint.record.notes,
            withheld=run.progress.split_protected(self.store) if ended_without_branch else None,
            next_step=step,
            cost=format_cost(run.progress.usage),
        )
        self._write(text)

    def _write(self, text: str) -> None:
        comments.upsert(self.github, self.issue, MARKER, self.github.host.secrets.redact(text))
