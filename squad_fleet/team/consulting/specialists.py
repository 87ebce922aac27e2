"""Someone who can be consulted, and what they are told before they answer."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from squad_fleet.agent.loop import run_agent
from squad_fleet.agent.meter import Meter
from squad_fleet.agent.model import Model
from squad_fleet.agent.settings import ModelSettings, role_key
from squad_fleet.agent.spec import AgentSpec
from squad_fleet.agent.tools import Tool
from squad_fleet.core.errors import Refused, SquadError
from squad_fleet.core.gate import AwaitingApproval
from squad_fleet.core.host import Host
from squad_fleet.core.markdown import words
from squad_fleet.core.models import ModelT
from squad_fleet.core.templates import prompt
from squad_fleet.team.memory.entries import MemoryEntry
from squad_fleet.team.memory.knowledge import Knowledge
from squad_fleet.team.memory.search import LookupTier, look_up, search
from squad_fleet.team.roster import TeamMember, TeamPosition

RELATED_DECISIONS = 3


@dataclass(frozen=True)
class Specialist:
    name: str
    role: str
    instructions: str
    model: str | None = None
    tools: Sequence[Tool] = ()
    """Beside the read-only tools that everyone has."""
    history: Sequence[MemoryEntry] = ()
    seat: TeamPosition | None = None
    tag: str = ""
    """Its tag on the memory server; without one, the server is not asked."""
    effort: str | None = None
    squad: str | None = None
    """Set for an agent of a SQUAD.md."""
    meter: Meter | None = None
    """Its squad's, in place of the panel's."""

    @property
    def label(self) -> str:
        is_named_for_role = set(words(self.name).split()) <= set(words(self.role).split())
        if self.squad:
            return f"👤 {self.name}"
        title = self.role if is_named_for_role else f"{self.name} ({self.role})"
        return f"{self.seat.emoji if self.seat else '👤'} {title}"


@dataclass(frozen=True)
class SpecialistBriefing:
    specialist: Specialist
    tier: LookupTier
    entries: Sequence[MemoryEntry]
    decisions: Sequence[MemoryEntry]


def specialist_for(member: TeamMember, knowledge: Knowledge) -> Specialist:
    """This is what reads the member's charter and history."""
    charter = knowledge.team.charter(member)
    return Specialist(
        member.name,
        member.role,
        charter.text,
        charter.model,
        history=knowledge.history(member),
        seat=member.seat,
        tag=member.folder,
    )


def brief_specialist(
    specialist: Specialist,
    queries: Sequence[str],
    decisions: Sequence[MemoryEntry],
    similar: Sequence[MemoryEntry],
) -> SpecialistBriefing:
    tier, entries = look_up(queries, specialist.history, similar)
    return SpecialistBriefing(
        specialist, tier, entries, search(queries, decisions, RELATED_DECISIONS)
    )


# SEAM: Runs specialists at the same time, each in a conversation of its own.
MAX_CONCURRENT = 8


@dataclass(frozen=True)
class SpecialistRunner:
    host: Host
    settings: ModelSettings
    model: Model
    meter: Meter
    tools: Sequence[Tool]
    _interrupted: threading.Event = field(default_factory=threading.Event)

    def consult(
        self, tasks: Sequence[tuple[SpecialistBriefing, str]], result: type[ModelT]
    ) -> list[ModelT | SquadError]:
        """In the order given. One's failure is its outcome, and spoils no other."""
        self.host.progress(f"Asking {', '.join(b.specialist.name for b, _ in tasks)}")
        briefs = [self._brief(briefing, task, result) for briefing, task in tasks]
        meters = [briefing.specialist.meter or self.meter for briefing, _ in tasks]
        with ThreadPoolExecutor(MAX_CONCURRENT) as pool:
            try:
                outcomes = list(pool.map(self._outcome, briefs, meters))
            except BaseException:
                self._interrupted.set()
                raise
        stopped = [one for one in outcomes if isinstance(one, Refused | AwaitingApproval)]
        if len(stopped) == len(outcomes):
            raise stopped[0]
        return outcomes

    def _outcome(self, brief: AgentSpec[ModelT], meter: Meter) -> ModelT | SquadError:
        try:
            return run_agent(self.model, meter, brief)
        except SquadError as error:
            return error

    def _brief(
        self, briefing: SpecialistBriefing, task: str, result: type[ModelT]
    ) -> AgentSpec[ModelT]:
        specialist, redact = briefing.specialist, self.host.secrets.redact
        return AgentSpec(
            specialist.name,
            redact(prompt("team", "specialist", specialist=specialist, briefing=briefing)),
            redact(task),
            result,
            tools=[*self.tools, *specialist.tools],
            model=self._model_for(specialist),
            effort=specialist.effort,
            before_call=self._stop_if_interrupted,
        )

    def _model_for(self, specialist: Specialist) -> str | None:
        """The project's config outranks a charter's preference."""
        chosen = {role_key(role): model for role, model in self.settings.models.items()}
        configured = chosen.get(role_key(specialist.name)) or chosen.get(role_key(specialist.role))
        return configured or specialist.model

    def _stop_if_interrupted(self) -> None:
        if self._interrupted.is_set():
            raise SquadError("Interrupted.")
