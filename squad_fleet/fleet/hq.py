"""Passes an issue at HQ on to a squad, on the word of a writer or of a trusted sender."""

from dataclasses import dataclass
from typing import Literal

from squad_fleet.core.errors import BadInput, Refused, SquadError
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.templates import render
from squad_fleet.core.text import head_and_tail
from squad_fleet.fleet.delegation import records
from squad_fleet.fleet.delegation.chain import trace_chain
from squad_fleet.fleet.delegation.delegator import MAX_TEXT, Delegator
from squad_fleet.fleet.delegation.envelope import OriginAuthorization, read_envelope
from squad_fleet.fleet.delegation.request import DelegationRequest
from squad_fleet.fleet.delegation.sending import label_both_ends
from squad_fleet.fleet.delegation.trust import check_trust
from squad_fleet.fleet.table import RoutingTable
from squad_fleet.fleet.titles import parse_title
from squad_fleet.github import comments, history, issues, people
from squad_fleet.github.errors import BadCredentials
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import Issue
from squad_fleet.github.visible import visible_line, visible_text

_MOST_OFFERED = 20


@dataclass(frozen=True)
class RoutingResult:
    issue: IssueRef
    outcome: Literal["routed", "asked", "ignored", "refused", "unknown"]
    detail: str


class HqRouter:
    def __init__(self, delegator: Delegator, table: RoutingTable) -> None:
        self._delegator, self._table = delegator, table
        self._home, self._github = delegator.home, delegator.home.github

    def route_pending(self) -> list[RoutingResult]:
        oldest_first = reversed(list(issues.list_issues(self._github, self._home.repo)))
        return [routing for issue in oldest_first if (routing := self.route(issue))]

    def route(self, issue: Issue) -> RoutingResult | None:
        """None if the issue is not labelled for routing, or has been routed."""
        if not (labels := self._table.requests(issue)):
            return None
        try:
            sent = records.list_acknowledgements(self._github, issue.ref)
            return self._complete(issue, sent[-1].child) if sent else self._route(issue, labels)
        except SquadError as error:
            return RoutingResult(issue.ref, "unknown", str(error))

    def _complete(self, issue: Issue, sent: IssueRef) -> RoutingResult | None:
        """What an interrupted run left undone."""
        if not (child := issues.get(self._github, sent)).is_open:
            return None
        label_both_ends(self._github, issue, child, [])
        return RoutingResult(issue.ref, "routed", child.url)

    def _route(self, issue: Issue, labels: list[str]) -> RoutingResult:
        acts = {label: act for label in labels if (act := self._act(issue, label))}
        verdict = check_trust(self._github, self._home.settings, issue, relay=True)
        if (act := verdict.act or next(iter(acts.values()), None)) is None:
            return RoutingResult(issue.ref, "ignored", "No writer has labelled it as it now reads.")
        relayed = read_envelope(issue.body) if trace_chain(self._github, issue)[-1].relay else None
        title = parse_title(visible_line(issue.title))
        text = head_and_tail(f"{title.text}\n\n{visible_text(issue.body)}", MAX_TEXT - 100)
        chosen = self._table.destinations(issue, list(acts), relayed)
        if len(chosen) != 1:
            return self._ask(issue, chosen)
        request = DelegationRequest(
            squad=chosen[0], text=text, parent=issue.ref, act=act, routed=True, relayed=relayed
        )
        try:
            return RoutingResult(issue.ref, "routed", self._delegator.delegate(request).url)
        except BadCredentials:
            raise
        except (Refused, BadInput) as error:
            reason = str(error) if self._home.facts.private else ""  # it may name private squads
            self._say(issue, render("fleet", "not_routed", reason=reason))
            return RoutingResult(issue.ref, "refused", str(error))

    def _act(self, issue: Issue, label: str) -> OriginAuthorization | None:
        github = self._github
        applied = history.last_label_event(github, issue, label)
        if applied is None or not people.has_authority(github, issue.ref.repo, applied.actor):
            return None
        if history.edited_since(github, issue, applied):
            return None
        return OriginAuthorization(login=applied.actor, how="label", issue=issue.ref)

    def _ask(self, issue: Issue, repos: list[str]) -> RoutingResult:
        offered = [
            candidate
            for candidate in self._table.everyone
            if candidate.labels and (candidate.squad.repo in repos or not repos)
            if candidate.listed or self._home.facts.private
        ]
        text = render("fleet", "question", several=bool(repos), offered=offered[:_MOST_OFFERED])
        self._say(issue, text)
        return RoutingResult(issue.ref, "asked", ", ".join(repos) or "No squad matches.")

    def _say(self, issue: Issue, text: str) -> None:
        comments.upsert(self._github, issue.ref, Marker("routing"), text)
