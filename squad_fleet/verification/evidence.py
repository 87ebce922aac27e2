"""The facts of which evidence consists. Lists of strings hold names of tests, or paths."""

import base64
import zlib
from collections.abc import Iterator, Sequence
from typing import Literal, Self

from pydantic import BaseModel

from squad_fleet.core.escape import Markdown, inline, one_line
from squad_fleet.core.templates import prompt
from squad_fleet.core.text import counted, shorten
from squad_fleet.verification.runner import SuiteRun

SuiteResult = Literal["passed", "failed", "known_failures", "none_ran", "timed_out", "unverified"]
OutcomeWithout = Literal["fails", "unloaded", "passes", "unchecked"]
"""What a test does without the change. `unloaded`: it fails to import or compile."""


class ClaimedTest(BaseModel):
    name: str
    status: Literal["passed", "failed", "skipped", "not_run", "unlisted"]
    without: OutcomeWithout = "unchecked"


class Criterion(BaseModel):
    text: str
    tests: list[ClaimedTest]

    @property
    def met(self) -> bool:
        statuses = {test.status for test in self.tests}
        return "passed" in statuses and "failed" not in statuses


class EvidenceFacts(BaseModel):
    version: Literal[1] = 1
    tree: str
    command: str | None = None
    result: SuiteResult = "unverified"
    scoped: bool = False
    """Whether only the tests that the change touches were run."""
    status: int | None = None
    listed: bool = False
    """Whether the runner named its tests. If not, the exit status is all that is known."""
    passed: int = 0
    ran_before: bool = False
    failed_before: bool = False

    caused: list[str] = []
    """Tests that fail now and did not before."""
    known: list[str] = []
    """Tests that fail now and did before."""
    output: str = ""
    """What the failures printed."""

    without: dict[str, OutcomeWithout] = {}
    """Each passing test that is new, or that fails without the change."""
    command_without: OutcomeWithout = "unchecked"
    """The same for the whole command, where the runner names no tests."""
    criteria: list[Criterion] = []

    removed: list[str] = []
    skipped: list[str] = []
    """Tests that are skipped now and were not before."""
    silenced: list[str] = []
    """Tests that stopped running though their files are unchanged, or that a skip keeps green."""
    rewritten: list[str] = []
    """Existing tests that fail with the change when they are run as they were."""
    old_command_fails: bool = False
    """The same for the whole command, where the runner names no tests."""
    fewer_assertions: list[str] = []
    harness: list[str] = []
    """Changed files that decide which tests run, or what counts as passing."""

    undeclared: list[str] = []
    """Packages installed at the Developer's request that the project does not ask for."""
    stale_locks: list[str] = []
    """Lock files that lack such a package. The Developer has no network to update them."""

    def tests_that(self, without: OutcomeWithout) -> list[str]:
        return [name for name, outcome in self.without.items() if outcome == without]


# SEAM: Says in plain words what the findings are.
_NAMES_SHOWN = 4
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


def _problems(found: EvidenceFacts) -> Iterator[str]:
    if found.result not in ("passed", "known_failures"):
        yield _result(found)
    elif not _fails_without(found):
        yield "No test was seen to fail without the change, so the tests do not prove it."
    if found.result not in ("unverified", "timed_out"):
        yield from _doubts(found)
        unmet = [criterion.text for criterion in found.criteria if not criterion.met]
        if unmet:
            texts = "; ".join(shorten(one_line(text), 100).rstrip(".") for text in unmet[:5])
            count = counted(len(unmet), "acceptance criterion", "acceptance criteria")
            yield f"No test ran and passed for {count}: {texts}."
    if found.undeclared:
        yield f"Installed for the tests, but declared in no manifest: {_names(found.undeclared)}."
    if found.stale_locks:
        yield f"Update {_names(found.stale_locks)} before merging: a new package is missing there."


def facts(found: EvidenceFacts) -> list[tuple[str, str]]:
    """The table's rows as plain text."""
    lines = [("Command", _quoted(found.command, 300) if found.command else "none")]
    lines.append(("Result", _result(found)))
    if found.command:
        lines.append(("Fails without the change", _without(found)))
    lines += [
        (shorten(one_line(criterion.text), 200), _tests(criterion))
        for criterion in found.criteria[:_CRITERIA_SHOWN]
    ]
    if rest := found.criteria[_CRITERIA_SHOWN:]:
        met = sum(criterion.met for criterion in rest)
        lines.append((f"{len(rest)} more criteria", f"{met} with a test that passed"))
    if found.command:
        lines.append(("Tests removed or skipped", _lost(found)))
    return lines


def _rows(found: EvidenceFacts) -> list[tuple[Markdown, Markdown]]:
    return [(inline(label), inline(value)) for label, value in facts(found)]


def _result(found: EvidenceFacts) -> str:
    scope = " of those that the change touches" if found.scoped else ""
    passed = f"{counted(found.passed, 'test')}{scope} passed"
    known = f" Already failing before the change: {_names(found.known)}." if found.known else ""
    exits = f"command exits with status {found.status}"
    match found.result:
        case "unverified":
            return "Unverified: the project has no test command, so no tests were run."
        case "timed_out":
            return "Timed out: the tests did not finish within `test_minutes`."
        case "none_ran":
            return f"No tests ran{', though some did before the change' * found.ran_before}."
        case "passed" if found.listed:
            return f"{passed}."
        case "passed":
            return "Passed, going by the exit status: the runner names no tests."
        case "known_failures":
            return f"{passed}.{known or f' The {exits}, as it did before the change.'}"
    if found.caused:
        count = counted(len(found.caused), "test fails", "tests fail")
        return f"Failed: {count} with the change: {_names(found.caused)}. {passed}.{known}"
    unclear = " It failed before the change too, and the two cannot be told apart."
    return f"Failed: the {exits}.{unclear * (found.failed_before and not found.listed)}"


def _doubts(found: EvidenceFacts) -> Iterator[str]:
    silenced = set(found.silenced)
    for sentence, names in {
        "The change alters how the tests are run, in {}.": found.harness,
        "The change stops tests from running: {}.": found.silenced,
        "Tests were removed: {}.": [name for name in found.removed if name not in silenced],
        "Tests are newly skipped: {}.": [name for name in found.skipped if name not in silenced],
        "Run as they were before, existing tests fail with the change: {}.": found.rewritten,
        "Assertions were removed from {}.": found.fewer_assertions,
    }.items():
        if names:
            yield sentence.format(_names(names))
    if found.old_command_fails:
        yield "Run as they were before, the existing tests fail with the change."


def _fails_without(found: EvidenceFacts) -> bool:
    return not {"fails", "unloaded"}.isdisjoint([*found.without.values(), found.command_without])


def _without(found: EvidenceFacts) -> str:
    if found.result not in ("passed", "known_failures"):
        return "Not checked, since the tests do not pass with it."
    if not found.listed:
        return {
            "fails": "Yes, going by the exit status.",
            "unloaded": "Yes, but only because the tests cannot import what the change adds.",
            "passes": "No: the command passes without it too.",
            "unchecked": "Not checked.",
        }[found.command_without]
    sentences = [
        sentence.format(_names(names))
        for sentence, names in {
            "Yes: {}.": found.tests_that("fails"),
            "Only by failing to import or compile: {}.": found.tests_that("unloaded"),
            "New, but passing without it too: {}.": found.tests_that("passes"),
            "New, but with no result without it: {}.": found.tests_that("unchecked"),
        }.items()
        if names
    ]
    lead = [] if _fails_without(found) else ["No."]
    return " ".join(lead + (sentences or ["The change adds no test and mends none."]))


def _tests(criterion: Criterion) -> str:
    def told(test: ClaimedTest) -> str:
        return f"{_quoted(test.name)} {_STATUS[test.status]}{_WITHOUT[test.without]}"

    tests = sorted(criterion.tests, key=lambda test: test.status != "failed")
    more = [f"{len(tests) - 2} more"] if tests[2:] else []
    return "; ".join([*map(told, tests[:2]), *more]) or "No test"


def _lost(found: EvidenceFacts) -> str:
    lost = {"Removed": found.removed, "Skipped": found.skipped}
    said = " ".join(f"{how}: {_names(names)}." for how, names in lost.items() if names)
    is_known = found.listed and found.result not in ("failed", "timed_out")
    return said or ("None" if is_known else "Not known")


def _names(names: Sequence[str]) -> str:
    shown = ", ".join(map(_quoted, names[:_NAMES_SHOWN]))
    return f"{shown} and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else shown


def _quoted(name: str, limit: int = 120) -> str:
    return "`" + shorten(one_line(name).replace("`", "'"), limit) + "`"


# SEAM: What our own runs showed about one tree.
class Claim(BaseModel):
    """An acceptance criterion, and the tests that a role says check it."""

    criterion: str
    tests: list[str] = []


class Baseline(BaseModel):
    """The test run on the base, small enough for a checkpoint however large the suite."""

    version: Literal[1] = 1
    commit: str
    command: str | None
    packed: str

    @classmethod
    def of(cls, commit: str, command: str | None, run: SuiteRun) -> Self:
        outcomes = [case._replace(detail="") for case in run.cases]
        text = run.model_copy(update={"cases": outcomes, "output": ""}).model_dump_json()
        packed = base64.b32encode(zlib.compress(text.encode(), 9)).decode().lower()
        return cls(commit=commit, command=command, packed=packed)

    def run(self) -> SuiteRun:
        return SuiteRun.model_validate_json(zlib.decompress(base64.b32decode(self.packed.upper())))


class Evidence(EvidenceFacts):
    @classmethod
    def unverified(cls, tree: str, claims: Sequence[Claim]) -> Self:
        return cls(tree=tree, criteria=[Criterion(text=c.criterion, tests=[]) for c in claims])

    @property
    def failing(self) -> bool:
        """Whether the Developer has something to mend."""
        claimed = (test for criterion in self.criteria for test in criterion.tests)
        return (
            self.result in ("failed", "timed_out")
            or (self.result == "none_ran" and self.ran_before)
            or bool(self.silenced or self.undeclared)
            or (self.old_command_fails and bool(self.harness))
            or any(test.status == "failed" for test in claimed)
        )

    @property
    def problems(self) -> list[str]:
        return list(_problems(self))

    def rows(self) -> list[tuple[Markdown, Markdown]]:
        return _rows(self)

    def account(self) -> str:
        """For a prompt: about 20,000 characters at most."""
        return prompt("verification", "account", evidence=self, facts=facts(self))
