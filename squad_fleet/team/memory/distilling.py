"""Has a model draw the unmarked learnings out of a transcript, once for each part of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256

from pydantic import BaseModel, Field

from squad_fleet.agent.spec import AgentSpec
from squad_fleet.core.errors import SquadError
from squad_fleet.core.files import write_file
from squad_fleet.core.host import Host
from squad_fleet.core.templates import prompt
from squad_fleet.core.text import in_parts
from squad_fleet.team.memory.knowledge import Knowledge
from squad_fleet.team.memory.search import search
from squad_fleet.team.memory.transcripts import Lesson, marked_decisions, spoken_text

PART_CHARACTERS = 100_000
_KNOWN_ENTRIES = 30


class Lessons(BaseModel):
    learnings: list[Lesson] = Field(description="Empty if nothing will matter next month.")


@dataclass
class ExtractedLessons:
    lessons: list[Lesson] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    """Of the parts that were read in full."""
    error: SquadError | None = None
    """Why the others were not."""


def extract_lessons(
    texts: Sequence[str],
    done: set[str],
    knowledge: Knowledge,
    host: Host,
    converse: Callable[[AgentSpec[Lessons]], Lessons],
) -> ExtractedLessons:
    """The marked decisions need no model, so they are collected whatever becomes of it."""
    found = ExtractedLessons()
    for digest, part, decisions in _parts(texts, knowledge):
        if digest in done:
            continue
        found.lessons += decisions
        # Kept so that a rerun neither pays again nor words the same fact differently.
        kept = host.cache_dir / "distilled-v1" / f"{digest}.json"
        if not kept.exists() and not found.error:
            try:
                lessons = converse(_brief(part, decisions, knowledge, host))
                lessons.learnings = [
                    one for one in lessons.learnings if not host.secrets.find(one.text)
                ]
                write_file(kept, lessons.model_dump_json())
            except SquadError as error:
                found.error = error
        if kept.exists():
            found.lessons += Lessons.model_validate_json(kept.read_bytes()).learnings
            found.digests.append(digest)
    return found


def _parts(texts: Sequence[str], knowledge: Knowledge) -> Iterator[tuple[str, str, list[Lesson]]]:
    def member_name(said: str) -> str | None:
        member = knowledge.team.named(said)
        return member.name if member else None

    for text in map(spoken_text, texts):
        parts = in_parts(text.strip(), PART_CHARACTERS)
        yield from ((_digest(part), part, []) for part in parts[:-1])
        # The last part stands for the whole, so a transcript that grew is looked through again.
        for last in parts[-1:]:
            yield _digest(text.strip()), last, list(marked_decisions(text, member_name))


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:32]


def _brief(
    part: str, decisions: list[Lesson], knowledge: Knowledge, host: Host
) -> AgentSpec[Lessons]:
    members = knowledge.team.members
    recorded = [*knowledge.decisions, *(e for member in members for e in knowledge.history(member))]
    known = [entry.headline for entry in search([part], recorded, _KNOWN_ENTRIES)]
    known += [decision.text for decision in decisions[:100]]
    system = prompt("team", "distil", members=members, known=known)
    return AgentSpec("Scribe", host.secrets.redact(system), host.secrets.redact(part), Lessons)
