"""What a check printed, split into findings that each belong to a file of the project."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from squad_fleet.languages.project import Project, once_per_project

_LONGEST_LINE = 500
_MAX_LINES = 200_000
_LINES_SHOWN = 40
_WORD = re.compile(r"[^\s:,()'\"`\[\]]+")
_LINE_NUMBER = re.compile(r"(?::|\(|:\[|\"?,? (?:at )?line )(\d{1,9})")
_ARROW = re.compile(r"\s*(?:-->|[\u256d\u250c,][\u2500-]\[?) ?")
_BELOW_A_FILE = re.compile(r"\s+(\d{1,9}):\d+\s+\S")
_DIFF_START = re.compile(r"diff |--- \S|\+\+\+ \S")
_IN_A_DIFF = re.compile(r"[-+ @\\]|$|(?:diff|index|old mode|new mode) ")
_EXPLAINS = re.compile(r"\s|$|\d* *[|\u2502]|\d+ +[-+~]|(?:help|note|info)\b|\.\.\.$|>")
_ENDS_WITH_A_CODE = re.compile(r"  \[[a-z-]+\]$")
_MAX_WRAPPED = 8
_PATH_FIRST = re.compile(r"\s*(\S.*?\.\w+)(?=[:(]|$)")
# What a runner or a tool prints as it goes through the files.
_NO_FAULT = re.compile(
    r"[>$+] |\S+: (?:commands\S*>|exit \d)|nox >|npm (?:error|ERR!) |g?make\S*: "
    r"|(?:\[.*?\] *)?(?:check|lint|scann|process|analy[sz]|compil|load|pars|read|runn|us|validat"
    r"|skipp)(?:ing|ed) |.*(?:\b(?:ok|passed|unchanged)\)?|\d ?m?s|\d%[ |]*)$",
    re.IGNORECASE,
)
_ADVICE = (
    "pre-commit hook(s) made",
    "If you are seeing this",
    "To run `pre-commit`",
    "All changes",
)
_VARYING = re.compile(r"/tmp/\S*|\b0x\w+|\b\d+(?:\.\d+)?(?: ?m?s)?\b|[^\w\s]")


@dataclass
class LocatedFinding:
    """One thing that a check says about one file."""

    file: str
    line: int
    """Its number, or 0 if the finding is about the whole file."""
    message: str
    printed: list[str]
    """All that the check printed for it, such as the source lines."""

    @property
    def text(self) -> str:
        """What was printed, up to a length."""
        return "\n".join(self.printed[:_LINES_SHOWN]).rstrip()


@dataclass
class CheckOutput:
    """The findings of one run, and the lines that belong to none."""

    project: Project
    """Where the check ran."""
    findings: list[LocatedFinding] = field(default_factory=list)
    rest: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, output: str, project: Project) -> Self:
        """Read the layouts of compilers, of ESLint and of diffs, and any line that names a file."""
        self = cls(project)
        lines = [line.rstrip()[:_LONGEST_LINE] for line in output.splitlines()[:_MAX_LINES]]
        files, number = _FileNames(project), 0
        while number < len(lines):
            number = self._read_from(lines, number, files)
        return self

    def new_since(self, before: Self, renamed: Mapping[str, str]) -> list[LocatedFinding]:
        """List the findings that `before` lacks. `renamed` gives a file's name there.

        Of several that read the same, the new one is that whose source line is new.
        """
        now = [(each, self._identity(each, renamed)) for each in self.findings]
        known = Counter(before._identity(each, {}) for each in before.findings)
        unmatched = [(each, key) for each, key in now if not _take(known, key)]
        edited = Counter(key[:2] for key in known.elements())
        return [each for each, key in unmatched if not _take(edited, key[:2])]

    def _identity(self, finding: LocatedFinding, renamed: Mapping[str, str]) -> tuple[str, ...]:
        """Reduce a finding to its file, its words without figures, and its source line."""
        source = _source_lines(self.project.at(""), finding.file)[finding.line - 1 : finding.line]
        words = " ".join(_VARYING.sub(" ", finding.message).split())
        return renamed.get(finding.file, finding.file), words, "".join(source).strip()

    def _read_from(self, lines: Sequence[str], start: int, files: "_FileNames") -> int:
        """Read the finding or the line at `start`, and return where the next begins."""
        line, following = lines[start], "".join(lines[start + 1 : start + 2])
        if _DIFF_START.match(line) and (named := files.first_in(line)):
            end = start + 1
            while end < len(lines) and _IN_A_DIFF.match(lines[end]):
                other = _DIFF_START.match(lines[end]) and files.first_in(lines[end])
                if other and other[0] != named[0]:
                    break
                end += 1
            self.findings.append(LocatedFinding(named[0], 0, "diff", [*lines[start:end]]))
            return end
        if _ARROW.match(following) and line.strip() and (named := files.first_in(following)):
            return self._add(
                LocatedFinding(*named[:2], line, [line, following]), lines, start + 2, files
            )
        named = files.first_in(line)
        if not named or (_NO_FAULT.match(line.strip()) and not named[1]):
            self.rest += [line] * (not line.startswith(_ADVICE))
            return start + 1
        file, number, message = named
        if not message.strip() and _BELOW_A_FILE.match(following):
            end = start + 1
            while end < len(lines) and (below := _BELOW_A_FILE.match(lines[end])):
                self.findings.append(
                    LocatedFinding(
                        file, int(below[1]), lines[end], [f"{file}:{lines[end].strip()}"]
                    )
                )
                end += 1
            return end
        if not message.strip() and following[:1].isspace() and files.first_in(following):
            return start + 1  # a heading over findings that name the file themselves
        wrapped = _wrapped(lines, start, files)
        finding = LocatedFinding(file, number, " ".join([message, *wrapped]), [line, *wrapped])
        return self._add(finding, lines, start + len(finding.printed), files)

    def _add(
        self, finding: LocatedFinding, lines: Sequence[str], end: int, files: "_FileNames"
    ) -> int:
        """Add a finding with the lines from `end` on that explain it, and return their end."""
        is_diff = finding.printed[0].startswith("Diff in ")
        while end < len(lines) and (_IN_A_DIFF if is_diff else _EXPLAINS).match(lines[end]):
            if not is_diff and files.begins(lines[end]):
                break
            finding.printed.append(lines[end])
            end += 1
        # rustfmt has a heading for each place, so an edit to such a file changes their number.
        if is_diff and self.findings and self.findings[-1].file == finding.file:
            self.findings[-1].printed += finding.printed
        else:
            self.findings.append(finding)
        return end


class _FileNames:
    """Finds the project's files in a line, also where a tool names them from another folder."""

    def __init__(self, project: Project) -> None:
        self._project, self._paths = project, project.at("").paths
        self._by_name: dict[str, list[str]] = {}
        for path in sorted(self._paths):
            self._by_name.setdefault(posixpath.basename(path), []).append(path)

    def first_in(self, line: str) -> tuple[str, int, str] | None:
        """Return the first file that a line names, the line number after it, and the other text."""
        # A name at the start may hold spaces and brackets.
        for word in filter(None, [_PATH_FIRST.match(line), *_WORD.finditer(line)]):
            if file := self._file(name := word[0].strip()):
                number = _LINE_NUMBER.match(line, word.end())
                return file, int(number[1]) if number else 0, line.replace(name, "")
        return None

    def begins(self, line: str) -> bool:
        """Tell whether a line is a file's name, or begins with a place in one."""
        word = _PATH_FIRST.match(line)
        if not (word and self._file(word[1])):
            return False
        return word.end() == len(line) or bool(_LINE_NUMBER.match(line, word.end()))

    def _file(self, word: str) -> str | None:
        word = word.rstrip(".").removeprefix("./").removesuffix(".orig")
        candidates = self._by_name.get(posixpath.basename(word), [])
        if not candidates or not re.search(r"[./]", word):
            return None
        spellings = (self._project.path(word), word, re.sub(r"^[ab]/", "", word))
        exact = next(filter(self._paths.__contains__, spellings), None)
        return exact or next((path for path in candidates if path.endswith(f"/{word}")), None)


def _wrapped(lines: Sequence[str], start: int, files: _FileNames) -> Sequence[str]:
    """Return the rest of a message that mypy has wrapped, at a place that any edit may move."""
    if ": error:" not in lines[start] or _ENDS_WITH_A_CODE.search(lines[start]):
        return []
    for end, line in enumerate(lines[start + 1 : start + _MAX_WRAPPED], start + 2):
        if not line[:1].strip() or files.begins(line):
            break
        if _ENDS_WITH_A_CODE.search(f"  {line}"):
            return lines[start + 1 : end]
    return []


@once_per_project
def _source_lines(top: Project, path: str) -> list[str]:
    return top.text(path).split("\n")


def _take(counts: Counter[tuple[str, ...]], key: tuple[str, ...]) -> bool:
    """Use up one of `key`, and tell whether there was one."""
    counts[key] -= 1
    return counts[key] >= 0
