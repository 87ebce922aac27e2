"""Where a local task's work is kept: in files after each role, and at last on a branch."""

from collections.abc import Sequence
from dataclasses import dataclass

from squad_fleet.core.errors import BadInput
from squad_fleet.core.text import slug
from squad_fleet.git.refs import branch_names, free_branch_names
from squad_fleet.git.sign_off import signer
from squad_fleet.git.store import SQUAD_IDENTITY, ObjectStore
from squad_fleet.jobs.publishing import LocalPublisher, Publication
from squad_fleet.pipeline.conventions.commits import commit_style
from squad_fleet.pipeline.conventions.commits_dco import asks_for_sign_off
from squad_fleet.pipeline.local.external_edits import UncommittedChanges
from squad_fleet.pipeline.local.folder import BatchManifest, SquadFolder, repo_path
from squad_fleet.pipeline.local.task import PROTECTED_PATCH, WORK_PATCH, LocalCommit, LocalTask
from squad_fleet.pipeline.report import branch_name, commit_message, story_message
from squad_fleet.pipeline.run import Outcome
from squad_fleet.sandbox.workspace import Workspace

_NO_SIGN_OFF = (
    "This project asks for a sign-off, and the commit has none. Add yours with "
    "`git commit --amend --signoff`, or set `sign_off` in .squad/config.toml."
)


@dataclass(frozen=True)
class LocalBranches:
    """Chooses what a local task builds on, and commits it.

    A batch has one branch for its finished tasks. Any other task gets a branch of its own.
    """

    workspace: Workspace
    folder: SquadFolder
    sign_off: str | None

    def batch_tip(self) -> tuple[str, str] | None:
        """Return the batch's branch and its commit, once there is one."""
        manifest = BatchManifest.read(self.folder)
        branch = manifest.field("branch") if manifest else ""
        commit = self.workspace.local_refs.fetch(branch) if branch else None
        return (branch, commit) if commit else None

    def batch_base(self) -> str:
        """Return the commit on which the batch's branch began."""
        manifest = BatchManifest.read(self.folder)
        base = manifest.field("base") if manifest else ""
        known = base and self.workspace.store.has(base)
        return base if known else self.workspace.checkout.require_head()

    def newest_base(self) -> str:
        """Return the batch's last commit, or HEAD if that already holds it."""
        head, tip = self.workspace.checkout.require_head(), self.batch_tip()
        return tip[1] if tip and not self.workspace.store.is_ancestor(tip[1], head) else head

    def require_earlier_work(self, tasks: Sequence[LocalTask]) -> None:
        """Raise BadInput if the branch with the batch's finished tasks is lost.

        It may be gone because it was merged, but not while HEAD is still where the batch began.
        """
        landed = [t.record.landed for t in tasks if t.record.landed and t.record.landed.in_batch]
        if landed and not self.batch_tip() and self.batch_base() == self.workspace.checkout.head:
            raise BadInput(
                f"The branch {landed[-1].branch}, which held the finished tasks, is gone. Bring it "
                f"back with `git branch {landed[-1].branch} {landed[-1].commit[:12]}`, or start "
                "afresh with `squad reset`."
            )

    def restore(self, task: LocalTask) -> None:
        """Put the task's work into the store, on top of whatever has been committed since."""
        store, record, progress = self.workspace.store, task.record, task.run.progress
        if task.is_new_here or not store.has(progress.base):  # or history was rewritten
            progress.base, progress.pushed = self.newest_base(), None
        task.run.restore_or_redo(store, record.patch)
        self._confirm_commit(task)
        if not record.outcome:
            self._take_own_branch(task)
            self._move_base(task)

    def commit(self, checkpointer: "LocalCheckpointer", tree: str, outcome: Outcome) -> None:
        """Commit the task's verified tree, to the batch's branch if it is done, else to its own."""
        task, store = checkpointer.task, self.workspace.store
        progress, manifest = task.run.progress, BatchManifest.read(self.folder)
        batch = manifest if outcome == Outcome.DONE else None
        earlier = task.record.landed if not batch else None
        parents = [earlier.commit] if earlier else []
        if not (earlier and store.is_ancestor(progress.base, earlier.commit)):
            parents.append(progress.base)
        if len(parents) == 1 and tree == store.tree(parents[0]):
            task.record.outcome = outcome
            return
        if batch:
            branch = self._batch_branch(batch, task)
        else:
            branch = self._usable_branch(earlier.branch if earlier else "", task)

        if not self.sign_off and asks_for_sign_off(store, progress.base):
            self.workspace.host.progress(_NO_SIGN_OFF)

        def record_intent(commit: str) -> None:
            """Save what is about to happen, so that a rerun can tell whether it did."""
            if batch:
                batch.set_field("branch", branch)
                batch.set_field("base", batch.field("base") or progress.base)
                batch.write(self.folder)
            progress.tree = store.restore(progress.tree, tree, progress.memory_files)
            task.record.landing = LocalCommit(
                branch=branch, commit=commit, outcome=outcome, in_batch=bool(batch)
            )
            checkpointer.save()

        change = Publication(
            branch,
            tree,
            parents,
            self._message(task, manifest),
            progress.started_at,
            since=parents[0],
            author=self.workspace.checkout.user or SQUAD_IDENTITY,
        )
        LocalPublisher(self.workspace.local_refs, signer(self.sign_off)).push(
            change, before=record_intent
        )
        self._confirm_commit(task)

    def _confirm_commit(self, task: LocalTask) -> None:
        store, record = self.workspace.store, task.record
        landing, record.landing = record.landing, None
        if landing is None or not store.has(landing.commit):
            return
        tip = self.workspace.local_refs.fetch(landing.branch)
        if store.is_ancestor(landing.commit, tip or self.workspace.checkout.require_head()):
            record.landed, record.outcome = landing, landing.outcome if task.run.is_over else None

    def _take_own_branch(self, task: LocalTask) -> None:
        """Keep what people have committed on the branch of a task that is taken up again."""
        store, record, progress = self.workspace.store, task.record, task.run.progress
        if (landed := record.landed) is None:
            return
        tip = self.workspace.local_refs.fetch(landed.branch)
        if not store.has(landed.commit) or tip is None:
            record.landed = progress.pushed = None
        elif landed.in_batch:
            progress.base, record.landed = landed.commit, None
        else:
            task.run.rebase_or_redo(store, landed.commit, tip)
            landed.commit, progress.pushed = tip, store.tree(tip)

    def _move_base(self, task: LocalTask) -> None:
        store, progress = self.workspace.store, task.run.progress
        # Like any branch, a single task stays where it began once it has code.
        if not self.batch_tip() and progress.tree != store.tree(progress.base):
            return
        if (base := self.newest_base()) != progress.base:
            task.run.rebase_or_redo(store, progress.base, base)
            progress.base, progress.pushed = base, None

    def _batch_branch(self, manifest: BatchManifest, task: LocalTask) -> str:
        scope = slug(manifest.field("scope"))
        wanted = f"feat/{scope}" if scope else branch_name(task.run, prefix="batch-")
        return self._usable_branch(manifest.field("branch"), task, wanted)

    def _usable_branch(self, ours: str, task: LocalTask, wanted: str = "") -> str:
        """Return `ours`, or a new name if there is none or it is checked out and cannot move."""
        if ours and f"refs/heads/{ours}" not in self.workspace.checkout.checked_out():
            return ours
        taken = branch_names(self.workspace.local_refs)
        return next(free_branch_names(wanted or branch_name(task.run), taken))

    def _message(self, task: LocalTask, manifest: BatchManifest | None) -> str:
        scope = slug(manifest.field("scope")) if manifest else ""
        if scope:
            message = story_message(task.run, scope)
        else:
            self.workspace.missing.fetch_recent_history(base := task.run.progress.base)
            message = commit_message(task.run, commit_style(self.workspace.store, base))
        return self.workspace.host.secrets.redact(message)


@dataclass(frozen=True)
class LocalCheckpointer:
    """Saves a local task as files, so that a person or ContextKit can go on from there."""

    task: LocalTask
    store: ObjectStore
    uncommitted: UncommittedChanges

    def save(self) -> None:
        """Write the handoff, the record, and patches of what the working tree lacks."""
        task, store, progress = self.task, self.store, self.task.run.progress
        task.record.patch = store.patch(progress.base, progress.tree)
        split = progress.split_protected(store)
        in_checkout = self.uncommitted.tree_with(progress.base, task.record.taken)
        lacking = b"" if task.record.outcome else store.patch(in_checkout, split.tree)
        withheld = store.patch(split.tree, progress.tree) if split.paths else b""
        task.folder.write_bytes(task.sibling_file(WORK_PATCH), lacking)
        task.folder.write_bytes(task.sibling_file(PROTECTED_PATCH), withheld)
        task.write(code=self._where_the_code_is(bool(lacking)))

    def before_call(self) -> None:
        """Do nothing: only a signal stops a local run."""

    def _where_the_code_is(self, has_patch: bool) -> str:
        record, base = self.task.record, self.task.run.progress.base
        if record.outcome and record.landed:
            return f"committed on the branch {record.landed.branch}"
        has_base = self.store.is_ancestor(base, self.uncommitted.head)
        steps = [] if has_base else [f"`git merge {base[:12]}`"]
        if has_patch:
            steps.append(f"`git apply {repo_path(self.task.sibling_file(WORK_PATCH))}`")
        if not steps:
            return "all that there is so far is in the working tree"
        return f"not in the working tree. To go on in another tool, first run {' and '.join(steps)}"
