"""Tells a squad of a decision that affects it."""

from squad_fleet.core.actions import ISSUE_CREATE
from squad_fleet.core.gate import PolicyAction
from squad_fleet.core.templates import render
from squad_fleet.fleet.delegation.envelope import digest
from squad_fleet.fleet.delegation.order import FleetCommand
from squad_fleet.fleet.delegation.targets import TargetSquad
from squad_fleet.fleet.labels import DECISION
from squad_fleet.fleet.own_squad import OwnSquad
from squad_fleet.github import issues
from squad_fleet.github.labels import LabelsDropped
from squad_fleet.github.markers import Marker


class DecisionNotice(FleetCommand):
    command = "decide"

    title: str
    what: str
    why: str = ""
    affects: tuple[str, ...] = ()
    by: str = ""

    @property
    def content(self) -> str:
        return "\n".join([self.title, self.what, self.why, self.by])


def send_notice(home: OwnSquad, target: TargetSquad, notice: DecisionNotice) -> str:
    """The URL of the issue that tells `target`. Closing it does not bring a second one."""
    home.screen(notice.content, "The decision")
    target.require("issues")
    home.keep_private(target.facts, public=notice.public)
    title, text = f"[decision] {notice.title}", render("fleet", "notice", home=home, it=notice)
    marker = Marker("decision", digest(home.facts.id, notice.title, notice.what, notice.why))
    action = PolicyAction(
        ISSUE_CREATE,
        f"Tell {target.squad.name} of a decision",
        f"Issue in {target.repo}: {title}\n\n{text}",
        resume=notice.resume,
        private=target.facts.private,
    )
    with home.gate.permit(action):
        try:
            return issues.ensure_issue(
                home.github, target.repo, marker, title, text, [DECISION], state="all"
            )[0].url
        except LabelsDropped as error:
            return error.issue.url
