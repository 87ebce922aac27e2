"""One test's result, and the report formats that all languages share: JUnit XML and TAP."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from xml.etree import ElementTree

CaseOutcome = Literal["passed", "skipped", "failed", "unloaded"]

_LOAD_ERROR = re.compile(
    r"^[\W]{0,9}(?:E +|Error(?: \[\w+\])?: )?"
    r"(?:ImportError|ModuleNotFoundError|Cannot find (?:module|package)"
    r"|SyntaxError: (?:The requested module|Named export)"
    r"|AttributeError: module '[\w.]+' has no attribute)"
    r"|\berror.{0,12} TS\d+:",
    re.MULTILINE,
)
_NODE_SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")
_TAP_START = re.compile(r"^(?:TAP version \d+|1\.\.\d+(?=\n(?:not )?ok ))$", re.MULTILINE)
_TAP_POINT = re.compile(r"( *)(not )?ok(?: \d+| (?=- )|$)(?: ?- | )?(.*)")
_TAP_SUBTEST = re.compile(r"( *)# Subtest: (.*)")
_TAP_DIRECTIVE = re.compile(r"(?<!\\)# *(?:(skip|todo)\b|time=).*", re.IGNORECASE)


class CaseResult(NamedTuple):
    """One test's outcome, whichever runner reported it."""

    file: str
    """Empty if the runner does not say."""
    name: tuple[str, ...]
    """Outermost first. Empty if the outcome is that of the whole file."""
    outcome: CaseOutcome
    """`unloaded`: it failed to import or compile, before it could check anything."""
    detail: str = ""

    @property
    def id(self) -> str:
        """The file and the name joined by `::`, which identifies the test across runs."""
        return "::".join(filter(None, [self.file, *self.name])) or "the build"

    @property
    def broken(self) -> bool:
        """Whether the test failed or could not be loaded."""
        return self.outcome in ("failed", "unloaded")

    def contains(self, other: "CaseResult") -> bool:
        """Tell whether `other` is this test, or one inside this file, package or build."""
        in_file = not self.file or not other.file or self.file == other.file
        return in_file and other.name[: len(self.name)] == self.name


ReportParser = Callable[[str], list[CaseResult] | None]
"""Reads the tests from some text, or returns None if the text is not in its format."""


def failure_outcome(detail: str) -> CaseOutcome:
    """Tell a failure to import or compile from a real one, by what it printed."""
    return "unloaded" if _LOAD_ERROR.search(detail) else "failed"


def same_file(one: str, other: str) -> bool:
    """Tell whether two paths name one file, though a runner may leave out leading folders."""
    return f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")


def without_repeats(cases: Iterable[CaseResult]) -> list[CaseResult]:
    """Keep one result per id: a failure counts over a pass, and a pass over a skip."""
    rank = ["skipped", "passed", "unloaded", "failed"].index
    kept: dict[str, CaseResult] = {}
    for case in cases:
        if case.id not in kept or rank(case.outcome) > rank(kept[case.id].outcome):
            kept[case.id] = case
    return list(kept.values())


def parse_junit(report: str) -> list[CaseResult] | None:
    """Read JUnit XML, from pytest or from any runner that writes it."""
    if "<!ENTITY" in report:
        return None
    try:
        root = ElementTree.fromstring(report.strip().removeprefix("\ufeff"))
    except (ElementTree.ParseError, ValueError):
        return None
    return (
        list(map(_junit_case, root.iter("testcase"))) if root.tag.startswith("testsuite") else None
    )


def _junit_case(test: ElementTree.Element) -> CaseResult:
    file, group, title = (test.get(key, "") for key in ("file", "classname", "name"))
    module = file.removesuffix(".py").replace("/", ".")
    if file and f"{group}.".startswith(f"{module}."):
        name = (*group.removeprefix(module).split("."), title)
    else:
        name = () if file and title == module else (*group.split("."), title)
    return CaseResult(file, tuple(filter(None, name)), *_junit_outcome(test))


def _junit_outcome(test: ElementTree.Element) -> tuple[CaseOutcome, str]:
    for problem in [*test.findall("failure"), *test.findall("error")]:
        message = problem.get("message", "")
        outcome = "unloaded" if message == "collection failure" else failure_outcome(message)
        return outcome, problem.text or message
    return "passed" if test.find("skipped") is None else "skipped", ""


@dataclass
class _TapPoint:
    name: tuple[str, ...]
    failed: bool
    skipped: bool
    lines: list[str] = field(default_factory=list)


def parse_tap(output: str) -> list[CaseResult] | None:
    """Read the Test Anything Protocol: node:test up to Node 22, tape, node-tap and bats."""
    start = _TAP_START.search(output)
    if not start:
        return None
    cases = []
    for point in _tap_points(output[start.end() :]):
        detail = "\n".join(point.lines)
        # A suite is no test, unless it failed by itself, as when its hook throws.
        is_suite = "type: 'suite'" in detail
        if not is_suite or point.skipped or (point.failed and "subtestsFailed" not in detail):
            cases.append(node_case(point.name, point.failed, point.skipped, detail))
    return cases


def _tap_points(output: str) -> list[_TapPoint]:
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
        elif subtest := _TAP_SUBTEST.fullmatch(line):
            parents[len(subtest[1])] = _tap_title(subtest[2])
        elif line.startswith("# "):
            comments.append(line[2:])
        elif found := _TAP_POINT.fullmatch(line):
            above = [title for depth, title in sorted(parents.items()) if depth < len(found[1])]
            title = comments[-1] if comments and is_tape else found[3]
            directive = _TAP_DIRECTIVE.search(found[3])
            skipped = bool(directive and directive[1])
            points.append(_TapPoint((*above, _tap_title(title)), bool(found[2]), skipped))
            if not is_tape:
                points[-1].lines, comments = comments, []
    return points


def _tap_title(text: str) -> str:
    return re.sub(r"\\([#\\])", r"\1", _TAP_DIRECTIVE.sub("", text)).strip()


def node_case(name: tuple[str, ...], failed: bool, skipped: bool, detail: str) -> CaseResult:
    """Build the result of a test that TAP or node:test reported.

    Node reports a file that crashes, or declares no tests, as a test named by its path.
    """
    file, name = (name[0], name[1:]) if _NODE_SCRIPT.fullmatch(name[0]) else ("", name)
    if failed and not skipped:
        return CaseResult(file, name, failure_outcome(detail), detail)
    return CaseResult(file, name, "skipped" if skipped else "passed")
