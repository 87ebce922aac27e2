"""Saves a local task after each role, so that a person or ContextKit can go on from there."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from squad_fleet.core.errors import BadInput
from squad_fleet.core.text import slug
from squad_fleet.git import protected
from squad_fleet.git.store import SQUAD_IDENTITY, ObjectStore
from squad_fleet.pipeline.commit_message import branch_name, commit_message
from squad_fleet.pipeline.local.external_edits import UncommittedChanges
from squad_fleet.pipeline.local.folder import BatchManifest, SquadFolder, repo_path
from squad_fleet.pipeline.local.task import PROTECTED_PATCH, WORK_PATCH, LocalCommit, LocalTask
from squad_fleet.pipeline.rebasing import rebase_or_redo, restore_or_redo
from squad_fleet.pipeline.run import Outcome, PipelineRun
from squad_fleet.sandbox.workspace import Workspace


@dataclass(frozen=True)
class LocalCheckpointer:
    task: LocalTask
    store: ObjectStore
    uncommitted: UncommittedChanges

    def save(self, run: PipelineRun | None = None) -> None:
        task, store, progress = self.task, self.store, self.task.run.progress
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


# SEAM: What a local task builds on, and the branch that takes its commit.
@dataclass(frozen=True)
class LocalBranches:
    """A batch has one branch for its finished tasks. Any other task gets a branch of its own."""

    workspace: Workspace
    folder: SquadFolder

    def batch_tip(self) -> tuple[str, str] | None:
        """The batch's branch and its commit, once there is one."""
        manifest = BatchManifest.read(self.folder)
        branch = manifest.field("branch") if manifest else ""
        commit = self.workspace.local.fetch(branch) if branch else None
        return (branch, commit) if commit else None

    def batch_base(self) -> str:
        """The commit on which the batch's branch began."""
        manifest = BatchManifest.read(self.folder)
        base = manifest.field("base") if manifest else ""
        known = base and self.workspace.store.has(base)
        return base if known else self.workspace.checkout.require_head()

    def newest_base(self) -> str:
        head, tip = self.workspace.checkout.require_head(), self.batch_tip()
        return tip[1] if tip and not self.workspace.store.is_ancestor(tip[1], head) else head

    def require_earlier_work(self, tasks: Sequence[LocalTask]) -> None:
        """A batch's branch may be gone because it was merged, but not while nothing has been."""
        landed = [t.record.landed for t in tasks if t.record.landed and t.record.landed.in_batch]
        if landed and not self.batch_tip() and self.batch_base() == self.workspace.checkout.head:
            raise BadInput(
                f"The branch {landed[-1].branch}, which held the finished tasks, is gone. Bring it "
                f"back with `git branch {landed[-1].branch} {landed[-1].commit[:12]}`, or start "
                "afresh with `squad reset`."
            )

    def restore(self, task: LocalTask) -> None:
        """Puts the task's work into the store, on top of whatever has been committed since."""
        store, record, progress = self.workspace.store, task.record, task.run.progress
        if task.is_new_here or not store.has(progress.base):  # or history was rewritten
            progress.base, progress.pushed = self.newest_base(), None
        restore_or_redo(store, task.run, record.patch)
        self._confirm_landing(task)
        if not record.outcome:
            self._take_own_branch(task)
            self._move_base(task)

    def land(self, keeper: LocalCheckpointer, tree: str, outcome: Outcome) -> None:
        task, store = keeper.task, self.workspace.store
        run, manifest = task.run, BatchManifest.read(self.folder)
        batch = manifest if outcome == Outcome.DONE else None
        own = task.record.landed if not batch else None
        parents = [own.commit] if own else []
        if not (own and store.is_ancestor(run.progress.base, own.commit)):
            parents.append(run.progress.base)
        if len(parents) == 1 and tree == store.tree(parents[0]):
            task.record.outcome = outcome
            return
        store.refuse_secrets(parents[0], tree)
        author, message = (
            self.workspace.checkout.user or SQUAD_IDENTITY,
            self._message(task, manifest),
        )
        commit = store.commit(tree, parents, message, run.progress.started_at, author)
        branch = (
            self._batch_branch(batch, task)
            if batch
            else self._usable(own.branch if own else "", task)
        )
        run.progress.tree = store.restore(run.progress.tree, tree, run.progress.memory_files)
        landing = LocalCommit(branch=branch, commit=commit, outcome=outcome, in_batch=bool(batch))
        task.record.landing = landing
        keeper.save(run)
        self.workspace.local.push(commit, branch)
        self._confirm_landing(task)

    def _confirm_landing(self, task: LocalTask) -> None:
        store, record = self.workspace.store, task.record
        landing, record.landing = record.landing, None
        if landing is None or not store.has(landing.commit):
            return
        tip = self.workspace.local.fetch(landing.branch) or self.workspace.checkout.require_head()
        if store.is_ancestor(landing.commit, tip):
            record.landed, record.outcome = landing, landing.outcome if task.run.is_over else None

    def _take_own_branch(self, task: LocalTask) -> None:
        """A task that is taken up again keeps what people have committed on its branch."""
        store, record, progress = self.workspace.store, task.record, task.run.progress
        if (landed := record.landed) is None:
            return
        tip = self.workspace.local.fetch(landed.branch)
        if not store.has(landed.commit) or tip is None:
            record.landed = progress.pushed = None
        elif landed.in_batch:
            progress.base, record.landed = landed.commit, None
        else:
            rebase_or_redo(store, task.run, landed.commit, tip)
            landed.commit, progress.pushed = tip, store.tree(tip)

    def _move_base(self, task: LocalTask) -> None:
        store, progress = self.workspace.store, task.run.progress
        # Like any branch, a single task stays where it began once it has code.
        if not self.batch_tip() and progress.tree != store.tree(progress.base):
            return
        if (base := self.newest_base()) != progress.base:
            rebase_or_redo(store, task.run, progress.base, base)
            progress.base, progress.pushed = base, None

    def _batch_branch(self, manifest: BatchManifest, task: LocalTask) -> str:
        scope = slug(manifest.field("scope"))
        wanted = f"feat/{scope}" if scope else branch_name(task.run, prefix="batch-")
        branch = self._usable(manifest.field("branch"), task, wanted)
        manifest.set_field("branch", branch)
        manifest.set_field("base", manifest.field("base") or task.run.progress.base)
        manifest.write(self.folder)
        return branch

    def _usable(self, ours: str, task: LocalTask, wanted: str = "") -> str:
        """A new branch takes the place of one that is checked out, and so cannot move."""
        if ours and f"refs/heads/{ours}" not in self.workspace.checkout.checked_out():
            return ours
        wanted, taken = wanted or branch_name(task.run), self.workspace.local.list("refs/heads/")
        # git cannot keep `feat/x` beside a branch named `feat`.
        if f"refs/heads/{wanted.partition('/')[0]}" in taken:
            wanted = wanted.replace("/", "-")
        names = (wanted + f"-{number}" * (number > 1) for number in count(1))
        return next(name for name in names if f"refs/heads/{name}" not in taken)

    def _message(self, task: LocalTask, manifest: BatchManifest | None) -> str:
        scope = slug(manifest.field("scope")) if manifest else ""
        prefix = f"{task.run.title.split()[0]} — " if scope and task.run.title else ""
        return self.workspace.host.secrets.redact(commit_message(task.run, "", scope, prefix))
