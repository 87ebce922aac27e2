"""What a failure reported, by which two failures of one test or command are told apart."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from squad_fleet.languages.reports import CaseResult

_PATH = r"[\w@./\\-]*\w\.[A-Za-z]\w{0,9}"
_DIAGNOSTIC = re.compile(
    rf"{_PATH}(?:[:(]\d+\S*:? .*(?:\berror\b|\b[A-Z]{{1,4}}\d{{3,4}}\b)|: .*\berror\b)"
    r"|\d+:\d+ +error |g?make.* Error \d+ \(ignored\)$|\S+: exit \d+ \("
)
_PLACE = re.compile(rf"(?:--> )?(?!/|node_modules){_PATH}[:(]\d+\S")
_MESSAGE = re.compile(
    r"E |[\w./]*(?:Error|Exception)\b.*:|error\b|(?:--- |\[ *)?FAIL|(?:# *)?Failed|not ok|panic"
    rf"|{_PATH}:\d+:(?! in ).|(?i:expected|received|actual|got|left|right)\b.{{0,9}}: "
    r"|[+-] +\S|\S+ !==? \S+$"
)
_COVERAGE_GATE = re.compile(r"coverage.*(?:threshold|fail-under|not reached|minimum)", re.I)
_FAULT_WORD = re.compile(
    r"(?<![\w/.-])(?:\w*(?:error|exception|warning)s?|warn|fail\w*|fatal|panic\w*|traceback|not"
    r"|cannot|would|missing|invalid|unexpected|expected|below|exceed\w*|minimum|threshold"
    r"|(?-i:[A-Z]{1,4}\d{3,4}))(?![\w/]|\.\w)|[\u2715-\u2718\u274c]",
    re.IGNORECASE,
)
_ONLY_A_PLACE = re.compile(rf"{_PATH}$|(?:--> )?{_PATH}[:(]\d+(?!.*%$)")
# What any tool prints as it goes through the files: their names, its figures, and that all is well.
_ACTIVITY = re.compile(
    r"(?:\[.*?\] *)?(?:check|lint|scann|process|analy[sz]|compil|build|load|pars|read|runn|test"
    r"|validat|verify|formatt)(?:ing|ed)\b[^:]*$"
    r"|.*(?:\d ?%|(?:[\s|]+[\d.]+){3}|\bok$|\bpassed$)",
    re.IGNORECASE,
)
# What a task runner or a linter prints around the findings, such as the source lines.
_FRAME = re.compile(
    r"[>$] |npm (?:error|ERR!|warn)|g?make\S*: (?:\*\*\*|\w+ directory)|\W*ELIFECYCLE"
    r"|error Command failed|\d* *[|\u2502]|[\W\d_]*$"
)
# What a runner prints for tests that pass, and its sums. Any new test changes these.
_PROGRESS = re.compile(
    r"[.sxX]+$|.*\[ *\d+%\]$|Ran \d+ tests?|OK\b|(?:ok|PASS(?:ED)?|SKIP(?:PED)?|#|\?)(?:\s|$)"
    r"|[\u2713\u2714\u221a\u2139\u25b6\u25cb]|(?:Tests?|Test (?:Suites|Files)|Snapshots|Time):? "
    r"|=== (?:RUN|PAUSE|CONT)|--- (?:PASS|SKIP)|.* \.\.\. (?:ok|skipped.*|ignored)$|TAP version"
    r"|(?:rootdir|plugins|configfile|cachedir|testpaths):|platform \w+ -- "
    r"|(?:duration_ms|type):|.*\d+ (?:passed|passing|items?)\b|\S+(?:[\s|]+[\d.]+%?){3}"
)
_COUNT = re.compile(
    r"\b(\d{1,9})(?:(?:(?: of |/)\d+)?(?: \w+)? fail(?:ed|ing)"
    r"| (?:error|problem|warning|issue|offen[sc]e|violation|failure|finding)s?)\b"
    r"|\b(?:failures|failed|errors) ?[:=] *(\d{1,9})(?=[,)]|$)",
    re.IGNORECASE,
)
_PARTICULAR = re.compile(
    rf"{_PATH}(?:[:(]|$)|(?=.*(?:\d|{_PATH}))(?=.*(?:error|fail|warn|found|would|: ))", re.I
)
_POSITION = re.compile(
    r"(\.[A-Za-z]\w{0,9})[:(]\[?\d+(?:[:,-] ?\d+)*|:\d+(?::\d+)*(?=:)|^\d+(?::\d*|\)|  )"
    r"|\b(?i:lines?|col(?:umn)?|not ok):? \d+(?:-\d+)?"
)
# Temporary paths, addresses, times, processes, and how many files a tool went through.
_VARYING = re.compile(
    r"/tmp/\S*|\b0x\w+|\b(?=[\d-]*[a-f])(?=[a-f-]*\d)[\da-f-]{7,}\b"
    r"|(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d[.,\d]*|\d+\.\d+(?=.*seconds\))"
    r"|\b(?:pid|node)[=:]\d+|\(\d+\)(?= panicked)"
    r"|\b\d[\d.,]* ?(?:[mn\u00b5]?s|sec(?:ond)?s?)\b|\b\d+ (?:source )?files?\b"
)
_NUMBER = re.compile(r"\b\d+(?:\.\d+)?")
_LONGEST_LINE = 500


@dataclass(frozen=True)
class Failure:
    """The lines that say why a test or a command failed."""

    lines: Sequence[str] = ()
    status: int | None = None
    """A command's exit status. A test has none."""
    tests: frozenset[str] = frozenset()
    """The tests that failed in a command."""
    is_partial: bool = False
    """Whether the command may have stopped before it started all of its tests and checks."""
    is_incidental: bool = False
    """Whether it is that of a step which the command ignores, or which needs one that failed."""

    @classmethod
    def of_test(cls, detail: str) -> Self:
        """Keep the messages, but not the traceback, which any edit nearby changes."""
        return cls(
            [line for line in _lines(detail) if _MESSAGE.match(line) or _is_diagnostic(line)]
        )

    @classmethod
    def of_command(cls, output: str, status: int, cases: Sequence[CaseResult] = ()) -> Self:
        """Keep what its tests do not account for. Beside failed tests, that is faults only."""
        broken = [case for case in cases if case.broken]
        told = {line for case in broken for line in _lines(case.detail)}
        names = {part for case in cases for part in (case.file, *case.name)}

        def is_kept(line: str) -> bool:
            if line in told or line in names or _FRAME.match(line):
                return False
            if _is_diagnostic(line):
                return True
            if cases and _PROGRESS.match(line):
                return False
            return _is_fault(line) or not (broken or _ACTIVITY.match(line) or _PROGRESS.match(line))

        lines = list(filter(is_kept, _lines(output)))
        return cls(lines, status, frozenset(case.id for case in broken))

    def as_a_runners(self) -> Self:
        """Take it for a test runner's alone, beside whose failed tests an error is only logged."""
        if not self.tests:
            return self
        lines = [line for line in self.lines if _is_diagnostic(line) or _COVERAGE_GATE.search(line)]
        return replace(self, lines=lines, is_partial=False)

    def only_faults(self) -> Self:
        """Drop the lines that are not worded as a fault, for a tool whose findings were read."""
        return replace(self, lines=list(filter(_is_fault, self.lines)))

    @property
    def is_unexplained(self) -> bool:
        """Whether it is that of a command in which no test failed."""
        return self.status is not None and not self.tests

    @property
    def is_vague(self) -> bool:
        """Whether a command reports so little that another cause would look the same."""
        is_silent = self.is_unexplained and not any(map(_PARTICULAR.match, self.lines))
        return is_silent or self.is_partial

    @property
    def blames_the_code(self) -> bool:
        """Whether it points at a fault in a file, as a compiler does."""
        return any(_is_diagnostic(line) or _PLACE.match(line) for line in self.lines)

    def news_since(self, before: "Failure", again: "Failure | None" = None) -> list[str]:
        """List the faults that `before` lacks. Moved lines and fewer errors are no news.

        Nor is a number that differs in `again`, which is another run of the code of `before`.
        """
        first, second = ({*map(_steady, each.lines)} for each in (before, again or before))
        wavering = set(map(_without_numbers, first ^ second))

        def key(line: str) -> str:
            shape = _without_numbers(steady := _steady(line))
            return shape if shape in wavering else steady

        known, news = Counter(map(key, before.lines)), []
        gone = list((known - Counter(map(key, self.lines))).elements())
        most = max(_counts(before.lines), default=0)
        # Where we do not know a tool's way to report a fault, any line may be one.
        is_fault = _is_fault if self.status is not None and before.blames_the_code else bool
        for line in filter(is_fault, self.lines):
            known[key(line)] -= 1
            if (counts := _counts([line])) and not _is_diagnostic(line):
                news += [line] * (max(counts) > most)
            elif known[key(line)] < 0 and (self.status is None or not _improves(key(line), gone)):
                news.append(line)
        if not news and self.tests == before.tests and _is_worse(self.status, before.status):
            return [f"Exit status {self.status}, where the base has {before.status}."]
        return news


def _lines(text: str) -> list[str]:
    return [line.strip()[:_LONGEST_LINE] for line in text.splitlines() if line.strip()]


def _is_diagnostic(line: str) -> bool:
    return bool(_DIAGNOSTIC.match(line))


def _is_fault(line: str) -> bool:
    is_named = _FAULT_WORD.search(line) or _COUNT.search(line)
    return _is_diagnostic(line) or bool(is_named or _ONLY_A_PLACE.match(line))


def _steady(line: str) -> str:
    """Drop what differs between two reports of one fault: positions, times, addresses, padding."""
    line = _POSITION.sub(r"\1", _VARYING.sub("", line))
    return " ".join(re.sub(r"(\W)\1+", r"\1", line).split())


def _without_numbers(line: str) -> str:
    return re.sub(r"\d[\d.,]*", "", line)


def _improves(line: str, gone: list[str]) -> bool:
    """Tell whether a figure is nearer its limit than in a line of `gone`, and use that line up."""
    now, shape = list(map(float, _NUMBER.findall(line))), _without_numbers(line)
    for old in gone if len(now) == 2 else ():
        was = list(map(float, _NUMBER.findall(old))) if _without_numbers(old) == shape else []
        is_nearer = len(was) == 2 and all(min(was) <= each <= max(was) for each in now)
        if is_nearer and (now[0] == was[0] or now[1] == was[1]):
            gone.remove(old)
            return True
    return False


def _counts(lines: Iterable[str]) -> list[int]:
    return [int("".join(found)) for line in lines for found in _COUNT.findall(line)]


def _is_worse(status: int | None, before: int | None) -> bool:
    return bool(status) and before is not None and status != before
