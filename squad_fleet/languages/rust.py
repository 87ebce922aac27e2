"""`cargo test`."""

import re
from collections.abc import Iterator

from squad_fleet.languages.reports import CaseOutcome, CaseResult

_TARGET = re.compile(
    r"^ +(?:Running (?:unittests \S+|(\S+)) \((?:\S*/)?(\w+)-[0-9a-f]+\)|Doc-tests (\S+))$",
    re.MULTILINE,
)
_RESULT = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b", re.MULTILINE)
_DETAIL = re.compile(r"^---- (.+) stdout ----\n((?:(?!---- |failures:).*\n)*)", re.MULTILINE)
_DOCTEST = re.compile(r"(\S+) - (.*?) ?\(line \d+\).*")
_NOT_COMPILED = re.compile(r"^error: could not compile `", re.MULTILINE)
_OUTCOMES: dict[str, CaseOutcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def parse_cargo_test(output: str) -> list[CaseResult] | None:
    targets = list(_TARGET.finditer(output))
    if not targets:
        errors = output[max(output.find("error"), 0) :]
        return [CaseResult("", (), "unloaded", errors)] if _NOT_COMPILED.search(output) else None
    ends = [target.start() for target in targets[1:]] + [len(output)]
    return [
        case
        for target, end in zip(targets, ends, strict=True)
        for case in _cases(target, output[target.end() : end])
    ]


def _cases(target: re.Match[str], output: str) -> Iterator[CaseResult]:
    details = dict(_DETAIL.findall(output))
    for title, verdict in _RESULT.findall(output):
        if doctest := _DOCTEST.fullmatch(title):
            # Without its line number, which moves whenever the code above it changes.
            file, name = doctest[1], [doctest[2] or "documentation"]
        else:
            file, name = target[1] or "", title.split("::")
        crate = [] if file else [target[2] or target[3]]
        yield CaseResult(file, (*crate, *name), _OUTCOMES[verdict], details.get(title, ""))
