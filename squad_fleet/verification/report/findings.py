"""Sorts the doubts about anybody's branch into findings, which are faults, and notes.

A fix may well rename a test or expect another result. That is no fault as long as the test, as it
now stands, fails without the change.
"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import takewhile

from squad_fleet.core.files import Files
from squad_fleet.languages.catalog import ALL
from squad_fleet.languages.project import searchable_text
from squad_fleet.languages.reports import CaseResult, same_file
from squad_fleet.verification.change import is_test
from squad_fleet.verification.compare import Comparison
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
        return [
            case.id
            for case in self._rewritten
            if any(map(case.contains, proof)) or self._replaced.get(case.id) in self.proof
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
        by_title = {_title(case): case for case in reversed(new)}
        found = {old.id: by_title[_title(old)].id for old in gone if _title(old) in by_title}
        rest = [case for case in gone if case.id not in found]
        if len(rest) * len(by_title) > _MAX_PAIRS:
            return found
        paths = change.test_files + change.with_inline_tests
        sources = {case.id: _source(case, change.after, paths) for case in by_title.values()}
        for old in rest:
            was = _source(old, change.before, paths)
            scores = {name: _similarity(was, words) for name, words in sources.items()}
            if scores and scores[best := max(scores, key=scores.__getitem__)] >= _SIMILAR:
                found[old.id] = best
        return found


def _title(case: CaseResult) -> str:
    """Return a test's own name, without its file, its suite and its parameters."""
    return case.name[-1].partition("[")[0] if case.name else case.file.rpartition("/")[2]


def _source(case: CaseResult, files: Files, paths: list[str]) -> list[str]:
    """List the words of a test's code: the line that names it, and what is indented below."""
    title = _title(case)
    named = re.compile(rf"^([ \t]*).*(?<!\w){re.escape(title)}(?!\w).*", re.MULTILINE)
    for path in (path for path in paths if not case.file or same_file(case.file, path)):
        if found := named.search(text := searchable_text(files, path)):
            inside = re.compile(rf"{found[1]}[ \t]|\s*$")
            body = takewhile(inside.match, text[found.end() :].split("\n"))
            return _words(" ".join([title, *body]))
    return _words(title)


def _words(code: str) -> list[str]:
    """Split code into words, leaving out those that every test has."""
    code = re.sub(rf"\bassert\w*|{ALL.assertions}|\b(?:self|test)(?![a-z])", " ", code)
    return re.findall(r"[^\W_]+", code.casefold())[:_MAX_WORDS]


def _similarity(old: list[str], new: list[str]) -> float:
    """Measure how much of the old test is still there, in the same order."""
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) / max(len(old), 1)
