"""Saves a local task after each role, so that a person or ContextKit can go on from there."""

from dataclasses import dataclass

from squad_fleet.git import protected
from squad_fleet.git.store import ObjectStore
from squad_fleet.pipeline.local.folder import repo_path
from squad_fleet.pipeline.local.task import PROTECTED_PATCH, WORK_PATCH, LocalTask
from squad_fleet.pipeline.local.uncommitted import UncommittedChanges
from squad_fleet.pipeline.run import PipelineRun


@dataclass(frozen=True)
class LocalCheckpointer:
    task: LocalTask
    store: ObjectStore
    uncommitted: UncommittedChanges

    def save(self, run: PipelineRun) -> None:
        task, store, progress = self.task, self.store, run.progress
        task.record.patch = store.patch(progress.base, progress.tree)
        split = protected.split_protected(store, progress.pushed or progress.base, progress.tree)
        in_checkout = self.uncommitted.laid_over(progress.base, task.record.taken)
        lacking = b"" if task.record.outcome else store.patch(in_checkout, split.tree)
        withheld = store.patch(split.tree, progress.tree) if split.paths else b""
        task.folder.write_bytes(task.beside(WORK_PATCH), lacking)
        task.folder.write_bytes(task.beside(PROTECTED_PATCH), withheld)
        task.write(code=self._where_the_code_is(bool(lacking)))

    def before_call(self) -> None:
        """Only a signal stops a local run."""

    def _where_the_code_is(self, has_patch: bool) -> str:
        record, base = self.task.record, self.task.run.progress.base
        if record.outcome and record.landed:
            return f"committed on the branch {record.landed.branch}"
        has_base = self.store.is_ancestor(base, self.uncommitted.head)
        steps = [] if has_base else [f"`git merge {base[:12]}`"]
        steps += [f"`git apply {repo_path(self.task.beside(WORK_PATCH))}`"] if has_patch else []
        if not steps:
            return "all that there is so far is in the working tree"
        return f"not in the working tree. To go on in another tool, first run {' and '.join(steps)}"
