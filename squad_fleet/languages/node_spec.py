"""What node:test prints by default from Node 23 on."""

import re

from squad_fleet.languages.case import CaseResult, failure_outcome

_SUMMARY = re.compile(r"^ℹ tests \d+$", re.MULTILINE)
_RESULT = re.compile(r"( *)([▶✔✖﹣⚠]) (.+?)(?: \([\d.]+ms\)( # .*)?)?")
_FAILURE = re.compile(r"^test at .*\n✖ (.+?)(?: \([\d.]+ms\))?\n((?:(?: .*)?\n)*)", re.MULTILINE)
_SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")


def parse_node_spec(output: str) -> list[CaseResult] | None:
    if not _SUMMARY.search(output):
        return None
    details = dict(_FAILURE.findall(output + "\n"))
    cases: list[CaseResult] = []
    suites: list[tuple[str, str]] = []
    printed: list[str] = []
    for line in _FAILURE.sub("", output + "\n").split("\n"):
        found = _RESULT.fullmatch(line)
        if not found or line == "✖ failing tests:":
            printed.append(line)
            continue
        indent, mark, title, directive = found.groups()
        if mark == "▶":
            suites.append((indent, title))
            continue
        is_suite = suites[-1:] == [(indent, title)]
        if is_suite:
            suites.pop()
        if not is_suite or title in details:
            name = (*(suite for _, suite in suites), title)
            detail = "\n".join([*printed, details.get(title, "")])
            cases.append(node_case(name, mark == "✖", mark in "﹣⚠" or bool(directive), detail))
        printed = []
    return cases


def node_case(name: tuple[str, ...], failed: bool, skipped: bool, detail: str) -> CaseResult:
    """A file that crashes, or declares no tests, is reported as a test named by its path."""
    file, name = (name[0], name[1:]) if _SCRIPT.fullmatch(name[0]) else ("", name)
    if failed and not skipped:
        return CaseResult(file, name, failure_outcome(detail), detail)
    return CaseResult(file, name, "skipped" if skipped else "passed")
