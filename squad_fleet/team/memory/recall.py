"""The few entries and decisions that bear on a task of the pipeline."""

from collections.abc import Sequence

from squad_fleet.team.keywords import rank, stems
from squad_fleet.team.members import TeamMember
from squad_fleet.team.memory.entries import MemoryEntry, fingerprint
from squad_fleet.team.memory.knowledge import Knowledge
from squad_fleet.team.memory.search import excerpt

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
