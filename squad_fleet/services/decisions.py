"""`squad decide`: the team's inbox records a decision, and the fleet passes it on."""

from dataclasses import dataclass, field

from squad_fleet.core.actions import MEMORY_UPDATE
from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.files import read_text, write_file
from squad_fleet.core.gate import Action
from squad_fleet.core.repos import same_repo
from squad_fleet.fleet.delegation import targets
from squad_fleet.fleet.delegation.notices import Notice, notify
from squad_fleet.fleet.discovery.directory import Squad
from squad_fleet.fleet.manifest import MANIFEST
from squad_fleet.services import fleet
from squad_fleet.services.context import Session
from squad_fleet.team.memory.decisions import inbox_file


@dataclass(frozen=True)
class Decided:
    path: str
    urls: dict[str, str] = field(default_factory=dict)
    failures: list[SquadError] = field(default_factory=list)

    def raise_failures(self) -> None:
        if self.failures:
            summary = SquadError(" ".join(map(str, self.failures)))
            summary.exit_status = self.failures[0].exit_status
            raise summary


def decide(session: Session, notice: Notice) -> Decided:
    """One squad that cannot be told keeps neither the record nor the others from being made."""
    if not notice.title:
        raise BadInput("The decision is empty. Say what was decided.")
    session.host.secrets.refuse(notice.content, "The decision")
    known = fleet.directory(session, notice.orgs) if notice.affects else None
    squads = {typed: known.find(typed) for typed in notice.affects} if known else {}
    decided = Decided(_record(session, notice, list(squads.values())))
    for typed, squad in squads.items():
        try:
            if not same_repo(squad.repo, session.repo):
                target = targets.confirm(session.github, squad, typed)
                decided.urls[squad.name] = notify(fleet.home(session), target, notice)
        except SquadError as error:
            decided.failures.append(error)
    return decided


def _record(session: Session, notice: Notice, squads: list[Squad]) -> str:
    manifest = read_text(session.files, MANIFEST.path)
    by = notice.by or (MANIFEST.parse(manifest).name if manifest else session.root.name)
    names = list(dict.fromkeys(squad.name for squad in squads))
    day = session.host.clock.now().date()
    path, text = inbox_file(
        notice.title, notice.what, by=by, day=day, why=notice.why, affects=names
    )
    action = Action(MEMORY_UPDATE, "Record a decision", notice.content, resume=notice.resume)
    if session.files.read(path) is None:
        with session.gate.permit(action):
            write_file(session.root / path, text)
    return path
