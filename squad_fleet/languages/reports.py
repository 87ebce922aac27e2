"""The Test Anything Protocol: node:test up to Node 22, tape, node-tap and bats."""

import re
from dataclasses import dataclass, field

from squad_fleet.languages.case import CaseResult
from squad_fleet.languages.node_spec import node_case

_START = re.compile(r"^(?:TAP version \d+|1\.\.\d+(?=\n(?:not )?ok ))$", re.MULTILINE)
_POINT = re.compile(r"( *)(not )?ok(?: \d+| (?=- )|$)(?: ?- | )?(.*)")
_SUBTEST = re.compile(r"( *)# Subtest: (.*)")
_DIRECTIVE = re.compile(r"(?<!\\)# *(?:(skip|todo)\b|time=).*", re.IGNORECASE)


@dataclass
class _TapPoint:
    name: tuple[str, ...]
    failed: bool
    skipped: bool
    lines: list[str] = field(default_factory=list)


def parse_tap(output: str) -> list[CaseResult] | None:
    start = _START.search(output)
    if not start:
        return None
    cases = []
    for point in _points(output[start.end() :]):
        detail = "\n".join(point.lines)
        # A suite is no test, unless it failed by itself, as when its hook throws.
        is_suite = "type: 'suite'" in detail
        if not is_suite or point.skipped or (point.failed and "subtestsFailed" not in detail):
            cases.append(node_case(point.name, point.failed, point.skipped, detail))
    return cases


def _points(output: str) -> list[_TapPoint]:
    # In tape, a comment names the test and each point is one of its assertions.
    is_tape = "# Subtest: " not in output and "\n# tests " in output
    points: list[_TapPoint] = []
    parents: dict[int, str] = {}
    comments: list[str] = []
    in_yaml = False
    for line in output.split("\n"):
        if in_yaml or (points and line.startswith(" ") and line.strip() == "---"):
            in_yaml = line.strip() != "..."
            points[-1].lines.append(line)
        elif subtest := _SUBTEST.fullmatch(line):
            parents[len(subtest[1])] = _title(subtest[2])
        elif line.startswith("# "):
            comments.append(line[2:])
        elif found := _POINT.fullmatch(line):
            above = [title for depth, title in sorted(parents.items()) if depth < len(found[1])]
            title = comments[-1] if comments and is_tape else found[3]
            directive = _DIRECTIVE.search(found[3])
            skipped = bool(directive and directive[1])
            points.append(_TapPoint((*above, _title(title)), bool(found[2]), skipped))
            if not is_tape:
                points[-1].lines, comments = comments, []
    return points


def _title(text: str) -> str:
    return re.sub(r"\\([#\\])", r"\1", _DIRECTIVE.sub("", text)).strip()
