"""Chooses the few entries of the team's memory that a prompt gets, by keyword or by meaning.

`look_up` does so for a specialist who is asked a question, and `recall` for a role of the pipeline.
A search by meaning needs a `MemoryServer`: an MCP server with `search_memory` and `save_memory`.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from enum import IntEnum
from hashlib import sha256
from pathlib import Path
from typing import Any, Protocol

from pydantic import AliasChoices, BaseModel, Field, RootModel

from squad_fleet.core.errors import SquadError
from squad_fleet.core.host import Host
from squad_fleet.core.models import validate
from squad_fleet.core.parsers import parse_json
from squad_fleet.core.text import shorten
from squad_fleet.team.keywords import rank, stems
from squad_fleet.team.memory.entries import MemoryEntry, fingerprint, project_first
from squad_fleet.team.memory.knowledge import Knowledge
from squad_fleet.team.roster import TeamMember

MATCHES = 5
RECENT_LINES = 50
ENTRY_CHARACTERS = 2_000
HISTORY_CHARACTERS = 40_000

_BROAD_QUESTION = re.compile(
    r"(?i)\b(?:architect\w*|roadmap|overall|overview|big picture|strategy)\b"
)

MAX_RECALLED = 3
_RECALL_CANDIDATES = 30
# Any issue may say these, so they are no sign that it is about the same thing.
_EVERYDAY_WORDS = """accept bug call case change check code create criteria current error example
expect feat feature file fix function implement instead issue keep let line method missing name
project py remove result return run see set show story support task test time two update user
value"""

MIN_SCORE = 0.7
_MAX_RESULTS = 50
_QUERY_CHARACTERS = 2_000


class LookupTier(IntEnum):
    """The way in which a specialist's history was chosen."""

    SEMANTIC = 1  # what the memory server found
    KEYWORDS = 2
    RECENT = 3
    WHOLE = 4  # for a broad question that matches nothing
    CHARTER = 5  # there is no history


def look_up(
    queries: Sequence[str], history: Sequence[MemoryEntry], similar: Sequence[MemoryEntry] = ()
) -> tuple[LookupTier, list[MemoryEntry]]:
    """Choose what a specialist is shown of its history, by the first tier that suffices.

    `queries` is the question, then what came with it. `similar` is from the memory server.
    """
    if len(similar) >= 2:
        return LookupTier.SEMANTIC, [excerpt(entry, queries[0]) for entry in similar[:MATCHES]]
    if matches := search(queries, history, MATCHES):
        return LookupTier.KEYWORDS, matches
    learned = [entry for entry in history if not entry.is_background]
    if not learned:
        return LookupTier.CHARTER, []
    recent = _last_lines([entry for entry in learned if entry.layer == learned[0].layer])
    if len(recent) < len(learned) and _BROAD_QUESTION.search(queries[0]):
        return LookupTier.WHOLE, whole_history(history)
    return LookupTier.RECENT, _as_many_as_fit(recent)[::-1]


def recall(knowledge: Knowledge, role: str, task: str, similar: Sequence[MemoryEntry]) -> list[str]:
    """Choose the entries and decisions that bear on a role's task, as a prompt has them.

    `similar` is from the memory server, and comes first if it has enough.
    """
    members = members_to_recall(knowledge, role, task)
    histories = [entry for member in members for entry in knowledge.history(member)]
    entries = [entry for entry in knowledge.decisions[::-1] + histories if not entry.is_background]
    positions = rank(task, [entry.content for entry in entries], _RECALL_CANDIDATES)
    related = _related(task, [entries[position] for position in positions])
    chosen: dict[str, MemoryEntry] = {}
    for entry in [*(similar[:2] if len(similar) >= 2 else []), *related]:
        # A decision is also in the history of the member who keeps it.
        chosen.setdefault(fingerprint(entry.field("What") or entry.content), entry)
    return [excerpt(entry, task).shown for entry in list(chosen.values())[:MAX_RECALLED]]


def members_to_recall(knowledge: Knowledge, role: str, task: str) -> list[TeamMember]:
    """List whose histories a role draws on: its advisers, the task's owners and the Lead."""
    routed = knowledge.router.matching(task)
    return list(dict.fromkeys([*knowledge.advisers(role), *routed, knowledge.team.lead]))


def search(queries: Sequence[str], entries: Sequence[MemoryEntry], limit: int) -> list[MemoryEntry]:
    """Find the best matches of the first query that has any, the project's before global ones."""
    newest = _newest_first(entries)
    texts = [entry.content for entry in newest]
    for query in queries:
        if best := [excerpt(newest[position], query) for position in rank(query, texts, limit)]:
            return project_first(best)
    return []


def whole_history(entries: Sequence[MemoryEntry]) -> list[MemoryEntry]:
    """Return all entries, oldest first. If not all fit, the project's newest are kept."""
    return project_first(_as_many_as_fit(_newest_first(entries))[::-1])


def excerpt(entry: MemoryEntry, query: str) -> MemoryEntry:
    """Cut a long entry down to its opening and the lines that match the query."""
    title = shorten(entry.title, 200)
    if len(entry.text) <= ENTRY_CHARACTERS:
        return replace(entry, title=title)
    lines = [shorten(line, ENTRY_CHARACTERS // 2) for line in entry.text.split("\n") if line]
    kept, room = [], ENTRY_CHARACTERS
    for position in dict.fromkeys([*rank(query, lines, MATCHES), *range(len(lines))]):
        room -= len(lines[position]) + 1
        if room < 0:
            break
        kept.append(position)
    return replace(entry, title=title, text="\n".join([*(lines[i] for i in sorted(kept)), "[…]"]))


def _newest_first(entries: Sequence[MemoryEntry]) -> list[MemoryEntry]:
    return sorted(entries, key=lambda entry: (entry.layer == "project", entry.date))[::-1]


def _last_lines(entries: list[MemoryEntry]) -> list[MemoryEntry]:
    """Return the entries that reach into the last lines of the file, the last first."""
    last: list[MemoryEntry] = []
    room = RECENT_LINES
    for entry in reversed(entries):
        if room <= 0:
            break
        last.append(entry)
        room -= entry.content.count("\n") + 1
    return last


def _as_many_as_fit(entries: Iterable[MemoryEntry]) -> list[MemoryEntry]:
    kept, room = [], HISTORY_CHARACTERS
    for entry in (excerpt(entry, "") for entry in entries):
        room -= len(entry.shown)
        if room < 0:
            break
        kept.append(entry)
    return kept


def _related(task: str, candidates: list[MemoryEntry]) -> list[MemoryEntry]:
    """Keep those that share more words with the task than texts of their length do by chance."""
    headline = task.strip().partition("\n")[0]
    everyday, title, body, *stemmed = stems(
        [_EVERYDAY_WORDS, headline, task, *(entry.content for entry in candidates)]
    )
    title, body = title - everyday, body - everyday
    return [
        entry
        for entry, words in zip(candidates, stemmed, strict=True)
        if len(words & title) + len(words & body) >= 2 + len(words) * len(body) // 1000
    ]


class MemoryConnection(Protocol):
    """An open session with the memory server."""

    def call(self, tool: str, arguments: dict[str, Any]) -> str:
        """Call one of the server's tools, and return the text of its answer."""


class _Hit(BaseModel):
    content: str = Field(validation_alias=AliasChoices("content", "text", "memory"))
    score: float = Field(validation_alias=AliasChoices("score", "relevance", "similarity"))
    tags: list[str] = []
    metadata: dict[str, Any] = {}


@dataclass(frozen=True)
class MemoryServer:
    """One project's entries on the server, tagged by agent."""

    connect: Callable[[], AbstractContextManager[MemoryConnection]]
    project: str
    receipts: Path
    """Lists what the server is known to hold. Losing it costs one search for each entry."""
    host: Host

    def similar(self, question: str, agents: Sequence[str]) -> dict[str, list[MemoryEntry]]:
        """Find each agent's entries that resemble the question, best first.

        A failure is reported and nothing is returned, so that the next tier takes over.
        """
        try:
            with self.connect() as server:
                return {agent: self._search(server, question, agent) for agent in agents}
        except SquadError as error:
            self.host.progress(f"Searching by keyword, since the memory server failed: {error}")
            return {}

    def save(self, entries: Mapping[str, Sequence[MemoryEntry]]) -> int:
        """Ensure that the server holds each agent's entries, and return how many it lacked."""
        held = set(self.receipts.read_text().split()) if self.receipts.exists() else set()
        waiting = {}
        for agent, history in entries.items():
            for entry in history:
                digest = sha256(f"{agent}\n{entry.content}".encode()).hexdigest()[:24]
                if digest not in held and not self.host.secrets.find(entry.content):
                    waiting[digest] = agent, entry
        if not waiting:
            return 0
        saved = 0
        self.receipts.parent.mkdir(parents=True, exist_ok=True)
        with self.connect() as server, self.receipts.open("a") as receipts:
            for digest, (agent, entry) in waiting.items():
                saved += self._ensure(server, agent, entry)
                print(digest, file=receipts, flush=True)
        return saved

    def _ensure(self, server: MemoryConnection, agent: str, entry: MemoryEntry) -> bool:
        content = excerpt(entry, "").content
        if any(held.text == content for held in self._search(server, content, agent)):
            return False
        memory = {"content": content, "tags": self._tags(agent), "metadata": {"date": entry.date}}
        server.call("save_memory", memory)
        return True

    def _search(self, server: MemoryConnection, question: str, agent: str) -> list[MemoryEntry]:
        query = self.host.secrets.redact(question)[:_QUERY_CHARACTERS]
        asked = {"query": query, "tags": self._tags(agent), "limit": _MAX_RESULTS}
        hits = sorted(_parse_hits(server.call("search_memory", asked)), key=lambda hit: -hit.score)
        # Not every server filters by tag, and one server may hold many projects.
        return [
            MemoryEntry("", hit.content, str(hit.metadata.get("date", "")))
            for hit in hits
            if hit.score > MIN_SCORE and self._is_for(agent, hit.tags)
        ]

    def _tags(self, agent: str) -> list[str]:
        return [agent, f"project:{self.project}"]

    def _is_for(self, agent: str, tags: list[str]) -> bool:
        projects = {tag for tag in tags if tag.startswith("project:")}
        is_ours = not projects or f"project:{self.project}" in projects
        return is_ours and (not tags or agent in tags)


def _parse_hits(answer: str) -> list[_Hit]:
    if not answer.lstrip().startswith(("[", "{")):  # a sentence, saying that nothing was found
        return []
    data = parse_json(answer, "Its answer")
    found = data.get("results", data.get("memories", [data])) if isinstance(data, dict) else data
    return validate(RootModel[list[_Hit]], found, "Its answer").root
