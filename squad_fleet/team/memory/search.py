"""Chooses what an agent is shown of its history: the first tier that suffices."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import IntEnum

from squad_fleet.core.text import shorten
from squad_fleet.team.keywords import rank, stems
from squad_fleet.team.memory.entries import MemoryEntry, fingerprint
from squad_fleet.team.memory.knowledge import Knowledge
from squad_fleet.team.roster import TeamMember

MATCHES = 5
RECENT_LINES = 50
ENTRY_CHARACTERS = 2_000
HISTORY_CHARACTERS = 40_000

_BROAD_QUESTION = re.compile(
    r"(?i)\b(?:architect\w*|roadmap|overall|overview|big picture|strategy)\b"
)


class LookupTier(IntEnum):
    SEMANTIC = 1
    KEYWORDS = 2
    RECENT = 3
    WHOLE = 4
    CHARTER = 5


def look_up(
    queries: Sequence[str], history: Sequence[MemoryEntry], similar: Sequence[MemoryEntry] = ()
) -> tuple[LookupTier, list[MemoryEntry]]:
    """`queries` is the question, then what came with it; `similar` is from the memory server."""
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
    return LookupTier.RECENT, _within_bounds(recent)[::-1]


def search(queries: Sequence[str], entries: Sequence[MemoryEntry], limit: int) -> list[MemoryEntry]:
    """The best matches of the first query that has any, the project's before the global ones."""
    newest = _newest_first(entries)
    texts = [entry.content for entry in newest]
    for query in queries:
        if best := [excerpt(newest[position], query) for position in rank(query, texts, limit)]:
            return sorted(best, key=lambda entry: entry.layer != "project")
    return []


def whole_history(entries: Sequence[MemoryEntry]) -> list[MemoryEntry]:
    """Oldest first. If not all fit, the project's newest are kept."""
    kept = _within_bounds(_newest_first(entries))
    kept.reverse()
    return sorted(kept, key=lambda entry: entry.layer != "project")


def excerpt(entry: MemoryEntry, query: str) -> MemoryEntry:
    """A long entry is cut down to its opening and the lines that match."""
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
    """The entries that reach into the last lines of the file, the last first."""
    last: list[MemoryEntry] = []
    room = RECENT_LINES
    for entry in reversed(entries):
        if room <= 0:
            break
        last.append(entry)
        room -= entry.content.count("\n") + 1
    return last


def _within_bounds(entries: Iterable[MemoryEntry]) -> list[MemoryEntry]:
    kept, room = [], HISTORY_CHARACTERS
    for entry in (excerpt(entry, "") for entry in entries):
        room -= len(entry.shown)
        if room < 0:
            break
        kept.append(entry)
    return kept


# SEAM: The few entries and decisions that bear on a task of the pipeline.
MAX_RECALLED = 3
_CANDIDATES = 30
# Any issue may say these, so they are no sign that it is about the same thing.
_EVERYDAY = """accept bug call case change check code create criteria current error example expect
feat feature file fix function implement instead issue keep let line method missing name project
py remove result return run see set show story support task test time two update user value"""


def members_to_recall(knowledge: Knowledge, role: str, task: str) -> list[TeamMember]:
    routed = knowledge.router.matching(task)
    return list(dict.fromkeys([*knowledge.advisers(role), *routed, knowledge.team.lead]))


def recall(knowledge: Knowledge, role: str, task: str, similar: Sequence[MemoryEntry]) -> list[str]:
    """`similar` is from the memory server, and comes first if it has enough."""
    histories = [
        e for member in members_to_recall(knowledge, role, task) for e in knowledge.history(member)
    ]
    entries = [entry for entry in knowledge.decisions[::-1] + histories if not entry.is_background]
    positions = rank(task, [entry.content for entry in entries], _CANDIDATES)
    related = _related(task, [entries[position] for position in positions])
    chosen: dict[str, MemoryEntry] = {}
    for entry in [*(similar[:2] if len(similar) >= 2 else []), *related]:
        # A decision is also in the history of the member who keeps it.
        chosen.setdefault(fingerprint(entry.field("What") or entry.content), entry)
    return [excerpt(entry, task).shown for entry in list(chosen.values())[:MAX_RECALLED]]


def _related(task: str, candidates: list[MemoryEntry]) -> list[MemoryEntry]:
    """Those that share more words with the task than two texts of their length do by chance."""
    headline = task.strip().partition("\n")[0]
    everyday, title, body, *said = stems(
        [_EVERYDAY, headline, task, *(e.content for e in candidates)]
    )
    title, body = title - everyday, body - everyday
    return [
        entry
        for entry, words in zip(candidates, said, strict=True)
        if len(words & title) + len(words & body) >= 2 + len(words) * len(body) // 1000
    ]
