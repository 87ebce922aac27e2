"""What our own runs showed about one tree."""

import base64
import zlib
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import BaseModel

from squad_fleet.core.escape import Markdown
from squad_fleet.core.templates import prompt
from squad_fleet.verification import evidence
from squad_fleet.verification.findings import Criterion, EvidenceFacts
from squad_fleet.verification.run import SuiteRun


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
        return list(evidence._problems(self))

    def rows(self) -> list[tuple[Markdown, Markdown]]:
        return evidence._rows(self)

    def account(self) -> str:
        """For a prompt: about 20,000 characters at most."""
        return prompt("verification", "account", evidence=self, facts=evidence.facts(self))
