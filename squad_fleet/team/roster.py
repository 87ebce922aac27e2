"""Who is on a team, and which of the five standing seats each could fill."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from squad_fleet.core.errors import BadInput
from squad_fleet.core.markdown import MarkdownTable, Section, parse, plain, words
from squad_fleet.team.layers import TeamLayer


class TeamPosition(Enum):
    """In the order in which answers are shown."""

    LEAD = "🎯", "Lead"
    BACKEND = "🔧", "Backend Engineer"
    FRONTEND = "🎨", "Frontend Engineer"
    TESTER = "🧪", "Tester"
    SCRIBE = "📝", "Scribe"

    def __init__(self, emoji: str, role: str) -> None:
        self.emoji = emoji
        self.role = role

    @property
    def stand_in(self) -> "TeamMember":
        return TeamMember(self.name.title(), self.role, self.name.lower(), "built-in")


# The most telling first: a "QA Lead" is a tester.
_POSITION_PATTERNS = {
    TeamPosition.SCRIBE: r"scribe|session logger",
    TeamPosition.TESTER: r"test(?:s|er|ing)?|qa|quality",
    TeamPosition.FRONTEND: r"front ?end|ui",
    TeamPosition.BACKEND: r"back ?end|core(?: \w+)? (?:dev|developer|engineer)|full ?stack",
    TeamPosition.LEAD: r"lead|architect",
}


@dataclass(frozen=True)
class TeamMember:
    name: str
    role: str
    folder: str
    """The name of its folder in `agents/`."""
    layer: str
    alias: str = ""
    is_active: bool = True

    @property
    def seat(self) -> TeamPosition | None:
        return position_of(self.name) or position_of(self.role)

    @property
    def names(self) -> set[str]:
        return {name_key(name) for name in (self.name, self.folder, self.alias)} - {""}


def position_of(title: str) -> TeamPosition | None:
    spoken = words(title)
    return next(
        (
            seat
            for seat, sign in _POSITION_PATTERNS.items()
            if re.search(rf"\b(?:{sign})\b", spoken)
        ),
        None,
    )


def name_key(name: str) -> str:
    """`Dr. Sarah`, `dr-sarah` and `DrSarah` are one name."""
    return words(name).replace(" ", "")


# SEAM: Reads `team.md`: tables of members, a heading for each member, or a plain list.
_ROSTER = re.compile(r"\b(?:members?|roster|agents|crew|cast|specialists|team|squad|active)\b")
_OTHERS = re.compile(
    r"\b(?:coordinator|coding agent|humans?|context|labels|routing|issue source)\b"
)
_GONE = re.compile(
    r"\b(?:inactive|not active|removed?|retired|alumni|disabled|former|archived|excluded?)\b"
)
_SAYS_GONE = re.compile(rf"{_GONE.pattern}(?: (?:\d|in |on |since |for |from |by ).*)?")
_NAME_COLUMNS = ("name", "agent", "member", "agent name", "cast name", "team member", "specialist")
_ROLE_COLUMNS = ("role", "title", "specialty", "speciality", "domain", "focus", "responsibility")
_NAME_AND_ROLE = re.compile(r"(.+?)(?:\s*[—–:|]\s*|\s+--?\s+|\s*\()(.*)")
_NUMBERED = re.compile(r"(?i)\W*(?:agent|member) ?#?\d* ?[:.—–-] ?(.+)")
_CHARTER_PATH = re.compile(r"agents[/\\](\w[\w.-]*)[/\\]")
_LONGEST_NAME = 4  # words; anything longer is a sentence


def read_roster(layer: TeamLayer) -> list[TeamMember] | None:
    """None if the layer has no team. Members that it removes are listed as not active."""
    text = layer.read("team.md")
    if text is None:
        charters = (
            re.fullmatch(r"agents/([^_/][^/]*)/charter\.md", p) for p in layer.paths("agents")
        )
        return [_member(found[1], "", layer.name) for found in charters if found] or None
    return require_roster(text, f"{layer.shown}team.md", layer.name)


def require_roster(text: str, name: str, layer: str = "project") -> list[TeamMember]:
    members = parse_roster(text, layer)
    if members is None:
        raise BadInput(
            f"{name}: no roster was found. Under `## Members`, add a table "
            "with Name and Role columns, or a list such as `- Backend: Backend Engineer`."
        )
    return members


def parse_roster(text: str, layer: str) -> list[TeamMember] | None:
    """None if nothing in `text` is a roster; an empty table is a roster without members."""
    sections = list(_candidates(parse(text), is_gone=False))
    tables = [(t, gone) for section, gone in sections for t in section.tables if _is_roster(t)]
    members = [member for table, gone in tables for member in _in_table(table, layer, gone)]
    for read in (_in_headings, _in_list):
        is_found = any(member.is_active for member in members)
        wanted = [(section, gone) for section, gone in sections if gone or not (is_found or tables)]
        members += [member for section, gone in wanted for member in read(section, layer, gone)]
    unique: dict[str, TeamMember] = {}
    for member in members:
        if name_key(member.name) and (name_key(member.name) not in unique or not member.is_active):
            unique[name_key(member.name)] = member
    return list(unique.values()) if unique or tables else None


def _candidates(section: Section, is_gone: bool) -> Iterator[tuple[Section, bool]]:
    yield section, is_gone
    for child in section.children:
        title = words(child.title) if child.level > 1 else ""
        if not _OTHERS.search(title):
            yield from _candidates(child, is_gone or bool(_GONE.search(title)))


def _is_roster(table: MarkdownTable) -> bool:
    described = table.column(*_ROLE_COLUMNS, "charter", "status", "active")
    return table.column(*_NAME_COLUMNS) is not None and described is not None


def _in_table(table: MarkdownTable, layer: str, is_gone: bool) -> Iterator[TeamMember]:
    def cell(row: list[str], *names: str) -> str:
        column = table.column(*names)
        return "" if column is None else row[column]

    for row in table.rows:
        name, role = cell(row, *_NAME_COLUMNS), plain(cell(row, *_ROLE_COLUMNS))
        if (
            "{" in name
            or name_key(name) == "copilot"
            or (name_key(name), name_key(role)) == ("squad", "coordinator")
        ):
            continue
        is_off = _GONE.search(words(cell(row, "status"))) or name_key(cell(row, "active")) == "no"
        gone = is_gone or bool(is_off) or "~~" in name
        yield _member(plain(name), role, layer, gone, " ".join(row), plain(cell(row, "alias")))


def _in_headings(section: Section, layer: str, is_gone: bool) -> Iterator[TeamMember]:
    for child in section.children:
        numbered = _NUMBERED.fullmatch(child.title)
        name, role = _split(numbered[1] if numbered else child.title)
        stated = re.search(r"^[^\w\n]*role\**:\**(.+)", child.body, re.IGNORECASE | re.MULTILINE)
        is_listed = role and section.level > 0 and _is_roster_title(section, is_gone)
        is_member = (numbered or stated or is_listed) and not _OTHERS.search(words(name))
        if child.level > 1 and is_member:
            status = re.search(r"^[^\w\n]*status\W.*", child.body, re.IGNORECASE | re.MULTILINE)
            gone = is_gone or bool(status and _GONE.search(words(status[0])))
            yield _member(name, role or plain(stated[1] if stated else ""), layer, gone, child.body)


def _in_list(section: Section, layer: str, is_gone: bool) -> Iterator[TeamMember]:
    if not _is_roster_title(section, is_gone):
        return
    for item in (item for item in section.items if item.depth == 1):
        text = re.sub(r"^\[[ xX]\]", "", plain(item.text))
        order = re.match(r"(add|remove)\b:?\s*(.+)", text, re.IGNORECASE)
        name, role = _split(order[2] if order else text)
        # "Cleans archived records" describes the work; "(archived)" and "— removed" the member.
        remarks = [words(part) for part in re.split(r"[—–:,()\[\]]| - ", text)]
        is_off = (
            item.text.startswith(("~~", "[ ]", "-"))
            or (order and order[1].lower() == "remove")
            or any(_SAYS_GONE.fullmatch(remark) for remark in remarks)
        )
        is_field = name_key(name) in {
            "project",
            "owner",
            "created",
            "stack",
            "description",
            "universe",
        }
        if len(name.split()) <= _LONGEST_NAME and not is_field and not name.endswith("."):
            role = re.sub(r"(?i)\W*\bactive\W*$", "", role)
            yield _member(name, role, layer, is_gone or bool(is_off), item.text)


def _is_roster_title(section: Section, is_gone: bool) -> bool:
    title = words(section.title)
    return is_gone or section.level < 2 or title in {"add", "added"} or bool(_ROSTER.search(title))


def _split(text: str) -> tuple[str, str]:
    found = _NAME_AND_ROLE.fullmatch(" ".join(text.split()))
    name, role = found.groups() if found else (text.strip(), "")
    return name, role.replace(")", "", 1) if role.count(")") > role.count("(") else role


def _member(
    name: str, role: str, layer: str, is_gone: bool = False, source: str = "", alias: str = ""
) -> TeamMember:
    name, role = _undecorated(name), _undecorated(role)
    seat = next(
        (s for s in TeamPosition if name_key(name) in {name_key(s.name), name_key(s.role)}), None
    )
    linked = _CHARTER_PATH.search(source)
    usual = seat.name.lower() if seat else words(name.partition("(")[0]).replace(" ", "-")
    role = role or (seat.role if seat else "")
    return TeamMember(name, role, linked[1] if linked else usual, layer, alias, not is_gone)


def _undecorated(text: str) -> str:
    """Without the emoji and marks around it."""
    found = re.search(r"\.?[^\W_](?:.*[\w)+#.])?", text)
    return found[0] if found else ""
