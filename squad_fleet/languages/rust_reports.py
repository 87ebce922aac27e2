"""Readers of what Rust's test runners print."""

import re
from collections.abc import Iterator

from squad_fleet.languages.reports import CaseOutcome, CaseResult

_TARGET = re.compile(
    r"^ +(?:Running (?:unittests \S+|(\S+)) \((?:\S*/)?(\w+)-[0-9a-f]+\)|Doc-tests (\S+)"
    r"|Running `\S*/deps/(\w+)-[0-9a-f]{16}\b.*)$",
    re.MULTILINE,
)
_RESULT = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b", re.MULTILINE)
_DETAIL = re.compile(r"^---- (.+) stdout ----\n((?:(?!---- |failures:).*\n)*)", re.MULTILINE)
_DOCTEST = re.compile(r"(\S+) - (.*?) ?\(line \d+\).*")
_NOT_COMPILED = re.compile(r"^error: could not compile `", re.MULTILINE)
_OUTCOMES: dict[str, CaseOutcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_NEXTEST_RESULT = re.compile(
    r"^ +(?:TRY \d+ )?(PASS|LEAK|FAIL|SKIP|TIMEOUT|SIG[A-Z]+|ABORT) \[[^]\n]*\]"
    r" (?:\([^)\n]*\) )?(\S+) (\S+)$",
    re.MULTILINE,
)
_NEXTEST_OUTCOMES: dict[str, CaseOutcome] = {"PASS": "passed", "LEAK": "passed", "SKIP": "skipped"}


def parse_cargo_test(output: str) -> list[CaseResult] | None:
    """Read what `cargo test` prints."""
    targets = list(_TARGET.finditer(output))
    if not targets:
        errors = output[max(output.find("error"), 0) :]
        return [CaseResult("", (), "unloaded", errors)] if _NOT_COMPILED.search(output) else None
    ends = [target.start() for target in targets[1:]] + [len(output)]
    return [
        case
        for target, end in zip(targets, ends, strict=True)
        for case in _target_cases(target, output[target.end() : end])
    ]


def _target_cases(target: re.Match[str], output: str) -> Iterator[CaseResult]:
    details = dict(_DETAIL.findall(output))
    for title, verdict in _RESULT.findall(output):
        if doctest := _DOCTEST.fullmatch(title):
            # Without its line number, which moves whenever the code above it changes.
            file, name = doctest[1], [doctest[2] or "documentation"]
        else:
            file, name = target[1] or "", title.split("::")
        crate = [] if file else [target[2] or target[3] or target[4]]
        yield CaseResult(file, (*crate, *name), _OUTCOMES[verdict], details.get(title, ""))


def parse_nextest(output: str) -> list[CaseResult] | None:
    """Read what `cargo nextest run` prints. Of a test's attempts, the last one counts."""
    verdicts = {f"{binary}::{name}": word for word, binary, name in _NEXTEST_RESULT.findall(output)}
    return [
        CaseResult("", tuple(name.split("::")), _NEXTEST_OUTCOMES.get(verdict, "failed"))
        for name, verdict in verdicts.items()
    ] or None
