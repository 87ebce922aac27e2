"""What our own test runs showed about one tree, and how that is put into words."""

import base64
import zlib
from collections.abc import Iterator, Sequence
from typing import Literal, Self

from pydantic import BaseModel

from squad_fleet.core.escape import Markdown, inline, one_line
from squad_fleet.core.templates import prompt
from squad_fleet.core.text import counted, shorten
from squad_fleet.verification.checks.result import (
    CheckResult,
    check_problems,
    checks_summary,
    new_findings,
)
from squad_fleet.verification.results import SuiteRun

SuiteResult = Literal["passed", "failed", "known_failures", "none_ran", "timed_out", "unverified"]
PASSING = ("passed", "known_failures")
"""The results in which the change broke no test."""
OutcomeWithout = Literal["fails", "unloaded", "passes", "unchecked"]
"""What a test does without the change. `unloaded`: it fails to import or compile."""
UNPROVEN = "No test was seen to fail without the change, so the tests do not prove it."

_NAMES_SHOWN = 4
_LONGEST_LIST = 3000
_CRITERIA_SHOWN = 25
_STATUS = {
    "passed": "passed",
    "failed": "failed",
    "skipped": "was skipped",
    "not_run": "did not run",
    "unlisted": "is unconfirmed, since the runner names no tests",
}
_WITHOUT = {
    "fails": ", and fails without the change",
    "unloaded": ", and cannot load without the change",
    "passes": ", but also passes without the change",
    "unchecked": "",
}


class Claim(BaseModel):
    """An acceptance criterion, and the tests that a role says check it."""

    criterion: str
    tests: list[str] = []


class ClaimedTest(BaseModel):
    """A test that a role named for a criterion, and what it did in our runs."""

    name: str
    status: Literal["passed", "failed", "skipped", "not_run", "unlisted"]
    without: OutcomeWithout = "unchecked"


class Criterion(BaseModel):
    """An acceptance criterion with the results of the tests that were claimed for it."""

    text: str
    tests: list[ClaimedTest]

    @property
    def met(self) -> bool:
        """Whether one of its tests passed and none failed."""
        statuses = {test.status for test in self.tests}
        return "passed" in statuses and "failed" not in statuses


class Evidence(BaseModel):
    """The findings about one tree. Its lists of strings hold test ids, or paths."""

    version: Literal[1] = 1
    tree: str
    command: str | None = None
    result: SuiteResult = "unverified"
    scoped: bool = False
    """Whether only the tests that the change touches were run."""
    status: int | None = None
    exceeded: str = ""
    """The cap that stopped the tests, if it was not that on time."""
    listed: bool = False
    """Whether the runner named its tests. If not, the exit status is all that is known."""
    passed: int = 0
    ran_before: bool = False
    failed_before: bool = False

    caused: list[str] = []
    """Tests that fail now and did not before."""
    known: list[str] = []
    """Tests that fail now and did before."""
    worsened: list[str] = []
    """Tests and commands that failed before too, but now report something new."""
    indistinct: list[str] = []
    """Commands that failed before too, and report too little to tell whether more is wrong now."""
    base_output: str = ""
    """What failed before the change, and what it printed."""
    flaky: list[str] = []
    """Tests that both failed and passed on one tree. They prove nothing, and blame nobody."""
    output: str = ""
    """What the failures printed."""

    without: dict[str, OutcomeWithout] = {}
    """Each passing test that is new, or that fails without the change."""
    command_without: OutcomeWithout = "unchecked"
    """The same for the whole command, where the runner names no tests."""
    criteria: list[Criterion] = []

    removed: list[str] = []
    """Tests that the base has and the change lacks."""
    skipped: list[str] = []
    """Tests that are skipped now and were not before."""
    silenced: list[str] = []
    """Tests that stopped running though their files are unchanged, or that a skip keeps green."""
    rewritten: list[str] = []
    """Existing tests that fail with the change when they are run as they were."""
    old_command_fails: bool = False
    """The same for the whole command, where the runner names no tests."""
    fewer_assertions: list[str] = []
    """Test files that lost assertions."""
    harness: list[str] = []
    """Changed files that decide which tests run, or what counts as passing."""
    not_run: list[str] = []
    """Test files that no command runs."""
    changed_not_run: list[str] = []
    """Those of them that the change adds or edits."""

    undeclared: list[str] = []
    """Packages installed at the Developer's request that the project does not ask for."""
    stale_locks: list[str] = []
    """Lock files that could not be brought in line with the change's manifests."""
    not_installed: dict[str, str] = {}
    """Packages that the change declares and the tests did not have, each with the reason."""

    checks: list[CheckResult] = []
    """What the project's linters, formatters and type checkers showed."""

    @classmethod
    def unverified(cls, tree: str, claims: Sequence[Claim]) -> Self:
        """Build the evidence for a project that has no test command."""
        return cls(tree=tree, criteria=[Criterion(text=c.criterion, tests=[]) for c in claims])

    @property
    def failing(self) -> bool:
        """Whether the change cannot be called done."""
        return self.blames_the_change or bool(self.indistinct)

    @property
    def blames_the_change(self) -> bool:
        """Whether the Developer has something to mend."""
        is_only_unclear = self.indistinct and self.passed and not (self.caused or self.worsened)
        claimed = (test for criterion in self.criteria for test in criterion.tests)
        return (
            (self.result in ("failed", "timed_out") and not is_only_unclear)
            or (self.result == "none_ran" and self.ran_before)
            or bool(self.silenced or self.undeclared)
            or (self.old_command_fails and bool(self.harness))
            or any(test.status == "failed" for test in claimed)
            or any(check.is_new for check in self.checks)
        )

    @property
    def is_proven(self) -> bool:
        """Whether a test, or the whole command, fails without the change."""
        outcomes = {*self.without.values(), self.command_without}
        return "fails" in outcomes or "unloaded" in outcomes

    @property
    def problems(self) -> list[str]:
        """One sentence for each finding that a reviewer must hear of."""
        return list(_problems(self))

    @property
    def missing_packages(self) -> list[str]:
        """One sentence for each reason why declared packages were not installed."""
        by_reason: dict[str, list[str]] = {}
        for name, reason in self.not_installed.items():
            by_reason.setdefault(reason, []).append(name)
        return [
            f"Declared, but not installed for the tests: {_names(names)}: {_quoted(reason, 400)}."
            for reason, names in by_reason.items()
        ]

    def rows(self) -> list[tuple[Markdown, Markdown]]:
        """Build the rows of the evidence table, as label and value."""
        rows = _plain_rows(self)
        if self.base_output:
            rows.insert(2, ("Failing on the base", _quoted(self.base_output, 400)))
        return [(inline(label), inline(value)) for label, value in rows]

    def for_prompt(self) -> str:
        """Write the evidence out for a prompt, with the names that a sentence has no room for."""
        lists = {
            "Removed": self.removed,
            "Newly skipped": self.skipped,
            "No longer run": self.silenced,
            "Failing as they were before": self.rewritten,
            "With fewer assertions": self.fewer_assertions,
            "Altering how tests are run": self.harness,
            "New, and passing without the change": self.tests_that("passes"),
            "Changed, and not run": self.changed_not_run,
        }
        long = {
            title: shorten(_names(names, len(names)), _LONGEST_LIST)
            for title, names in lists.items()
            if names[_NAMES_SHOWN:]
        }
        facts = _plain_rows(self)
        found = new_findings(self.checks)
        return prompt(
            "verification", "evidence", evidence=self, facts=facts, long_lists=long, findings=found
        )

    def tests_that(self, without: OutcomeWithout) -> list[str]:
        """List the tests that have this outcome without the change."""
        return [name for name, outcome in self.without.items() if outcome == without]


class Baseline(BaseModel):
    """The test run on the base, small enough for a checkpoint however large the suite."""

    version: Literal[1] = 1
    commit: str
    command: str | None
    setup: str | None = None
    """The digest of the set-up commands."""
    packed: str
    """The run without its output, compressed and in base 32."""
    failures: str = ""
    """What failed, and what it printed."""

    @classmethod
    def of(cls, commit: str, command: str | None, setup: str, run: SuiteRun) -> Self:
        """Pack a run of `command` on `commit`, keeping only the outcomes."""
        outcomes = [case._replace(detail="") for case in run.cases]
        text = run.model_copy(update={"cases": outcomes, "output": ""}).model_dump_json()
        packed = base64.b32encode(zlib.compress(text.encode(), 9)).decode().lower()
        return cls(
            commit=commit,
            command=command,
            setup=setup,
            packed=packed,
            failures=run.failure_report(),
        )

    def run(self) -> SuiteRun:
        """Unpack the run."""
        return SuiteRun.model_validate_json(zlib.decompress(base64.b32decode(self.packed.upper())))


def _problems(evidence: Evidence) -> Iterator[str]:
    if evidence.result not in PASSING:
        yield _result_text(evidence)
    elif not evidence.is_proven:
        yield UNPROVEN
    if evidence.result not in ("unverified", "timed_out"):
        yield from _doubts(evidence)
        unmet = [criterion.text for criterion in evidence.criteria if not criterion.met]
        if unmet:
            texts = "; ".join(shorten(one_line(text), 100).rstrip(".") for text in unmet[:5])
            count = counted(len(unmet), "acceptance criterion", "acceptance criteria")
            yield f"No test ran and passed for {count}: {texts}."
    yield from check_problems(evidence.checks)
    if undeclared := _names(evidence.undeclared):
        yield f"Installed for the tests, but declared in no manifest: {undeclared}."
    if stale := _names(evidence.stale_locks):
        yield f"Update {stale} before merging: the change's manifests ask for other packages."
    yield from evidence.missing_packages


def _plain_rows(evidence: Evidence) -> list[tuple[str, str]]:
    lines = [("Command", _quoted(evidence.command, 300) if evidence.command else "none")]
    lines.append(("Result", _result_text(evidence)))
    if evidence.command:
        lines.append(("Fails without the change", _without_text(evidence)))
    lines += [
        (shorten(one_line(criterion.text), 200), _criterion_text(criterion))
        for criterion in evidence.criteria[:_CRITERIA_SHOWN]
    ]
    if rest := evidence.criteria[_CRITERIA_SHOWN:]:
        met = sum(criterion.met for criterion in rest)
        lines.append((f"{len(rest)} more criteria", f"{met} with a test that passed"))
    if evidence.command:
        lines.append(("Tests removed or skipped", _lost_tests_text(evidence)))
    if evidence.checks:
        lines.append(("Checks", checks_summary(evidence.checks)))
    if evidence.not_run:
        lines.append(("Not run by any test command", _names(evidence.not_run)))
    return lines


def _result_text(evidence: Evidence) -> str:
    scope = " of those that the change touches" if evidence.scoped else ""
    passed = f"{counted(evidence.passed, 'test')}{scope} passed"
    known = "".join(sentences({" Already failing before the change: {}.": evidence.known}))
    exits = f"command exits with status {evidence.status}"
    match evidence.result:
        case "unverified":
            return "Unverified: the project has no test command, so no tests were run."
        case "timed_out" if evidence.exceeded:
            return f"The tests did not finish. {evidence.exceeded}"
        case "timed_out":
            return "Timed out: the tests did not finish within `test_minutes`."
        case "none_ran":
            return f"No tests ran{', though some did before the change' * evidence.ran_before}."
        case "passed" if evidence.listed:
            return f"{passed}."
        case "passed":
            return "Passed, going by the exit status: the runner names no tests."
        case "known_failures":
            same = f" The {exits}, and reports nothing that it did not before the change."
            return f"{passed}.{known or same}" if evidence.listed else known.strip()
    count = counted(len(evidence.caused), "test fails", "tests fail")
    causes = {
        f"{count} with the change: {{}}.": evidence.caused,
        "{} failed before the change too, but now reports more.": evidence.worsened,
        "{} failed before the change too, and the two failures cannot be told apart: mend that "
        "first, have it print what is wrong, or name its steps in `test`.": evidence.indistinct,
    }
    if found := sentences(causes):
        return f"Failed: {' '.join(found)}{f' {passed}.' * evidence.listed}{known}"
    return f"Failed: the {exits}.{' It failed before the change too.' * evidence.failed_before}"


def _doubts(evidence: Evidence) -> Iterator[str]:
    silenced = set(evidence.silenced)
    doubts = {
        "The change alters how the tests are run, in {}.": evidence.harness,
        "The change stops tests from running: {}.": evidence.silenced,
        "Tests were removed: {}.": [name for name in evidence.removed if name not in silenced],
        "Tests are newly skipped: {}.": [name for name in evidence.skipped if name not in silenced],
        "Run as they were before, existing tests fail with the change: {}.": evidence.rewritten,
        "Assertions were removed from {}.": evidence.fewer_assertions,
        "No test command runs {}, which the change adds or edits.": evidence.changed_not_run,
        "Flaky, since runs of the same code both failed and passed: {}.": evidence.flaky,
    }
    yield from sentences(doubts)
    if evidence.old_command_fails:
        yield "Run as they were before, the existing tests fail with the change."


def _without_text(evidence: Evidence) -> str:
    if evidence.result not in PASSING:
        return "Not checked, since the tests do not pass with it."
    if not evidence.listed:
        return {
            "fails": "Yes, going by the exit status.",
            "unloaded": "Yes, but only because the tests cannot import what the change adds.",
            "passes": "No: the command passes without it too.",
            "unchecked": "Not checked.",
        }[evidence.command_without]
    groups = {
        "Yes: {}.": evidence.tests_that("fails"),
        "Only by failing to import or compile: {}.": evidence.tests_that("unloaded"),
        "New, but passing without it too: {}.": evidence.tests_that("passes"),
        "New, but with no result without it: {}.": evidence.tests_that("unchecked"),
    }
    text = " ".join(sentences(groups)) or "The change adds no test and mends none."
    return text if evidence.is_proven else f"No. {text}"


def _criterion_text(criterion: Criterion) -> str:
    def described(test: ClaimedTest) -> str:
        return f"{_quoted(test.name)} {_STATUS[test.status]}{_WITHOUT[test.without]}"

    tests = sorted(criterion.tests, key=lambda test: test.status != "failed")
    more = [f"{len(tests) - 2} more"] if tests[2:] else []
    return "; ".join([*map(described, tests[:2]), *more]) or "No test"


def _lost_tests_text(evidence: Evidence) -> str:
    lost = {"Removed: {}.": evidence.removed, "Skipped: {}.": evidence.skipped}
    is_known = evidence.listed and evidence.result not in ("failed", "timed_out")
    return " ".join(sentences(lost)) or ("None" if is_known else "Not known")


def sentences(names_by_sentence: dict[str, list[str]]) -> list[str]:
    """Fill each sentence with its names, leaving out those that have none."""
    return [text.format(_names(names)) for text, names in names_by_sentence.items() if names]


def _names(names: Sequence[str], limit: int = _NAMES_SHOWN) -> str:
    shown = ", ".join(map(_quoted, names[:limit]))
    return f"{shown} and {len(names) - limit} more" if names[limit:] else shown


def _quoted(name: str, limit: int = 120) -> str:
    return "`" + shorten(one_line(name).replace("`", "'"), limit) + "`"
