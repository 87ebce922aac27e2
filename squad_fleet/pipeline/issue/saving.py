"""What happens on an issue between two steps of its roles."""

from collections.abc import Callable
from dataclasses import dataclass

from squad_fleet.jobs.runner import LeaseCheckpointer
from squad_fleet.pipeline.issue.checkpoint import IssueCheckpoint
from squad_fleet.pipeline.issue.status import StatusComment

_SHARE_OF_BUDGET_UNSAVED = 0.1


@dataclass
class IssueCheckpointer:
    """The pipeline's checkpointer for an issue. It also shows progress and saves the spend."""

    leased: LeaseCheckpointer[IssueCheckpoint]
    checkpoint: IssueCheckpoint
    status: StatusComment
    budget: float
    look: Callable[[], None]
    """Reads what people have done meanwhile, and raises if that ends the run."""

    def __post_init__(self) -> None:
        self._dollars_saved = self._dollars

    def save(self) -> None:
        """Push a checkpoint, look at the issue and update its status comment."""
        self.leased.save()
        self._dollars_saved = self._dollars
        self.look()
        self.status.show_progress(self.checkpoint)
        self.leased.skip_next_fetch()  # a push also brings news of a stop

    def before_call(self) -> None:
        """Save the spend if much of it is new, then renew the lease and obey a stop."""
        # What a killed run has not saved is missing from the issue's total for good.
        if self._dollars - self._dollars_saved > self.budget * _SHARE_OF_BUDGET_UNSAVED:
            self.leased.save("Record the spend", mid_step=True)
            self._dollars_saved = self._dollars
        self.leased.before_call()

    @property
    def _dollars(self) -> float:
        return self.checkpoint.run.progress.usage.dollars
