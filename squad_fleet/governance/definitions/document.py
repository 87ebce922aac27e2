"""What is wrong with a definition, and where."""

import re
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Self

import yaml
from pydantic import TypeAdapter, ValidationError

from squad_fleet.core import markdown
from squad_fleet.core.errors import BadInput
from squad_fleet.core.markdown import Section, words
from squad_fleet.core.parsers import parse_yaml
from squad_fleet.core.text import suggestion
from squad_fleet.governance.definitions.values import normalise_key


@dataclass(frozen=True)
class DefinitionProblem:
    path: str
    line: int
    cause: str
    stops_runs: bool = field(compare=False)
    """It may hide a limit or a policy. Any other problem only leaves its own entry out."""

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}: {self.cause}"


@dataclass(frozen=True)
class DefinitionProblems:
    """Collects the problems of one file."""

    path: str
    problems: list[DefinitionProblem] = field(default_factory=list)

    def add(self, line: int, cause: str, *, stops_runs: bool = False) -> None:
        sentence = cause if cause.endswith((".", "?")) else f"{cause}."
        problem = DefinitionProblem(self.path, line, sentence, stops_runs)
        if problem not in self.problems:
            self.problems.append(problem)
        elif stops_runs:
            self.problems[self.problems.index(problem)] = problem

    def add_error(self, line: int, error: Exception, *, stops_runs: bool) -> None:
        """For an error that names the file, and perhaps a better line, by itself."""
        cause = str(error).removeprefix(self.path).strip()
        if cause.startswith(", line "):
            number, _, cause = cause.removeprefix(", line ").partition(": ")
            line = int(number)
        self.add(line, cause, stops_runs=stops_runs)


# SEAM: YAML inside a Markdown file, with the line of every value.
KeyPath = tuple[str, ...]


@dataclass(frozen=True)
class YamlValue:
    """One value. `block["context", "mcp"]` is a value below it, which may be absent."""

    data: Any
    report: DefinitionProblems
    lines: dict[KeyPath, int]
    route: KeyPath = ()

    @classmethod
    def parse(cls, text: str, line: int, report: DefinitionProblems, *, stops_runs: bool) -> Self:
        lines: dict[KeyPath, int] = {(): line}
        try:
            data = parse_yaml(text, report.path, line)
        except BadInput as error:
            report.add_error(line, error, stops_runs=stops_runs)
            return cls(None, report, lines)
        for route, offset in _positions(yaml.compose(text, yaml.SafeLoader), ()):
            if route in lines:
                # YAML would silently keep only the last.
                cause = f"{'.'.join(route)} is given twice. Join the two"
                report.add(line + offset, cause, stops_runs=stops_runs)
            lines[route] = line + offset
        return cls(data, report, lines)

    def __getitem__(self, names: str | KeyPath) -> "YamlValue":
        route = (names,) if isinstance(names, str) else names
        data = self.data
        for name in route:
            data = _by_key(data).get(name)
        return replace(self, data=data, route=(*self.route, *route))

    @property
    def present(self) -> bool:
        return self.data is not None or self.route in self.lines

    @property
    def line(self) -> int:
        """Of this value, or else of the nearest above it."""
        above = (self.route[:length] for length in range(len(self.route), -1, -1))
        return next(self.lines[route] for route in above if route in self.lines)

    @property
    def keys(self) -> list[str]:
        return list(_by_key(self.data))

    def complain(self, cause: str, *, stops_runs: bool = False) -> None:
        where = ".".join(name for name in self.route if not name.isdecimal())
        self.report.add(self.line, f"{where}: {cause}" if where else cause, stops_runs=stops_runs)

    def read(self, kind: Any, *, stops_runs: bool = False) -> Any:
        """The value as `kind`; None if it is absent, or wrong and reported."""
        if self.data is None:
            return None
        try:
            return _adapter(kind).validate_python(self.data)
        except ValidationError as error:
            for problem in error.errors():
                route = tuple(map(normalise_key, problem["loc"]))
                self[route].complain(_cause(problem, kind), stops_runs=stops_runs)
            return None


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _cause(problem: Any, kind: Any) -> str:
    if problem["type"] == "extra_forbidden":
        for name in problem["loc"][:-1]:
            kind = kind.model_fields[name].annotation
        known = list(kind.model_fields)
        hint = suggestion(problem["loc"][-1], known) or f" Use one of {', '.join(known)}"
        return f"unknown key.{hint}"
    plainer = {
        "missing": "is missing",
        "model_type": "should hold keys and values",
        "tuple_type": "should be a list",
    }
    return plainer.get(problem["type"]) or str(problem["msg"]).removeprefix("Value error, ")


def _by_key(data: Any) -> dict[str, Any]:
    if isinstance(data, list):
        return {str(index): value for index, value in enumerate(data)}
    return (
        {normalise_key(name): value for name, value in data.items()}
        if isinstance(data, dict)
        else {}
    )


def _positions(node: Any, route: KeyPath) -> list[tuple[KeyPath, int]]:
    if node is None or node.id == "scalar":
        return []
    if node.id == "mapping":
        parts = [(normalise_key(name.value), name, value) for name, value in node.value]
    else:
        parts = [(str(index), value, value) for index, value in enumerate(node.value)]
    found = []
    for name, start, value in parts:
        found += [((*route, name), start.start_mark.line), *_positions(value, (*route, name))]
    return found


# SEAM: Splits a definition into its frontmatter and its Markdown, keeping line numbers.
_KNOWN_KEY = re.compile(r" *(?:name|schema|mission|role|model|context|budget|approvals) *:", re.I)


@dataclass(frozen=True)
class DefinitionFile:
    front: YamlValue
    body: Section
    report: DefinitionProblems
    lines: list[str]
    """Of the body; those of the frontmatter are empty."""

    @classmethod
    def parse(cls, text: str, report: DefinitionProblems, *, holds_policy: bool) -> Self:
        # Text that was copied from a web page is often indented with no-break spaces.
        lines = text.replace("\u00a0", " ").split("\n")
        start, end = _frontmatter(lines)
        if end is None:
            cause = "the frontmatter has no closing `---`. Add that line after its last key"
            report.add(start + 1, cause, stops_runs=holds_policy)
            end = start
        source = "\n".join(lines[start + 1 : max(end, 0)])
        front = YamlValue.parse(source, start + 2, report, stops_runs=holds_policy)
        if not isinstance(front.data, dict | None):
            front.complain("the frontmatter should hold keys and values", stops_runs=holds_policy)
        lines[start : end + 1] = [""] * (end + 1 - start)
        return cls(front, markdown.parse("\n".join(lines)), report, lines)

    def line_of(self, text: str) -> int:
        return next((number for number, line in enumerate(self.lines, 1) if text in line), 1)

    def sections(self, *titles: str) -> list[Section]:
        """Those below the title, which might be `# Budget` for a squad of that name."""
        return [s for s in self.body.walk() if s.level > 1 and words(s.title) in titles]

    def text(self, *titles: str) -> str:
        return "\n\n".join(section.text for section in self.sections(*titles))

    def blocks(self, name: str, *titles: str, stops_runs: bool = False) -> list[YamlValue]:
        """`name:` in the frontmatter or in any fence, and bare YAML under one of `titles`."""
        found = [self.front[name]]
        titled = [below for section in self.sections(name, *titles) for below in section.walk()]
        for section in self.body.walk():
            for fence in section.fences:
                named = re.match(rf"(?ims)(?:.*?^| *){name} *:", fence.text)
                bare = fence.language in {"yaml", "yml"} and any(s is section for s in titled)
                if fence.language in {"yaml", "yml", ""} and (named or bare):
                    block = YamlValue.parse(
                        fence.text, fence.line, self.report, stops_runs=stops_runs
                    )
                    found.append(block[name] if named else block)
        return [block for block in found if block.present]


def _frontmatter(lines: list[str]) -> tuple[int, int | None]:
    """The indexes of its two `---` lines; an empty range if there is none. A title may be above."""
    rules = [index for index, line in enumerate(lines) if line.rstrip() == "---"]
    for start, end in zip(rules, [*rules[1:], None], strict=False):
        above = [line for line in lines[:start] if line.strip()]
        if any(line.startswith(("## ", "```")) for line in above):
            break
        inside = [line for line in lines[start + 1 : end] if line.strip()]
        keyed = inside and re.match(r" *[\w-]+ *:|# ", inside[0])
        if (not above and end) or (keyed and any(map(_KNOWN_KEY.match, inside))):
            return start, end
    return 0, -1
