"""Keeps an issue's run in its ref, under the lease, and shows its progress."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from squad_fleet.core.errors import Unfinished
from squad_fleet.core.host import Host
from squad_fleet.jobs.lease import Lease, live_holder
from squad_fleet.pipeline.issue.checkpoint import IssueCheckpoint, as_files
from squad_fleet.pipeline.issue.status import StatusComment
from squad_fleet.pipeline.run import PipelineRun

_LOOK_FOR_A_STOP_EVERY = timedelta(seconds=1)
_SHARE_OF_BUDGET_UNSAVED = 0.1


@dataclass
class IssueCheckpointer:
    host: Host
    lease: Lease
    checkpoint: IssueCheckpoint
    status: StatusComment
    budget: float
    _looked_at: datetime = field(init=False)
    _dollars_saved: float = field(init=False)

    def __post_init__(self) -> None:
        self._looked_at = self.host.clock.now()
        self._dollars_saved = self._dollars

    def save(self, run: PipelineRun) -> None:
        self.write(f"Checkpoint: {run.handoff.status}")
        self.status.show_progress(self.checkpoint)
        self._looked_at = self.host.clock.now()  # a write also brings news of a stop

    def write(self, message: str, release: bool = False, *, mid_step: bool = False) -> None:
        files = as_files(self.checkpoint, self.lease.files, self.status.store, self.host.secrets)
        self.lease.write(files, message, release, mid_step=mid_step)
        self._dollars_saved = self._dollars

    def before_call(self) -> None:
        # What a killed run has not saved is missing from the issue's total for good.
        if self._dollars - self._dollars_saved > self.budget * _SHARE_OF_BUDGET_UNSAVED:
            self.write("Record the spend", mid_step=True)
        self.lease.renew()
        self.obey_a_stop()

    def obey_a_stop(self, *, look_now: bool = False) -> None:
        now = self.host.clock.now()
        if look_now or now - self._looked_at >= _LOOK_FOR_A_STOP_EVERY:
            self._looked_at = now
            self.lease.stop_requested()
        holder = live_holder(self.lease.files, self.host)
        if holder and holder.stop:
            raise Unfinished(holder.stop)

    @property
    def _dollars(self) -> float:
        return self.checkpoint.run.progress.usage.dollars
