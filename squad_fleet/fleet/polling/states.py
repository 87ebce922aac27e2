"""What the state of a delegated issue means for the one who waits for it."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, Self

from squad_fleet.core.errors import SquadError
from squad_fleet.core.repos import IssueRef, same_repo
from squad_fleet.fleet.delegation.records import Acknowledgement
from squad_fleet.github.errors import Gone
from squad_fleet.github.tracking import TrackedIssue

DelegationState = Literal[
    "open", "in_review", "completed", "declined", "overdue", "gone", "unknown"
]
WAITING = {"open", "in_review", "overdue"}


@dataclass(frozen=True)
class Delegation:
    parent: IssueRef
    record: Acknowledgement
    child: IssueRef
    """Where it is now."""
    state: DelegationState
    reason: str = ""
    """Why it is declined or gone."""
    merged: tuple[str, ...] = ()
    """The URLs of the pull requests that delivered it."""
    proposed: tuple[str, ...] = ()
    """Those that are still open."""
    private: bool = True
    delegates: bool = False
    """The child is a parent in its turn."""

    def for_the_public(self) -> Self:
        """The parent's comment names the repository that was asked, but must name no other."""
        if not self.private:
            return self

        def there(urls: tuple[str, ...]) -> tuple[str, ...]:
            asked = self.record.child.repo
            return tuple(url for url in urls if same_repo(IssueRef.parse(url).repo, asked))

        merged, proposed = there(self.merged), there(self.proposed)
        return replace(self, child=self.record.child, merged=merged, proposed=proposed)


def delegation_state(
    child: TrackedIssue | SquadError, deadline: datetime, now: datetime
) -> tuple[DelegationState, str]:
    if isinstance(child, Gone):
        return "gone", "The issue was deleted, or moved out of sight."
    if isinstance(child, SquadError):
        return "unknown", ""
    if child.closed_as not in {None, "completed"}:
        return "declined", f"It was closed as {str(child.closed_as).replace('_', ' ')}."
    proposed = [pull for pull in child.pulls if not pull.merged]
    # Closing an issue delivers nothing while the squad's own pull request has yet to merge.
    unmerged = len(proposed) == len(child.pulls) and any(not pull.from_fork for pull in proposed)
    if child.closed_as and not unmerged:
        return "completed", ""
    if child.archived:
        return "gone", "Its repository was archived."
    if now > deadline:
        return "overdue", ""
    return "in_review" if proposed else "open", ""
