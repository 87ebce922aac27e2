"""What the state of a delegated issue means for the one who waits for it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, Self

from squad_fleet.core.errors import SquadError
from squad_fleet.core.repos import IssueRef, same_repo
from squad_fleet.fleet.delegation.escalation import Cycle
from squad_fleet.fleet.delegation.records import Acknowledgement
from squad_fleet.fleet.settings import FleetSettings
from squad_fleet.github.errors import BadCredentials, Gone, RateLimited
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


# SEAM: What one pass found. The terminal, the status file and the dashboard all show this.
_WITHHELD = "A repository that may be private could not be polled. Run `squad poll` locally."


@dataclass(frozen=True)
class RepoStatus:
    repo: str
    private: bool
    """Also true where that could not be told."""
    issues: list[TrackedIssue] | None
    """The open ones with a squad label; None if they are unknown."""
    archived: bool = False


@dataclass(frozen=True)
class Wait:
    """One repository waits for another's issue."""

    repo: str
    child: IssueRef
    state: str
    private: bool


@dataclass(frozen=True)
class PollProblem:
    text: str
    private: bool = False


@dataclass
class PollReport:
    public: bool = True
    """Whether our own repository is, or may be."""
    delegations: list[Delegation] = field(default_factory=list)
    """Our own."""
    repos: list[RepoStatus] = field(default_factory=list)
    waits: list[Wait] = field(default_factory=list)
    cycles: list[Cycle] = field(default_factory=list)
    problems: list[PollProblem] = field(default_factory=list)
    news: list[str] = field(default_factory=list)
    """What this pass did, a line each."""
    complete: bool = True
    limited_until: datetime | None = None
    withheld: int = 0
    """How many private repositories have been left out."""

    @property
    def by_parent(self) -> dict[IssueRef, list[Delegation]]:
        """For each of our issues, the latest delegation of each request that it made."""
        latest = {(each.parent, each.record.request): each for each in self.delegations}
        grouped = defaultdict(list)
        for (parent, _), delegation in latest.items():
            grouped[parent].append(delegation)
        return dict(grouped)

    def issues_of(self, repo: str) -> list[TrackedIssue] | None:
        wanted = repo.casefold()
        return next((each.issues for each in self.repos if each.repo.casefold() == wanted), None)

    def failed(self, subject: object, error: SquadError, *, private: bool = False) -> None:
        """A rate limit is one problem, however much it has cut short."""
        if isinstance(error, BadCredentials):
            raise error
        self.complete = False
        if not isinstance(error, RateLimited):
            self.problems.append(PollProblem(f"{subject}: {error}", private))
            return
        self.limited_until = max(error.until, self.limited_until or error.until)
        if PollProblem(str(error)) not in self.problems:
            self.problems.append(PollProblem(str(error)))

    @contextmanager
    def noting(self, subject: object, *, private: bool = False) -> Iterator[None]:
        """One failure does not keep the rest of the pass from happening."""
        try:
            yield
        except SquadError as error:
            self.failed(subject, error, private=private)

    def shareable(self, settings: FleetSettings) -> Self:
        """What may be left in our repository, its issues and its logs."""
        if settings.show_private or not self.public:
            return self
        hidden = {wait.child for wait in self.waits if wait.private}
        problems = (PollProblem(_WITHHELD) if each.private else each for each in self.problems)
        return replace(
            self,
            delegations=[each.for_the_public() for each in self.delegations],
            repos=[each for each in self.repos if not each.private],
            waits=[wait for wait in self.waits if not wait.private],
            cycles=[cycle for cycle in self.cycles if hidden.isdisjoint(cycle.issues)],
            problems=list(dict.fromkeys(problems)),
            withheld=sum(each.private for each in self.repos),
        )
