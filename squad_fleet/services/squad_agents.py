"""The agents of SQUAD.md as specialists, each under its own squad's budget and policy."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from squad_fleet.agent.tools import Tool
from squad_fleet.automation.profiles import profile_of
from squad_fleet.core.errors import BadInput, Refused
from squad_fleet.core.gate import AGENT_READS, Gate, PolicyAction
from squad_fleet.governance.definitions.model import Agent, Squad
from squad_fleet.governance.definitions.reader import read_squads
from squad_fleet.governance.definitions.values import normalise_name
from squad_fleet.governance.rules import require_valid
from squad_fleet.services.context import Context
from squad_fleet.services.governance import gate_for, spending
from squad_fleet.team.consulting.specialists import Specialist, SpecialistBriefing
from squad_fleet.team.keywords import rank


@dataclass(frozen=True)
class SquadAgents:
    """The agents that a question can go to, as the working tree defines them.

    Like charters, they need no commit. The committed limits hold whatever the working tree says.
    """

    context: Context

    @cached_property
    def all(self) -> list[Squad]:
        """Every squad. Raises BadInput if a definition is too faulty to run."""
        squads = read_squads(self.context.files)
        require_valid(squads, "mended")
        return squads

    @cached_property
    def agents(self) -> dict[str, tuple[Squad, Agent]]:
        """Every agent with its squad, by `squad/agent`."""
        return {f"{s.name}/{a.name}": (s, a) for s in self.all for a in s.agents.values()}

    def named(self, name: str) -> Specialist | None:
        """Find an agent by `agent`, by `squad/agent`, or by `squad` for its lead."""
        wanted = normalise_name(name)
        leads = [f"{s.name}/{s.lead}" for s in self.all if s.name == wanted and s.lead]
        found = [full for full, (_, a) in self.agents.items() if wanted in {full, a.name}] or leads
        if len(found) > 1:
            raise BadInput(f"Several squads have an agent {name}. Ask @{' or @'.join(found)}.")
        return self._specialist(*self.agents[found[0]]) if found else None

    def best_for(self, question: str) -> Specialist | None:
        """Choose the agent whose role fits the question, or else the first squad's lead."""
        able = [(s, a) for s, a in self.agents.values() if s.active and a.active]
        fitting = rank(question, [f"{a.name} {a.role} {s.name} {s.mission}" for s, a in able], 1)
        leads = [(squad, agent) for squad, agent in able if agent.name == squad.lead]
        chosen = [*(able[index] for index in fitting), *leads, *able]
        return self._specialist(*chosen[0]) if chosen else None

    @contextmanager
    def equipped(
        self, briefings: Sequence[SpecialistBriefing], purpose: str, question: str
    ) -> Iterator[list[SpecialistBriefing]]:
        """Yield the same briefings, with each squad's meter and MCP tools given to its agents."""
        result = list(briefings)
        with ExitStack() as stack:
            for squad in dict.fromkeys(filter(None, (b.specialist.squad for b in briefings))):
                meter = stack.enter_context(spending(self.context, purpose, squad=squad))
                gate = _PrivateGate(gate_for(self.context, squad))
                about = f"Put a question to squad {squad}"
                stack.enter_context(gate.permit(PolicyAction(AGENT_READS, about, question)))
                definition = next(s for s in self.all if s.name == squad)
                tools = stack.enter_context(mcp_tools(self.context, definition, gate))
                result = [
                    replace(b, specialist=replace(b.specialist, meter=meter, tools=tools))
                    if b.specialist.squad == squad
                    else b
                    for b in result
                ]
            yield result

    def _specialist(self, squad: Squad, agent: Agent) -> Specialist:
        if not (squad.active and agent.active):
            raise Refused(f"{squad.name}/{agent.name} is paused. Change its `status` to ask it.")
        profile = profile_of(self.context.files, self.all, squad, agent)
        return Specialist(
            f"{squad.name}/{agent.name}",
            agent.name,
            profile.instructions,
            profile.model,
            effort=profile.effort,
            squad=squad.name,
        )


@contextmanager
def mcp_tools(context: Context, squad: Squad, gate: Gate) -> Iterator[list[Tool]]:
    """Start the MCP servers that the squad names and yield their tools, whose calls pass `gate`."""
    from squad_fleet.agent import mcp

    servers = {name.casefold(): server for name, server in context.config.mcp.items()}
    tools: list[Tool] = []
    with ExitStack() as stack:
        for name in dict.fromkeys(name.casefold() for name in squad.context.mcp):
            if name in servers:
                connection = mcp.connect(name, servers[name], context.workspace, context.host)
                tools += stack.enter_context(connection).tools(gate)
            else:
                context.host.progress(
                    f"Squad {squad.name} works without {name}: the config has no [mcp.{name}]."
                )
        yield tools


@dataclass(frozen=True)
class _PrivateGate:
    """A gate that marks each action private: a question and its answer are the asker's own."""

    gate: Gate

    def permit(self, action: PolicyAction) -> AbstractContextManager[None]:
        """Ask the inner gate, without showing others what the action holds."""
        return self.gate.permit(replace(action, private=True))
