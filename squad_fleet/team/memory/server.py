"""Semantic memory, through an MCP server with the tools `search_memory` and `save_memory`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Protocol

from pydantic import AliasChoices, BaseModel, Field, RootModel

from squad_fleet.core.errors import SquadError
from squad_fleet.core.host import Host
from squad_fleet.core.models import validate
from squad_fleet.core.parsers import parse_json
from squad_fleet.team.memory.entries import MemoryEntry
from squad_fleet.team.memory.search import excerpt

MIN_SCORE = 0.7
_MAX_RESULTS = 50
_QUERY_CHARACTERS = 2_000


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
        waiting = {
            sha256(f"{agent}\n{entry.content}".encode()).hexdigest()[:24]: (agent, entry)
            for agent, of_agent in entries.items()
            for entry in of_agent
        }
        waiting = {
            digest: (agent, entry)
            for digest, (agent, entry) in waiting.items()
            if digest not in held and not self.host.secrets.find(entry.content)
        }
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
