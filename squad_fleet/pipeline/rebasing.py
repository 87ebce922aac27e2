"""Moves a run's work onto commits that others have made. What conflicts is done again."""

from datetime import UTC, datetime

from squad_fleet.core.escape import fenced
from squad_fleet.core.text import head_and_tail
from squad_fleet.git.store import MergeConflict, ObjectStore, PatchFailed
from squad_fleet.pipeline.roles import DEVELOPER, REVIEWER
from squad_fleet.pipeline.run import PipelineRun

_ANY_TIME = datetime.fromtimestamp(0, UTC)


def rebase_tree(store: ObjectStore, tree: str, old: str, new: str) -> str:
    """Return `new` with what `tree` changed in `old`. Raises MergeConflict.

    It needs no history, so it survives a rebase of the branch.
    """
    if store.tree(old) == store.tree(new):
        return tree
    root = store.commit(old, [], "old", _ANY_TIME)
    ours, theirs = (store.commit(rev, [root], "new", _ANY_TIME) for rev in (tree, new))
    return store.merge(ours, theirs)


def rebase_or_redo(store: ObjectStore, run: PipelineRun, old: str, new: str) -> None:
    """Move the run's work from `old` onto `new`. Files that conflict go back to the Developer."""
    progress = run.progress
    try:
        progress.tree = rebase_tree(store, progress.tree, old, new)
    except MergeConflict as conflict:
        rest = store.restore(progress.tree, old, conflict.paths)
        _redo(run, store.diff(rest, progress.tree))
        progress.tree = rebase_tree(store, rest, old, new)


def restore_or_redo(store: ObjectStore, run: PipelineRun, patch: bytes) -> None:
    """Make the run's tree from its base and its saved patch.

    A patch that no longer applies goes back to the Developer.
    """
    progress = run.progress
    try:
        progress.tree = store.apply(progress.base, patch)
    except PatchFailed:
        progress.tree = store.tree(progress.base)
        _redo(run, patch.decode(errors="replace"))


def _redo(run: PipelineRun, diff: str) -> None:
    if run.has_finished(DEVELOPER) or run.handoff.status == DEVELOPER.key:
        is_at_work = run.handoff.status == DEVELOPER.key
        still_open = run.handoff.read(REVIEWER, "Prior Issues") if is_at_work else ""
        run.send_back(
            f"{still_open}\n\n"
            "Someone else changed the same lines, and their version is now in the copy. "
            "Keep their intent, and make this part of your change again where it is still needed:"
            f"\n\n{fenced(head_and_tail(diff, 30_000), 'diff')}"
        )
