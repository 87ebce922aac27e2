"""What routines, triggers and machine tasks share: their checkpoints and how they are published."""

from abc import abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import timedelta

from squad_fleet.automation.profiles import MEMORY
from squad_fleet.core.escape import Markdown, inert, one_line
from squad_fleet.core.files import Files
from squad_fleet.core.gate import COMMIT_PUSH, MEMORY_UPDATE, PR_CREATE, Gate, PolicyAction
from squad_fleet.core.templates import render
from squad_fleet.git.store import Edits
from squad_fleet.github.markers import Marker
from squad_fleet.jobs.pending_change import CheckpointStore, PendingChange
from squad_fleet.jobs.publishing import Draft, Publication, Publisher
from squad_fleet.jobs.runner import Job, LeaseCheckpointer, run_job

BRANCH_PREFIX = "squad/"
_MEMORY_PATHS = (f"{MEMORY}/", ".squad/agents/", ".squad/decisions", ".squad/learnings/")


@dataclass
class UnattendedJob(Job[PendingChange, PendingChange]):
    """A job that builds up a pending change, and publishes it once the lease is released."""

    checkpoints: CheckpointStore
    publisher: Publisher

    def complete_work(self, key: str) -> PendingChange:
        """Return the finished change under `key`, first running the job if any of it is left."""
        ref = self.checkpoints.ref(key)
        if (work := self.checkpoints.load(ref.read())).complete:
            return work
        self.require_ready()
        return run_job(self, ref, self.checkpoints.host, self.lease_time)

    def publish(
        self, work: PendingChange, branch: str, title: str, text: Markdown, gate: Gate
    ) -> str:
        """Offer the change on a branch below `BRANCH_PREFIX`, and return where it is."""
        store, branch = self.checkpoints.store, BRANCH_PREFIX + branch
        push = PolicyAction(
            COMMIT_PUSH,
            f"Push to {branch}",
            content=f"{branch}\nTree {work.tree}\n\n{store.diff(work.base, work.tree)}",
            files_changed=len(store.changes(work.base, work.tree)),
            cost_usd=work.dollars,
        )
        remember = replace(push, name=MEMORY_UPDATE, summary="Add to the squad's memory")
        changes = store.changes(work.base, work.tree, renames=False)
        changes_memory = any(change.path.startswith(_MEMORY_PATHS) for change in changes)
        change = Publication(
            branch,
            work.tree,
            parents=[work.base],
            message=f"chore: {inert(one_line(title))}",
            date=work.started_at,
            since=work.base,
            permits=[remember, push] if changes_memory else [push],
        )
        draft = Draft(
            title,
            render("automation", "description", text=text, work=work),
            Marker("unattended", branch),
            replace(push, name=PR_CREATE, summary=f"Open a draft pull request from {branch}"),
        )
        return self.publisher.publish(change, draft, gate)

    @property
    @abstractmethod
    def lease_time(self) -> timedelta:
        """How long others wait for a run that has died."""

    @abstractmethod
    def require_ready(self) -> None:
        """Raise unless the work may and can start here. Runs before the lease is taken."""

    @abstractmethod
    def require_open(self) -> None:
        """Raise NothingToDo if another run has ended the work. Runs under the lease."""

    @abstractmethod
    def produce(self, work: PendingChange, checkpointer: LeaseCheckpointer[PendingChange]) -> None:
        """Do and save the remaining steps. The last checkpoint releases the lease."""

    def load(self, files: Files) -> PendingChange:
        """Read the pending change, unless the work has ended meanwhile."""
        self.require_open()
        return self.checkpoints.load(files)

    def dump(self, state: PendingChange, files: Files) -> Edits:
        """Return the pending change as a record and a patch."""
        return self.checkpoints.dump(state)

    def checkpoint_message(self, state: PendingChange) -> str:
        """Return the one message that every checkpoint has."""
        return "Save the work"

    def work(
        self, state: PendingChange, checkpointer: LeaseCheckpointer[PendingChange]
    ) -> PendingChange:
        """Complete the change, unless another run did so just before we took the lease."""
        if not state.complete:
            self.produce(state, checkpointer)
        return state


@dataclass(frozen=True)
class ResumableGate:
    """A gate whose requests say what to start again once they are approved."""

    gate: Gate
    resume: Mapping[str, str]

    def permit(self, action: PolicyAction) -> AbstractContextManager[None]:
        """Ask the wrapped gate, with `resume` added to the action."""
        return self.gate.permit(replace(action, resume=self.resume))
