"""What we tell the maintainer about finished work: its problems, its evidence and its cost."""

from dataclasses import dataclass

from squad_fleet.agent.usage import Usage
from squad_fleet.core.escape import Markdown, code, joined, table
from squad_fleet.core.markdown import words
from squad_fleet.core.templates import render
from squad_fleet.core.text import dollars
from squad_fleet.git import protected
from squad_fleet.git.protected import ProtectedSplit
from squad_fleet.git.store import ObjectStore
from squad_fleet.pipeline.roles import REVIEWER
from squad_fleet.pipeline.run import PipelineRun


@dataclass(frozen=True)
class Summary:
    run: PipelineRun
    store: ObjectStore

    @property
    def problems(self) -> list[str]:
        evidence = self.run.progress.evidence
        rejected = words(self.run.verdict).startswith("needs work")
        issues = self.run.handoff.items(REVIEWER, "Issues Found") if rejected else []
        return [*(evidence.problems if evidence else []), *issues]

    @property
    def withheld(self) -> ProtectedSplit:
        progress = self.run.progress
        return protected.split_protected(
            self.store, progress.pushed or progress.base, progress.tree
        )

    def rows(self, commit: str) -> list[tuple[str, str]]:
        progress = self.run.progress
        return [
            ("Commit", code(commit[:12])),
            *(progress.evidence.rows() if progress.evidence else []),
            ("Verdict", self.run.verdict or "not reviewed"),
            ("Cost", cost_by_role(progress.usage)),
        ]

    def text(self, commit: str) -> Markdown:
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
    unpriced = f" and {usage.unpriced_tokens:,} tokens of unknown price"
    return dollars(usage.dollars) + (unpriced if usage.unpriced_tokens else "")


def cost_by_role(usage: Usage) -> Markdown:
    shares = ", ".join(f"{role} {format_cost(share)}" for role, share in usage.by_role().items())
    return joined([format_cost(usage), *([f"({shares})"] if shares else [])])
