"""What people are told about a run: how it ended, and its problems, evidence and cost."""

from dataclasses import dataclass, field
from typing import Self

from squad_fleet.agent.usage import Usage
from squad_fleet.core.errors import SquadError, Unfinished
from squad_fleet.core.escape import Markdown, code, joined, table
from squad_fleet.core.gate import AwaitingApproval
from squad_fleet.core.markdown import words
from squad_fleet.core.templates import render
from squad_fleet.core.text import dollars
from squad_fleet.git.protected import ProtectedSplit
from squad_fleet.git.store import ObjectStore
from squad_fleet.pipeline import questions
from squad_fleet.pipeline.roles import REVIEWER
from squad_fleet.pipeline.run import Outcome, PipelineRun


@dataclass
class RunReport:
    """How a run ended: one result for the terminal, the Action and the status comment."""

    outcome: Outcome
    reason: str = ""
    error: SquadError | None = None
    branch: str | None = None
    commit: str | None = None
    pull_request_url: str | None = None
    questions: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    """What the task has used in all of its runs."""
    next_step: str = ""
    """Advice for the status comment, where the outcome alone does not tell."""

    @classmethod
    def of(cls, run: PipelineRun, outcome: Outcome) -> Self:
        """Report a run that reached this outcome by itself."""
        work = run.progress.implementation
        asked = questions.for_a_person(run.handoff) if outcome == Outcome.NEEDS_ANSWERS else []
        return cls(
            outcome,
            reason=work.summary if work and outcome == Outcome.NO_CHANGE else "",
            questions=asked,
            usage=run.progress.usage,
        )

    @classmethod
    def stopped_by(cls, error: SquadError, run: PipelineRun) -> Self:
        """Report a run that an error cut short, as waiting, paused or failed."""
        outcome = Outcome.PAUSED if isinstance(error, Unfinished) else Outcome.FAILED
        outcome = Outcome.WAITING if isinstance(error, AwaitingApproval) else outcome
        return cls(outcome, str(error), error, usage=run.progress.usage)

    @property
    def exit_status(self) -> int:
        """The command's exit status: the error's, or else the outcome's."""
        return self.error.exit_status if self.error else self.outcome.exit_status

    def as_json(self) -> dict[str, object]:
        """Return the keys of `--json`, which are the fields and the cost."""
        left_out = {"error", "usage", "next_step"}
        return {name: value for name, value in vars(self).items() if name not in left_out} | {
            "cost_usd": round(self.usage.dollars, 4),
            "cost_by_role": {r: round(u.dollars, 4) for r, u in self.usage.by_role().items()},
        }


@dataclass(frozen=True)
class Summary:
    """What the maintainer reads about finished work, in the pull request or the terminal."""

    run: PipelineRun
    store: ObjectStore

    @property
    def problems(self) -> list[str]:
        """What our own test run found, then the issues of a review that did not pass."""
        evidence = self.run.progress.evidence
        rejected = words(self.run.verdict).startswith("needs work")
        issues = self.run.handoff.items(REVIEWER, "Issues Found") if rejected else []
        return [*(evidence.problems if evidence else []), *issues]

    @property
    def withheld(self) -> ProtectedSplit:
        """The changes to protected files, which are shown as a patch and not committed."""
        return self.run.progress.split_protected(self.store)

    def rows(self, commit: str) -> list[tuple[str, str]]:
        """List the commit, the evidence, the verdict and the cost as labelled rows."""
        progress = self.run.progress
        return [
            ("Commit", code(commit[:12])),
            *(progress.evidence.rows() if progress.evidence else []),
            ("Verdict", self.run.verdict or "not reviewed"),
            ("Cost", _cost_by_role(progress.usage)),
        ]

    def text(self, commit: str) -> Markdown:
        """Render the summary for the body of a pull request."""
        progress = self.run.progress
        return render(
            "pipeline",
            "summary",
            problems=self.problems,
            evidence=table(["Evidence", "From our own run"], self.rows(commit)),
            description=progress.implementation.summary if progress.implementation else "",
            packages=progress.packages,
            left_out=progress.left_out,
            withheld=self.withheld,
        )


def format_cost(usage: Usage) -> str:
    """Write the dollars, and any tokens whose price is unknown."""
    unpriced = f" and {usage.unpriced_tokens:,} tokens of unknown price"
    return dollars(usage.dollars) + (unpriced if usage.unpriced_tokens else "")


def _cost_by_role(usage: Usage) -> Markdown:
    shares = ", ".join(f"{role} {format_cost(share)}" for role, share in usage.by_role().items())
    return joined([format_cost(usage), *([f"({shares})"] if shares else [])])
