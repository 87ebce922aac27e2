"""Formats and checks a role's work as it hands it in, while the role's context is still there."""

from collections.abc import Callable

from squad_fleet.core.templates import prompt
from squad_fleet.pipeline.role_prompts import TurnGuides
from squad_fleet.pipeline.working_change import WorkingChange
from squad_fleet.sandbox.work_copy import WorkCopy
from squad_fleet.verification.checks.result import new_findings

MAX_RETURNS = 3


class TurnChecks:
    """Holds a result back for what the turn's own edits have caused.

    With `answers_for_all`, that is every finding that the base does not have.
    """

    def __init__(
        self,
        change: WorkingChange,
        copy: WorkCopy,
        may_write: Callable[[str], bool],
        guides: TurnGuides,
        answers_for_all: bool,
    ) -> None:
        self._change, self._copy, self._may_write, self._guides = change, copy, may_write, guides
        progress = change.run.progress
        self._since = progress.base if answers_for_all else progress.tree
        self._seen = set() if progress.interrupted else {progress.tree}
        """The trees that need no look: the turn's first, and those whose findings it was told."""
        self._returns = 0

    def remarks(self) -> str | None:
        """Format the work, and return new findings and the instructions that the role has missed.

        What is left after a few returns, or handed in again unchanged, is for the evidence to show.
        """
        if (handed_in := self._copy.snapshot()) in self._seen:
            return None
        change = self._change
        tree = change.formatted(handed_in, self._may_write)
        change.apply(self._copy, handed_in, tree)
        self._seen.add(tree)
        if self._returns == MAX_RETURNS:
            return None
        findings = new_findings(change.check(tree, self._since))
        edited = change.workspace.store.changes(change.run.progress.tree, tree, renames=False)
        missed = self._guides.news_for(each.path for each in edited)
        if not (findings or missed):
            return None
        self._returns += 1
        facts = {"findings": findings, "missed": missed, "is_reformatted": tree != handed_in}
        return prompt("pipeline", "not_accepted", **facts)
