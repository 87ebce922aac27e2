"""YAML inside a Markdown file, with the line of every value."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import yaml
from pydantic import TypeAdapter, ValidationError

from squad_fleet.core.errors import BadInput
from squad_fleet.core.parsers import parse_yaml
from squad_fleet.core.text import suggestion
from squad_fleet.governance.definitions.problems import DefinitionProblems
from squad_fleet.governance.definitions.values import normalise_key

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
