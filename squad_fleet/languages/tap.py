"""The Test Anything Protocol, which runners of several languages print."""

import re
from dataclasses import dataclass, field

from squad_fleet.languages.reports import CaseResult, failure_outcome

_NODE_SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")
HARNESS_SUMMARY = re.compile(r"^Files=\d+, Tests=\d+, ", re.MULTILINE)
"""The end of a run of Perl's harness, which prints a stream for each file."""
_TAP_START = re.compile(r"^(?:TAP version \d+|1\.\.\d+(?=\n(?:not )?ok ))$", re.MULTILINE)
_TAP_POINT = re.compile(r"( *)(not )?ok(?: \d+| (?=- )|$)(?: ?- | )?(.*)")
_TAP_SUBTEST = re.compile(r"( *)# Subtest: (.*)")
_TAP_DIRECTIVE = re.compile(r"(?<!\\)# *(?:(skip|todo)\b|time=).*", re.IGNORECASE)


@dataclass
class _TapPoint:
    name: tuple[str, ...]
    failed: bool
    skipped: bool
    lines: list[str] = field(default_factory=list)


def parse_tap(output: str) -> list[CaseResult] | None:
    """Read the Test Anything Protocol: node:test up to Node 22, tape, node-tap and bats."""
    start = _TAP_START.search(output)
    if not start or HARNESS_SUMMARY.search(output):
        return None
    cases = []
    for point in _tap_points(output[start.end() :]):
        detail = "\n".join(point.lines)
        # A suite is no test, unless it failed by itself, as when its hook throws.
        is_suite = "type: 'suite'" in detail
        if not is_suite or point.skipped or (point.failed and "subtestsFailed" not in detail):
            cases.append(named_case(point.name, point.failed, point.skipped, detail))
    return cases


def _tap_points(output: str) -> list[_TapPoint]:
    # In tape, a comment names the test and each point is one of its assertions.
    is_tape = "# Subtest: " not in output and "\n# tests " in output
    is_plain = "# Subtest: " not in output and not is_tape  # comments follow their failure
    points: list[_TapPoint] = []
    parents: dict[int, str] = {}
    comments: list[str] = []
    in_yaml = False
    for line in output.split("\n"):
        if in_yaml or (points and line.startswith(" ") and line.strip() == "---"):
            in_yaml = line.strip() != "..."
            points[-1].lines.append(line)
        elif subtest := _TAP_SUBTEST.fullmatch(line):
            parents[len(subtest[1])] = _tap_title(subtest[2])
        elif line.startswith("# ") and is_plain and points and points[-1].failed:
            points[-1].lines.append(line[2:])
        elif line.startswith("# "):
            comments.append(line[2:])
        elif found := _TAP_POINT.fullmatch(line):
            above = [title for depth, title in sorted(parents.items()) if depth < len(found[1])]
            title = comments[-1] if comments and is_tape else found[3]
            directive = _TAP_DIRECTIVE.search(found[3])
            skipped = bool(directive and directive[1])
            title = _tap_title(title) or f"test {len(points) + 1}"
            points.append(_TapPoint((*above, title), bool(found[2]), skipped))
            if not is_tape:
                points[-1].lines, comments = comments, []
    return points


def _tap_title(text: str) -> str:
    return re.sub(r"\\([#\\])", r"\1", _TAP_DIRECTIVE.sub("", text)).strip()


def named_case(name: tuple[str, ...], failed: bool, skipped: bool, detail: str) -> CaseResult:
    """Make a result. Node names a file that crashes, or has no tests, as if it were a test."""
    file, name = (name[0], name[1:]) if _NODE_SCRIPT.fullmatch(name[0]) else ("", name)
    if failed and not skipped:
        return CaseResult(file, name, failure_outcome(detail), detail)
    return CaseResult(file, name, "skipped" if skipped else "passed")
