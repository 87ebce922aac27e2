"""ContextKit's handoff file, edited in place so that whatever others wrote in it stays."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from squad_fleet.core.markdown import parse, words
from squad_fleet.core.markdown_lines import MarkdownSpan, scan_lines
from squad_fleet.core.text import bullets
from squad_fleet.pipeline.roles import ALL_ROLES, PRODUCT_OWNER, SEQUENCE, Role

# Lines of free text that would be read as structure get a backslash, as in Markdown.
_STRUCTURE = re.compile(r"\\* *(?:#{2,3}\s|---+\s*$|status *:|```|~~~)", re.IGNORECASE)
_NUMBERED = re.compile(r"Q(\d+) *: *(.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class RoleQuestion:
    """A numbered question from one role to an earlier one."""

    asker: Role
    asked: Role
    number: int
    text: str


class Handoff:
    """The Markdown through which the roles pass on a task.

    A header of `key: value` fields comes first. Each role then has a `##` section, with its own
    fields and with titled `###` parts.
    """

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")

    @classmethod
    def new(cls, task: str, created: datetime) -> Self:
        """Start a handoff with an empty section for each role. It is the first role's turn."""
        header = f"# Squad Handoff\n\ntask:\nstatus:\ncreated: {created:%Y-%m-%dT%H:%M:%SZ}\n"
        sections = (f"## {role.section}\n\nstatus: pending\n" for role in ALL_ROLES)
        handoff = cls("\n---\n\n".join([header, *sections]))
        handoff.set_field("task", task)
        handoff.status = SEQUENCE[0].key
        return handoff

    def __str__(self) -> str:
        return "\n".join(self._lines)

    def replace(self, text: str) -> None:
        """Take another text, in place, so that all who hold this handoff see it."""
        self._lines = text.split("\n")

    @property
    def status(self) -> str:
        """Whose turn it is: a role's key, one of the `-clarify` states, or `done`."""
        return self.field("status").lower()

    @status.setter
    def status(self, value: str) -> None:
        self.set_field("status", value)

    def field(self, key: str, role: Role | None = None) -> str:
        """Return the value of a field of the header, or of the role's section, or nothing."""
        line = self._field_line(key, self._field_span(role))
        return "" if line is None else self._lines[line].partition(":")[2].strip()

    def set_field(self, key: str, value: str, role: Role | None = None) -> None:
        """Set or add a field of the header, or of the role's section, on one line."""
        if role:
            self._ensure_section(role)
        span, written = self._field_span(role), f"{key}: {' '.join(value.splitlines())}".rstrip()
        if (line := self._field_line(key, span)) is None:
            self._lines.insert(span.stop, written)
        else:
            self._lines[line] = written

    def titles(self, role: Role) -> list[str]:
        """List the titles of the parts in the role's section."""
        return [title for title, _ in self._spans_below(3, self._section(role) or range(0))]

    def read(self, role: Role, title: str) -> str:
        """Return the text of one part of the role's section, or nothing if it is missing."""
        span = self._part(role, title) or range(0)
        lines = self._lines[span.start : span.stop]
        unescaped = _map_structural(lines, lambda line: line.removeprefix("\\"))
        return "\n".join(unescaped).strip("\n")

    def write(self, role: Role, title: str, text: str) -> None:
        """Replace one part of the role's section. An empty part is never added."""
        escaped = _map_structural(text.strip("\n").split("\n"), lambda line: "\\" + line)
        body = ["", *escaped] if text.strip() else []
        if (span := self._part(role, title)) is not None:
            self._lines[span.start : span.stop] = body
        elif body:
            end = self._ensure_section(role).stop
            self._lines[end:end] = ["", f"### {title}", *body]

    def append(self, role: Role, title: str, text: str) -> None:
        """Add lines to one part of the role's section, which is made if it is missing."""
        self.write(role, title, f"{self.read(role, title)}\n{text}")

    def items(self, role: Role, title: str) -> list[str]:
        """Return the top-level list entries of one part, without their check boxes."""
        found = (item for part in parse(self.read(role, title)).walk() for item in part.items)
        return [re.sub(r"^\[[ xX]\] *", "", item.text) for item in found if item.depth == 1]

    def excerpt(self, roles: Iterable[Role]) -> str:
        """Join the sections of these roles, leaving out those that have no parts."""
        spans = (span for role in roles if (span := self._section(role)) is not None)
        sections = ("\n".join(self._lines[span.start - 1 : span.stop]) for span in spans)
        return "\n\n".join(section for section in sections if "\n### " in section)

    def ask(self, asker: Role, asked: Role, text: str) -> RoleQuestion:
        """Record a question in the asker's section, under the next free number."""
        number = 1 + max((known.number for known in self._questions(asker, asked)), default=0)
        self.append(asker, f"Questions for {asked.short}", bullets([f"Q{number}: {text}"]))
        return RoleQuestion(asker, asked, number, text)

    def answer(self, question: RoleQuestion, text: str) -> None:
        """Record the answer in the section of the role that was asked."""
        line = f'Q{question.number} from {question.asker.short}: "{question.text}" → "{text}"'
        self.append(question.asked, "Answers", bullets([line]))

    def unanswered(self, asked: Role) -> list[RoleQuestion]:
        """List the questions of later roles that this one has not answered yet."""
        answers = self.read(asked, "Answers")
        return [
            question
            for asker in asked.later_roles
            for question in self._questions(asker, asked)
            if not re.search(rf"Q{question.number} from {asker.short}", answers, re.IGNORECASE)
        ]

    @property
    def questions_for_a_person(self) -> list[str]:
        """The Product Owner's open questions, which only a person can answer."""
        return [question.text for question in self._questions(PRODUCT_OWNER, PRODUCT_OWNER)]

    def clarify(self, text: str) -> None:
        """Add what a person has said to the spec, and close the questions that were open."""
        self.append(PRODUCT_OWNER, "User Clarifications", text)
        self.write(PRODUCT_OWNER, "Questions for PO", "")

    def _questions(self, asker: Role, asked: Role) -> Iterator[RoleQuestion]:
        for place, item in enumerate(self.items(asker, f"Questions for {asked.short}"), 1):
            numbered = _NUMBERED.match(item)
            number, text = (int(numbered[1]), numbered[2]) if numbered else (place, item)
            yield RoleQuestion(asker, asked, number, text)

    def _section(self, role: Role) -> range | None:
        wanted = _section_name(role.section)
        sections = self._spans_below(2, range(len(self._lines)))
        return next((span for title, span in sections if _section_name(title) == wanted), None)

    def _ensure_section(self, role: Role) -> range:
        if (span := self._section(role)) is not None:
            return span
        later = (self._section(other) for other in role.later_roles)
        section = [f"## {role.section}", "", "status: pending", ""]
        if (following := next((span for span in later if span is not None), None)) is None:
            self._lines += ["", "---", "", *section]
        else:
            self._lines[following.start - 1 : following.start - 1] = [*section, "---", ""]
        return self._ensure_section(role)

    def _part(self, role: Role, title: str) -> range | None:
        parts = self._spans_below(3, self._section(role) or range(0))
        return next((span for found, span in parts if words(found) == words(title)), None)

    def _field_span(self, role: Role | None) -> range:
        """Find the lines before the first heading of the file, or of the role's section."""
        span = (self._section(role) or range(0)) if role else range(len(self._lines))
        first = next((heading.start for heading in self._headings(span)), span.stop)
        return self._trimmed(span.start, first)

    def _field_line(self, key: str, span: range) -> int | None:
        pattern = re.compile(rf"\s*{re.escape(key)}\s*:", re.IGNORECASE)
        return next((line for line in span if pattern.match(self._lines[line])), None)

    def _spans_below(self, level: int, span: range) -> Iterator[tuple[str, range]]:
        """Yield each heading of that level with the lines under it."""
        headings = [heading for heading in self._headings(span) if heading.level == level]
        stops = [*(heading.start for heading in headings[1:]), span.stop]
        for heading, stop in zip(headings, stops, strict=False):
            yield heading.title, self._trimmed(heading.stop, stop)

    def _headings(self, span: range) -> Iterator[MarkdownSpan]:
        found = scan_lines(self._lines, margin_only=True)
        return (each for each in found if each.level in {2, 3} and each.start in span)

    def _trimmed(self, start: int, stop: int) -> range:
        """Drop the empty lines and the rule that separate a span from what follows."""
        while stop > start and self._lines[stop - 1].rstrip(" ") in {"", "---"}:
            stop -= 1
        return range(start, stop)


def _section_name(title: str) -> str:
    """Drop the number and `(Optional)`, which differ between ContextKit's versions."""
    return re.sub(r"^\d+ | optional$", "", words(title))


def _map_structural(lines: list[str], change: Callable[[str], str]) -> list[str]:
    """Change each line outside a fence that looks like the handoff's own structure."""
    fences = (span for span in scan_lines(lines, margin_only=True) if span.kind == "fence")
    fenced = {number for fence in fences for number in range(fence.start, fence.stop)}
    return [
        change(line) if number not in fenced and _STRUCTURE.match(line) else line
        for number, line in enumerate(lines)
    ]
