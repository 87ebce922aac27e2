"""What an issue has asked of other squads, as its checkpoint keeps it."""

from collections.abc import Mapping

from pydantic import BaseModel

from squad_fleet.pipeline.results import Proposal

COMPLETED = "completed"
OVERDUE = "overdue"
GONE = "gone"
REFUSED = "refused"
UNKNOWN = "unknown"
_TROUBLE = {"declined", GONE, OVERDUE, REFUSED}


class ChildIssue(BaseModel):
    squad: str
    issue: str = ""
    """As it was named when it was opened. Empty if it was refused before that."""
    url: str = ""
    state: str
    """That of the delegation, as the last run saw it."""
    reason: str = ""
    awaited: bool = True
    delivered: str = ""

    @property
    def needs_a_person(self) -> bool:
        return self.awaited and self.state in _TROUBLE


class ChildIssues(BaseModel):
    """Over the issue's whole life."""

    known: list[ChildIssue] = []
    sent: list[Proposal] = []
    label_event: int | None = None
    """The label that the last run knew. A newer one is a person's decision to go on."""

    @property
    def awaited(self) -> list[ChildIssue]:
        return [child for child in self.known if child.awaited]

    def unsent(self, proposals: list[Proposal]) -> list[Proposal]:
        return [proposal for proposal in proposals if proposal not in self.sent]

    def is_news(self, states: Mapping[str, str], proposals: list[Proposal]) -> bool:
        """Whether a run would do anything about these states, which are given by issue."""
        seen = {child.issue: child for child in self.known}
        now = {child.issue: child.state for child in self.awaited}
        now |= {it: state for it, state in states.items() if it not in seen or seen[it].awaited}
        if set(now.values()) <= {COMPLETED}:
            return not self.unsent(proposals)
        return any(
            state in _TROUBLE and (issue not in seen or seen[issue].state != state)
            for issue, state in now.items()
            if issue
        )
