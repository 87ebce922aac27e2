"""Joins the team to the project, the model, the sandbox, the memory server and the pipeline."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from hashlib import sha256

from squad_fleet.agent.tools import Tool
from squad_fleet.core.errors import BadInput
from squad_fleet.core.text import suggestion
from squad_fleet.git.local import working_tree
from squad_fleet.services.context import Context
from squad_fleet.services.governance import spending
from squad_fleet.services.squad_agents import SquadAgents
from squad_fleet.team.consulting.specialists import (
    Specialist,
    SpecialistBriefing,
    SpecialistRunner,
    brief_specialist,
    specialist_for,
)
from squad_fleet.team.layers import global_layer, project_layer
from squad_fleet.team.memory.entries import MemoryEntry
from squad_fleet.team.memory.knowledge import Knowledge
from squad_fleet.team.memory.learnings import RawLearning, accept_learnings, run_file
from squad_fleet.team.memory.search import members_to_recall, recall
from squad_fleet.team.memory.server import MemoryConnection, MemoryServer
from squad_fleet.team.roster import TeamMember, TeamPosition
from squad_fleet.team.routing import mentioned
from squad_fleet.team.team import Team


def knowledge_of(context: Context) -> Knowledge:
    return Knowledge(Team(project_layer(context.files), global_layer(context.host.home)))


def memory_server(context: Context) -> MemoryServer | None:
    name, servers = context.config.team.memory_server, context.config.mcp
    if name is None:
        return None

    identity = sha256(f"{context.root} {name}".encode()).hexdigest()[:16]
    folder = context.host.data_dir / "memory" / identity

    def connect() -> AbstractContextManager[MemoryConnection]:
        from squad_fleet.agent import mcp

        if name not in servers:
            hint = suggestion(name, servers)
            raise BadInput(f"`memory_server` is {name}, but there is no [mcp.{name}].{hint}")
        return mcp.connect(name, servers[name], context.workspace, context.host, folder / "home")

    # Another command may be another store, which holds nothing yet.
    command = sha256(str(servers.get(name)).encode()).hexdigest()[:8]
    return MemoryServer(connect, context.root.name, folder / f"receipts-v1-{command}", context.host)


@dataclass(frozen=True)
class Consultation:
    """Who is asked, what each is told, and where they work."""

    context: Context

    @cached_property
    def knowledge(self) -> Knowledge:
        return knowledge_of(self.context)

    @cached_property
    def squads(self) -> SquadAgents:
        return SquadAgents(self.context)

    def chosen_for(self, question: str) -> list[Specialist]:
        if addressed := self._addressed(question):
            return addressed
        has_own_team = self.knowledge.team.project.name in self.knowledge.team.rosters
        if not has_own_team and (agent := self.squads.best_for(question)):
            return [agent]
        self.knowledge.team.require_members()
        for problem in self.knowledge.router.problems:
            self.context.host.progress(f"warning: {problem}")
        return [specialist_for(m, self.knowledge) for m in self.knowledge.router.route(question)]

    def seated(self, *seats: TeamPosition) -> list[Specialist]:
        """A built-in specialist stands in where the team has nobody for a seat."""
        team = self.knowledge.team
        team.require_members()
        return [specialist_for(team.member_in(s) or s.stand_in, self.knowledge) for s in seats]

    def briefed(
        self, specialists: Sequence[Specialist], queries: Sequence[str]
    ) -> list[SpecialistBriefing]:
        tags = [specialist.tag for specialist in specialists if specialist.tag]
        similar = _similar(self.context, queries[0], tags)
        decisions = self.knowledge.decisions
        return [
            brief_specialist(one, queries, decisions, similar.get(one.tag, []))
            for one in specialists
        ]

    @contextmanager
    def panel(self, purpose: str) -> Iterator[SpecialistRunner]:
        context = self.context
        model = context.model
        with self._reading_tools() as tools, spending(context, purpose) as meter:
            yield SpecialistRunner(context.host, context.config, model, meter, tools)

    @contextmanager
    def _reading_tools(self) -> Iterator[list[Tool]]:
        from squad_fleet.agent.sandbox_tools import reading_tools

        context = self.context
        if not context.in_repository or not context.checkout.head:
            context.host.progress("There is no commit here, so the specialists cannot read code.")
            yield []
            return
        workspace = context.workspace
        workspace.probe()
        with workspace.copy(working_tree(context.checkout, workspace.store)) as copy:
            yield reading_tools(copy.sandbox(writable=False))

    def _addressed(self, question: str) -> list[Specialist]:
        team = self.knowledge.team
        if question.lstrip().startswith("@") and not self.squads.agents:
            team.require_members()
        known = [*(member.folder for member in team.members), *self.squads.agents]
        found = mentioned(question, lambda name: team.named(name) or self.squads.named(name), known)
        members = team.in_order([one for one in found if isinstance(one, TeamMember)])
        agents = {one.name: one for one in found if isinstance(one, Specialist)}
        return [*(specialist_for(member, self.knowledge) for member in members), *agents.values()]


@dataclass(frozen=True)
class PipelineMemory:
    """A team file that cannot be read is reported, and never stops a run."""

    context: Context
    knowledge: Knowledge

    def recall(self, role: str, task: str) -> list[str]:
        try:
            if not self.knowledge.team.members:
                return []
            tags = [member.folder for member in members_to_recall(self.knowledge, role, task)]
            similar = [e for found in _similar(self.context, task, tags).values() for e in found]
            recalled = recall(self.knowledge, role, task, similar)
        except BadInput as error:
            self.context.host.progress(f"The {role} works without the team's memory: {error}")
            return []
        return [self.context.host.secrets.redact(entry) for entry in recalled]

    def record(self, run: str, when: datetime, learnings: Sequence[RawLearning]) -> dict[str, str]:
        kept = (
            accept_learnings(learnings, when.date(), self.context.host) if self._has_team() else []
        )
        if not kept:
            return {}
        path, text = run_file(run, when, kept)
        return {self.knowledge.team.project.prefix + path: text}

    def _has_team(self) -> bool:
        try:
            return bool(self.knowledge.team.members)
        except BadInput:  # the roster can be mended later; this run's learnings cannot be had again
            return True


def memory_for(context: Context) -> PipelineMemory:
    return PipelineMemory(context, knowledge_of(context))


def _similar(context: Context, question: str, tags: Sequence[str]) -> dict[str, list[MemoryEntry]]:
    server = memory_server(context) if tags else None
    return server.similar(question, tags) if server else {}
