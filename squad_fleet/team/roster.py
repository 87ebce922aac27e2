"""The members of a team, read from `team.md`: tables, a heading for each, or a plain list."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

from squad_fleet.core.errors import BadInput
from squad_fleet.core.markdown import MarkdownTable, Section, parse, plain, words
from squad_fleet.team.layers import TeamLayer

_ROSTER_TITLE = re.compile(
    r"\b(?:members?|roster|agents|crew|cast|specialists|team|squad|active)\b|^add(?:ed)?$"
)
_OTHER_SECTION = re.compile(
    r"\b(?:coordinator|coding agent|humans?|context|labels|routing|issue source)\b"
)
_INACTIVE = re.compile(
    r"\b(?:inactive|not active|removed?|retired|alumni|disabled|former|archived|excluded?)\b"
)
_INACTIVE_REMARK = re.compile(rf"{_INACTIVE.pattern}(?: (?:\d|in |on |since |for |from |by ).*)?")
_NAME_COLUMNS = ("name", "agent", "member", "agent name", "cast name", "team member", "specialist")
_ROLE_COLUMNS = ("role", "title", "specialty", "speciality", "domain", "focus", "responsibility")
_NAME_AND_ROLE = re.compile(r"(.+?)(?:\s*[—–:|]\s*|\s+--?\s+|\s*\()(.*)")
_NUMBERED = re.compile(r"(?i)\W*(?:agent|member) ?#?\d* ?[:.—–-] ?(.+)")
_CHARTER_FILE = re.compile(r"agents/([^_/][^/]*)/charter\.md")
_CHARTER_LINK = re.compile(r"agents[/\\](\w[\w.-]*)[/\\]")
_PROJECT_FIELDS = {"project", "owner", "created", "stack", "description", "universe"}
_MAX_NAME_WORDS = 4  # anything longer is a sentence


class TeamPosition(Enum):
    """One of the five standard positions, in the order in which answers are shown."""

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
        """The built-in member who fills the position if the team has nobody for it."""
        return TeamMember(self.name.title(), self.role, self.name.lower(), "built-in")


# The most specific first: a "QA Lead" is a tester.
_POSITION_PATTERNS = {
    TeamPosition.SCRIBE: r"scribe|session logger",
    TeamPosition.TESTER: r"test(?:s|er|ing)?|qa|quality",
    TeamPosition.FRONTEND: r"front ?end|ui",
    TeamPosition.BACKEND: r"back ?end|core(?: \w+)? (?:dev|developer|engineer)|full ?stack",
    TeamPosition.LEAD: r"lead|architect",
}


@dataclass(frozen=True)
class TeamMember:
    """One agent on a roster."""

    name: str
    role: str
    folder: str
    """The name of its folder in `agents/`."""
    layer: str = "project"
    alias: str = ""
    is_active: bool = True

    @property
    def position(self) -> TeamPosition | None:
        """The standard position that the name, or else the role, suggests."""
        return position_of(self.name) or position_of(self.role)

    @property
    def charter_path(self) -> str:
        """Where a layer keeps the member's instructions."""
        return f"agents/{self.folder}/charter.md"

    @property
    def history_path(self) -> str:
        """Where a layer keeps what the member has learned."""
        return f"agents/{self.folder}/history.md"

    @property
    def names(self) -> set[str]:
        """The `name_key` of each thing that the member may be called."""
        return {name_key(name) for name in (self.name, self.folder, self.alias)} - {""}


def position_of(title: str) -> TeamPosition | None:
    """Recognise a standard position in a name or a job title."""
    for position, pattern in _POSITION_PATTERNS.items():
        if re.search(rf"\b(?:{pattern})\b", words(title)):
            return position
    return None


def name_key(name: str) -> str:
    """Normalise a name, so that `Dr. Sarah`, `dr-sarah` and `DrSarah` are one."""
    return words(name).replace(" ", "")


def read_roster(layer: TeamLayer) -> list[TeamMember] | None:
    """Read a layer's members from `team.md`, or else from the folders that hold charters.

    Members that it removes are listed as not active. Returns None if the layer has no team.
    """
    if (text := layer.read("team.md")) is not None:
        members = require_roster(text, f"{layer.display_path}team.md")
    elif charters := list(filter(None, map(_CHARTER_FILE.fullmatch, layer.paths("agents")))):
        members = [_member(charter[1], "") for charter in charters]
    else:
        return None
    return [replace(member, layer=layer.name) for member in members]


def require_roster(text: str, name: str) -> list[TeamMember]:
    """Parse the text of the file called `name`. Raises BadInput if it holds no roster."""
    members = parse_roster(text)
    if members is None:
        raise BadInput(
            f"{name}: no roster was found. Under `## Members`, add a table "
            "with Name and Role columns, or a list such as `- Backend: Backend Engineer`."
        )
    return members


def parse_roster(text: str) -> list[TeamMember] | None:
    """Find the members in Markdown: in tables, else in headings, else in lists.

    Returns None if nothing in `text` is a roster. An empty table is a roster without members.
    """
    sections = list(_roster_sections(parse(text), is_inactive=False))
    members: list[TeamMember] = []
    has_table = False
    for section, is_inactive in sections:
        for table in filter(_is_roster, section.tables):
            has_table = True
            members += _in_table(table, is_inactive)
    for read in (_in_headings, _in_list):
        is_found = has_table or any(member.is_active for member in members)
        for section, is_inactive in sections:
            if is_inactive or not is_found:
                members += read(section, is_inactive)
    unique: dict[str, TeamMember] = {}
    for member in members:
        if (key := name_key(member.name)) and (key not in unique or not member.is_active):
            unique[key] = member
    return list(unique.values()) if unique or has_table else None


def _roster_sections(section: Section, is_inactive: bool) -> Iterator[tuple[Section, bool]]:
    yield section, is_inactive
    for child in section.children:
        title = words(child.title) if child.level > 1 else ""
        if not _OTHER_SECTION.search(title):
            yield from _roster_sections(child, is_inactive or bool(_INACTIVE.search(title)))


def _is_roster(table: MarkdownTable) -> bool:
    described = table.column(*_ROLE_COLUMNS, "charter", "status", "active")
    return table.column(*_NAME_COLUMNS) is not None and described is not None


def _in_table(table: MarkdownTable, is_inactive: bool) -> Iterator[TeamMember]:
    def cell(row: list[str], *names: str) -> str:
        column = table.column(*names)
        return "" if column is None else row[column]

    for row in table.rows:
        name, role = cell(row, *_NAME_COLUMNS), plain(cell(row, *_ROLE_COLUMNS))
        is_coordinator = (name_key(name), name_key(role)) == ("squad", "coordinator")
        if "{" in name or name_key(name) == "copilot" or is_coordinator:
            continue
        is_off = "~~" in name or name_key(cell(row, "active")) == "no"
        inactive = is_inactive or is_off or bool(_INACTIVE.search(words(cell(row, "status"))))
        yield _member(plain(name), role, inactive, " ".join(row), plain(cell(row, "alias")))


def _in_headings(section: Section, is_inactive: bool) -> Iterator[TeamMember]:
    for child in section.children:
        numbered = _NUMBERED.fullmatch(child.title)
        name, role = _name_and_role(numbered[1] if numbered else child.title)
        stated = re.search(r"^[^\w\n]*role\**:\**(.+)", child.body, re.IGNORECASE | re.MULTILINE)
        is_listed = role and section.level > 0 and _is_roster_title(section, is_inactive)
        is_member = (numbered or stated or is_listed) and not _OTHER_SECTION.search(words(name))
        if child.level > 1 and is_member:
            status = re.search(r"^[^\w\n]*status\W.*", child.body, re.IGNORECASE | re.MULTILINE)
            inactive = is_inactive or bool(status and _INACTIVE.search(words(status[0])))
            yield _member(name, role or plain(stated[1] if stated else ""), inactive, child.body)


def _in_list(section: Section, is_inactive: bool) -> Iterator[TeamMember]:
    if not _is_roster_title(section, is_inactive):
        return
    for item in (item for item in section.items if item.depth == 1):
        text = re.sub(r"^\[[ xX]\]", "", plain(item.text))
        change = re.match(r"(add|remove)\b:?\s*(.+)", text, re.IGNORECASE)
        name, role = _name_and_role(change[2] if change else text)
        # "Cleans archived records" describes the work; "(archived)" and "— removed" the member.
        remarks = [words(part) for part in re.split(r"[—–:,()\[\]]| - ", text)]
        is_off = (
            item.text.startswith(("~~", "[ ]", "-"))
            or (change and change[1].lower() == "remove")
            or any(_INACTIVE_REMARK.fullmatch(remark) for remark in remarks)
        )
        is_field = name_key(name) in _PROJECT_FIELDS
        if len(name.split()) <= _MAX_NAME_WORDS and not is_field and not name.endswith("."):
            role = re.sub(r"(?i)\W*\bactive\W*$", "", role)
            yield _member(name, role, is_inactive or bool(is_off), item.text)


def _is_roster_title(section: Section, is_inactive: bool) -> bool:
    return is_inactive or section.level < 2 or bool(_ROSTER_TITLE.search(words(section.title)))


def _name_and_role(text: str) -> tuple[str, str]:
    found = _NAME_AND_ROLE.fullmatch(" ".join(text.split()))
    name, role = found.groups() if found else (text.strip(), "")
    return name, role.replace(")", "", 1) if role.count(")") > role.count("(") else role


def _member(
    name: str, role: str, is_inactive: bool = False, source: str = "", alias: str = ""
) -> TeamMember:
    name, role = _strip_decoration(name), _strip_decoration(role)
    key = name_key(name)
    position = next((p for p in TeamPosition if key in {name_key(p.name), name_key(p.role)}), None)
    linked = _CHARTER_LINK.search(source)
    usual = position.name.lower() if position else words(name.partition("(")[0]).replace(" ", "-")
    role = role or (position.role if position else "")
    folder = linked[1] if linked else usual
    return TeamMember(name, role, folder, alias=alias, is_active=not is_inactive)


def _strip_decoration(text: str) -> str:
    """Remove the emoji and marks around a name or a role."""
    found = re.search(r"\.?[^\W_](?:.*[\w)+#.])?", text)
    return found[0] if found else ""
