"""`squad decide`: the team's inbox records a decision, and the fleet passes it on."""

from dataclasses import dataclass, field

from squad_fleet.core.actions import MEMORY_UPDATE
from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.files import read_text, write_file
from squad_fleet.core.gate import PolicyAction
from squad_fleet.core.repos import same_repo
from squad_fleet.fleet.delegation import targets
from squad_fleet.fleet.delegation.notices import DecisionNotice, send_notice
from squad_fleet.fleet.discovery.directory import DiscoveredSquad
from squad_fleet.fleet.manifest import MANIFEST
from squad_fleet.services import fleet
from squad_fleet.services.context import Context
from squad_fleet.team.memory.decisions import inbox_file


@dataclass(frozen=True)
class RecordedDecision:
    path: str
    urls: dict[str, str] = field(default_factory=dict)
    failures: list[SquadError] = field(default_factory=list)

    def raise_failures(self) -> None:
        if self.failures:
            summary = SquadError(" ".join(map(str, self.failures)))
            summary.exit_status = self.failures[0].exit_status
            raise summary


def decide(session: Context, notice: DecisionNotice) -> RecordedDecision:
    """One squad that cannot be told keeps neither the record nor the others from being made."""
    if not notice.title:
        raise BadInput("The decision is empty. Say what was decided.")
    session.host.secrets.refuse(notice.content, "The decision")
    known = fleet.directory(session, notice.orgs) if notice.affects else None
    squads = {typed: known.find(typed) for typed in notice.affects} if known else {}
    decided = RecordedDecision(_record_decision(session, notice, list(squads.values())))
    for typed, squad in squads.items():
        try:
            if not same_repo(squad.repo, session.repo):
                target = targets.confirm_target(session.github, squad, typed)
                decided.urls[squad.name] = send_notice(fleet.own_squad(session), target, notice)
        except SquadError as error:
            decided.failures.append(error)
    return decided


def _record_decision(
    session: Context, notice: DecisionNotice, squads: list[DiscoveredSquad]
) -> str:
    manifest = read_text(session.files, MANIFEST.path)
    by = notice.by or (MANIFEST.parse(manifest).name if manifest else session.root.name)
    names = list(dict.fromkeys(squad.name for squad in squads))
    day = session.host.clock.now().date()
    path, text = inbox_file(
        notice.title, notice.what, by=by, day=day, why=notice.why, affects=names
    )
    action = PolicyAction(MEMORY_UPDATE, "Record a decision", notice.content, resume=notice.resume)
    if session.files.read(path) is None:
        with session.gate.permit(action):
            write_file(session.root / path, text)
    return path
