"""How the work on an issue stands, as its label and its status comment tell other squads."""

from enum import StrEnum

from squad_fleet.github.markers import Marker

TRIGGER_LABEL = "squad-ready"
PLAN_LABEL = "squad-plan"
WORK_LABELS = (TRIGGER_LABEL, PLAN_LABEL)
"""The labels by which a writer starts the roles."""
KIND = "status"


class Stage(StrEnum):
    """Where a run on an issue is, or why it has ended. The values are stored."""

    NOT_STARTED = "not_started"
    WORKING = "working"
    NEEDS_ANSWERS = "needs_answers"
    NEEDS_APPROVAL = "needs_approval"
    NEEDS_BUDGET = "needs_budget"
    DELEGATED = "delegated"
    DUPLICATE = "duplicate"
    PLANNED = "planned"
    PAUSED = "paused"
    FAILED = "failed"
    NO_CHANGE = "no_change"
    NEEDS_WORK = "needs_work"
    DONE = "done"

    @property
    def marker(self) -> Marker:
        """The marker of a status comment at this stage."""
        return Marker(KIND, data={"stage": self.value})


def stage_in(marker: Marker) -> Stage | None:
    """Return the stage that a status comment's marker names, if it names one that we know."""
    return next((stage for stage in Stage if stage == marker.data.get("stage")), None)
