"""Sorts the doubts about anybody's branch into findings, which are faults, and notes.

A fix may well rename a test or expect another result. That is no fault as long as the test, as it
now stands, fails without the change.
"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import takewhile
from typing import Self

from squad_fleet.core.files import Files
from squad_fleet.languages.catalog import ALL
from squad_fleet.languages.project import searchable_text
from squad_fleet.languages.reports import CaseResult, same_file
from squad_fleet.verification.change import is_test
from squad_fleet.verification.compare import Comparison, without_parameters
from squad_fleet.verification.evidence import PASSING, UNPROVEN, Evidence, sentences

_NOT_CODE = re.compile(
    r"(?:^|/)(?:\.[^/]+(?:/.*)?|(?:README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE(?:LOG|S)|NEWS"
    r"|HISTORY|CODEOWNERS)(?:\.txt)?)$|^(?:docs?|examples?|changelog(?:\.d)?|news)/"
    r"|\.(?:mdx?|rst|adoc|png|jpe?g|gif|svg|ico|lock)$|-lock\.\w+$",
    re.IGNORECASE,
)
_SIMILAR = 0.7
"""The share of its words that a test keeps when it is renamed."""
_MAX_PAIRS = 5000
_MAX_WORDS = 300


@dataclass(frozen=True)
class ChangeFindings:
    """The findings and the notes about one change."""

    runs: Comparison
    evidence: Evidence

    @property
    def findings(self) -> list[str]:
        """The evidence's problems, without those that have an innocent explanation."""
        evidence, before = self.evidence, self.runs.before.by_id
        faults = {
            "removed": [name for name in evidence.removed if name not in self._replaced],
            "skipped": [name for name in evidence.skipped if name in before],
            "rewritten": [name for name in evidence.rewritten if name not in self._updated],
            "old_command_fails": evidence.old_command_fails and not self._command_is_updated,
            "fewer_assertions": self._weakened_files,
            "harness": [],
            "flaky": [],
            "not_installed": {},
        }
        problems = evidence.model_copy(update=faults).problems
        return [each for each in problems if each != UNPROVEN or self._changes_code]

    @property
    def notes(self) -> list[str]:
        """What a reviewer should hear all the same."""
        evidence, before = self.evidence, self.runs.before
        merged = [path for path in evidence.fewer_assertions if path not in self._weakened_files]
        notes = {
            "Existing tests now expect other behaviour: {}.": self._updated,
            "Tests were renamed or moved: {}.": [
                n for n in self._replaced if n not in self._updated
            ],
            "Assertions were replaced by fewer in {}.": merged,
            "New tests are skipped: {}.": [n for n in evidence.skipped if n not in before.by_id],
            "The change alters how the tests are run, in {}.": evidence.harness,
        }
        facts = {
            "No test passes on the base.": before.blind,
            "The tests now expect other behaviour.": self._command_is_updated,
            "The test command fails without the change.": self._command_fails_without,
            "No code changed, so no test has to fail without the change.": (
                UNPROVEN in evidence.problems and not self._changes_code
            ),
        }
        held = (fact for fact, holds in facts.items() if holds)
        return [*held, *sentences(notes), *evidence.missing_packages]

    @cached_property
    def proof(self) -> list[str]:
        """The tests that pass with the change, and fail or cannot load without it."""
        if self.evidence.result not in PASSING:
            return []
        return [*self.evidence.tests_that("fails"), *self.evidence.tests_that("unloaded")]

    @cached_property
    def _changes_code(self) -> bool:
        change = self.runs.change
        others = (path for path in change.paths if path not in change.test_config)
        return any(not (is_test(path) or _NOT_CODE.search(path)) for path in others)

    @property
    def _command_fails_without(self) -> bool:
        return self.evidence.command_without in ("fails", "unloaded")

    @property
    def _command_is_updated(self) -> bool:
        evidence = self.evidence
        is_whole = not (evidence.harness or evidence.fewer_assertions)
        return evidence.old_command_fails and self._command_fails_without and is_whole

    @cached_property
    def _updated(self) -> list[str]:
        """The old tests that the change breaks, and whose successors fail without it."""
        proof = [self.runs.now.by_id[name] for name in self.proof]
        # A new row in a table of parameters shifts the ids of the others.
        functions = set(map(without_parameters, proof))
        return [
            case.id
            for case in self._rewritten
            if without_parameters(case) in functions
            or any(map(case.contains, proof))
            or self._replaced.get(case.id) in self.proof
        ]

    @cached_property
    def _rewritten(self) -> list[CaseResult]:
        run = self.runs.old_tests_new_code
        return [run.by_id[name] for name in self.evidence.rewritten] if run else []

    @cached_property
    def _weakened_files(self) -> list[str]:
        """The files that lost assertions, unless others replace them and none of them broke."""
        return [
            path
            for path in self.evidence.fewer_assertions
            if not self.runs.change.adds_assertions(path)
            or any(not case.file or same_file(case.file, path) for case in self._rewritten)
        ]

    @cached_property
    def _replaced(self) -> dict[str, str]:
        """For each removed test that lives on under another name, that name."""
        before, now, change = self.runs.before, self.runs.now, self.runs.change
        new = [c for c in now.cases if c.id not in before.by_id and c.outcome == "passed"]
        new.sort(key=lambda case: case.id not in self.proof)
        gone = [before.by_id[name] for name in self.evidence.removed]
        paths = change.test_files + change.with_inline_tests
        names: dict[tuple[str, ...], CaseResult] = {}
        for case in new:
            names.setdefault(without_parameters(case), case)
        code = {case: _TestCode.of(case, change.after, paths) for case in names.values() if gone}
        found, is_slow = {}, len(gone) * len(code) > _MAX_PAIRS
        for old in gone:
            if successor := names.get(without_parameters(old)):
                found[old.id] = successor.id
                continue
            was = _TestCode.of(old, change.before, paths)
            others = (c for c in code if not is_slow or _title(c) == _title(old))
            if successor := next((c for c in others if was.lives_on_in(code[c])), None):
                found[old.id] = successor.id
        return found


@dataclass(frozen=True)
class _TestCode:
    """The words of one test, without those that every test has."""

    title: list[str]
    body: list[str]
    """What is indented below the line that names it. Empty if there is no such line."""

    @classmethod
    def of(cls, case: CaseResult, files: Files, paths: list[str]) -> Self:
        title = _title(case)
        named = re.compile(rf"(?<!\w){re.escape(title)}(?!\w)")
        for path in (path for path in paths if not case.file or same_file(case.file, path)):
            if found := named.search(text := searchable_text(files, path)):
                line = text[: found.end()].rpartition("\n")[2]
                inside = re.compile(
                    rf"{line[: len(line) - len(line.lstrip())]}(?:[ \t]|\).*:)|\s*$"
                )
                rest, *below = text[found.end() :].split("\n")
                return cls(_words(title), _words(" ".join([rest, *takewhile(inside.match, below)])))
        return cls(_words(title), [])

    def lives_on_in(self, other: Self) -> bool:
        """Tell whether the other test has the same body, or most of this one and not much more."""
        old, new = self.title + self.body, other.title + other.body
        blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        kept = sum(block.size for block in blocks)
        is_similar = kept > 0 and kept >= max(len(old) * _SIMILAR, len(new) / 3)
        return is_similar or bool(self.body and self.body == other.body)


def _title(case: CaseResult) -> str:
    """Return a test's own name, without its file, its suite and its parameters."""
    return case.name[-1].partition("[")[0] if case.name else case.file.rpartition("/")[2]


def _words(code: str) -> list[str]:
    """Split code into words, leaving out those that every test has."""
    code = re.sub(rf"\bassert\w*|{ALL.assertions}|\b(?:self|test)(?![a-z])", " ", code)
    return re.findall(r"[^\W_]+", code.casefold())[:_MAX_WORDS]
