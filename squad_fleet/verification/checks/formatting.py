"""The project's formatters, applied to the files of a change and to no others."""

from dataclasses import dataclass, field

from squad_fleet.git.store import FileChange
from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.verification.results import CommandRun
from squad_fleet.verification.runner import CheckRunner


@dataclass
class ChangeFormatter:
    """Runs each formatter on the paths that the project gives it, and keeps only part of its work.

    That way its own lists of what to leave out hold, which many ignore for a file that is named.
    """

    runner: CheckRunner
    formatters: list[ProjectCommand]
    _runs: dict[tuple[int, str], tuple[CommandRun, str]] = field(default_factory=dict)
    _results: dict[tuple[str, str], str] = field(default_factory=dict)

    def formatted(self, tree: str, since: str) -> str:
        """Format the files that differ from `since`, but for those that were unformatted there."""
        if (tree, since) not in self._results:
            changes, result = self.runner.workspace.store.changes(since, tree), tree
            changes = [each for each in changes if each.new and each.new != each.old]
            for number in range(len(self.formatters) if changes else 0):
                result = self._applied(number, result, since, changes)
            self._results[tree, since] = self._results[result, since] = result
        return self._results[tree, since]

    def _applied(self, number: int, tree: str, since: str, changes: list[FileChange]) -> str:
        store, (run, after) = self.runner.workspace.store, self._run(number, tree)
        edits = {each.path: each for each in store.changes(tree, after, renames=False)}
        kept = [each for each in changes if each.path in edits]
        if not kept or run.status is None or run.not_started:
            return tree
        if run.status or any(each.old for each in kept):
            on_base, base_after = self._run(number, since)
            # A file that it cannot read fails it on the base too, and says nothing of the others.
            if on_base.status is None or run.status not in (0, on_base.status):
                return tree
            unformatted = {each.path for each in store.changes(since, base_after, renames=False)}
            kept = [each for each in kept if not (each.old and each.old_path in unformatted)]
        written = (edits[each.path] for each in kept)
        whole = [
            each.path
            for each in written
            if each.new and not each.mode_changed and (not run.status or store.blob(each.new.id))
        ]
        return store.restore(tree, after, whole)

    def _run(self, number: int, tree: str) -> tuple[CommandRun, str]:
        if (number, tree) not in self._runs:
            self._runs[number, tree] = self.runner.rewrite(tree, self.formatters[number])
        return self._runs[number, tree]
