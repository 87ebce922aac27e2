"""The use case behind `squad sync`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from functools import cache

from squad_fleet.agent.loop import run_agent
from squad_fleet.agent.meter import Meter
from squad_fleet.agent.spec import AgentSpec
from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.files import read_text
from squad_fleet.core.locks import locked
from squad_fleet.services.context import Context
from squad_fleet.services.governance import gate_for, spending
from squad_fleet.services.memory import knowledge_of, memory_server
from squad_fleet.team.layers import MAX_BYTES
from squad_fleet.team.memory.knowledge import Knowledge
from squad_fleet.team.memory.learnings import accept_learnings
from squad_fleet.team.memory.sync import Addition, apply_sync, plan_sync, read_ledger
from squad_fleet.team.memory.transcripts import ExtractedLessons, Lessons, extract_lessons

HANDOFFS = ".contextkit/squad"


class ModelNotConfigured(SquadError):
    """None is set up, which a sync can do without."""


@dataclass
class MemorySyncReport:
    added: list[Addition]
    folded: list[str]
    passed_to_server: int = 0
    problems: list[str] = field(default_factory=list)


def sync_memory(context: Context, transcripts: Sequence[str]) -> MemorySyncReport:
    """Without transcripts, it reads the handoffs of local runs."""
    host = context.host
    knowledge_of(context).team.require_members()
    with locked(context.root):  # the folder itself, which leaves no file for git to see
        knowledge = knowledge_of(context)
        found = _harvest(context, knowledge, transcripts or _handoffs(context))
        changes = plan_sync(
            knowledge, accept_learnings(found.lessons, host.clock.now().date(), host), host
        )
        apply_sync(changes, found.digests, context.root, knowledge.team.project, gate_for(context))
        synced = MemorySyncReport(changes.added, list(changes.sources))
        if isinstance(found.error, ModelNotConfigured):
            host.progress(f"Only marked decisions were collected. {found.error}")
        elif found.error:
            synced.problems.append(f"Only marked decisions were collected. {found.error}")
        try:
            synced.passed_to_server = _pass_to_server(context)
        except SquadError as error:
            synced.problems.append(f"The next sync will pass on what the server lacks. {error}")
    return synced


def _handoffs(context: Context) -> list[str]:
    """Those that were archived, beside the folder or in it, too."""
    paths = context.files.paths(HANDOFFS.partition("/")[0])
    found = (p for p in paths if p.startswith(HANDOFFS) and fnmatch(p, "*/handoff*.md"))
    return [read_text(context.files, path, MAX_BYTES) or "" for path in found]


def _harvest(context: Context, knowledge: Knowledge, texts: Sequence[str]) -> ExtractedLessons:
    done = set(read_ledger(knowledge.team.project).read)
    with ExitStack() as stack:

        @cache
        def meter() -> Meter:
            return stack.enter_context(spending(context, "sync"))

        def ask_model(brief: AgentSpec[Lessons]) -> Lessons:
            cheap = replace(brief, model=context.config.cheap_model)
            try:
                model = context.model
            except BadInput as error:
                raise ModelNotConfigured(str(error)) from error
            return run_agent(model, meter(), cheap)

        return extract_lessons(texts, done, knowledge, context.host, ask_model)


def _pass_to_server(context: Context) -> int:
    server = memory_server(context)
    if not server:
        return 0
    knowledge = knowledge_of(context)
    members = knowledge.team.members
    return server.save({member.folder: knowledge.synced_history(member) for member in members})
