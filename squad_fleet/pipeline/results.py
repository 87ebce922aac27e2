"""What each role hands in.

These models become one tool schema, in `result_schema.py`. The model reads the docstrings of their
fields, and would read a class's docstring too, so comments describe the classes.
"""

# ruff: noqa: D101

import json
from typing import Annotated, Literal, Self, get_origin

from pydantic import Field, field_validator, model_validator

from squad_fleet.core.log import suppressed
from squad_fleet.core.models import ANY_CASE, StrictModel
from squad_fleet.core.text import bullets

MAX_QUESTIONS = 5
PLACES = "Relevant Code"
"""The part of a role's section that lists its `places`."""


class LenientModel(StrictModel):
    """Accepts a slip whose meaning is plain, since each rejection costs a model call."""

    @model_validator(mode="before")
    @classmethod
    def _mend_slips(cls, given: object) -> object:
        """Drop nulls, and take text in place of a list."""
        if not isinstance(given, dict):
            return given
        fields = cls.model_fields
        lists = {name for name in fields if get_origin(fields[name].annotation) is list}
        return {
            name: _as_list(value) if name in lists and isinstance(value, str) else value
            for name, value in given.items()
            if value is not None
        }


def _as_list(text: str) -> list[object]:
    with suppressed(ValueError, RecursionError, because="it is one entry, not a list in JSON"):
        if isinstance(encoded := json.loads(text), list):
            return encoded
    return [text] if text.strip() else []


# Something for the team to remember.
class Lesson(StrictModel):
    text: str = Field(min_length=1, max_length=300)
    """One sentence that makes sense without this task."""
    is_decision: bool = False
    """True for a choice that later work should follow, not a mere fact."""


class RoleResult(LenientModel):
    """The base of every role's result."""

    lessons: list[Lesson] = Field(default=[], max_length=3)
    """What later tasks should know and could not easily see in the code. Usually nothing."""

    @field_validator("lessons", mode="before")
    @classmethod
    def _accept_bare_sentences(cls, given: object) -> object:
        if not isinstance(given, list):
            return given
        return [{"text": each} if isinstance(each, str) else each for each in given]

    def parts(self) -> dict[str, str]:
        """Return the text for the role's section of the handoff, by heading."""
        raise NotImplementedError


class ResultWithPlaces(RoleResult):
    """The base of the results of the roles that explore the code for those after them."""

    places: list[str] = []
    """The lines that later roles need, each as `path:first-last: why`."""


# The Product Owner's result.
class Spec(ResultWithPlaces):
    size: Annotated[Literal["small", "large"], ANY_CASE]
    user_story: str = ""
    """Who wants what, and why, in a sentence or two."""
    criteria: list[str] = Field(default=[], max_length=20)
    """Observable behaviours, each of which one test can check."""
    edge_cases: list[str] = []
    out_of_scope: list[str] = []
    questions: list[str] = Field(default=[], max_length=MAX_QUESTIONS)
    """Only if the work cannot start without a person's answers. No code is written then."""

    @model_validator(mode="after")
    def _require_criteria_or_questions(self) -> Self:
        if not self.criteria and not self.questions:
            raise ValueError("give acceptance criteria, or the questions that stand in their way")
        return self

    def parts(self) -> dict[str, str]:
        """Lay out the story, the criteria as check boxes, and the numbered questions."""
        numbered = (f"Q{number}: {text}" for number, text in enumerate(self.questions, 1))
        return {
            "User Story": self.user_story,
            "Acceptance Criteria": bullets(self.criteria, "- [ ]"),
            "Edge Cases": bullets(self.edge_cases),
            "Out of Scope": bullets(self.out_of_scope),
            PLACES: bullets(self.places),
            "Questions for PO": bullets(numbered),
        }


# A part of the task that the Architect wants to delegate to another squad.
class Proposal(LenientModel):
    squad: str
    """The name of a squad from the list that you were given."""
    request: str = Field(min_length=1)
    """What they should build, for a reader who cannot see this repository. Start with a title."""
    criteria: list[str] = Field(min_length=1)


# The Architect's ruling on an open question of the spec.
class Resolution(StrictModel):
    question: str
    answer: str
    rationale: str


# The Architect's result.
class Plan(ResultWithPlaces):
    approach: str = Field(min_length=1)
    """The cause or the design, and the existing code that it builds on."""
    files: list[str] = []
    """Each file to change, as `path: why`."""
    trade_offs: list[str] = []
    steps: list[str] = []
    resolutions: list[Resolution] = []
    """Your ruling on each open question that the spec lists."""
    delegations: list[Proposal] = Field(default=[], max_length=3)
    """Parts that belong to another squad's repository and must be merged there first."""

    def parts(self) -> dict[str, str]:
        """Lay out the plan. Earlier rulings stay in the handoff unless there are new ones."""
        rulings = (
            f'Q: "{each.question}" → Resolved: "{each.answer}" — Rationale: "{each.rationale}"'
            for each in self.resolutions
        )
        return {
            "Approach": self.approach,
            "Files to Change": bullets(self.files),
            "Trade-offs": bullets(self.trade_offs),
            "Implementation Steps": bullets(self.steps, "1."),
            PLACES: bullets(self.places),
        } | ({"Open Question Resolutions": bullets(rulings)} if self.resolutions else {})


# The Developer's answer to one follow-up request.
class Reply(StrictModel):
    request: int = Field(ge=1)
    """The number of the request."""
    text: str = Field(min_length=1)
    """What you changed, or why you did not, for the person who asked."""


# The tests for one acceptance criterion.
class Coverage(LenientModel):
    criterion: int = Field(ge=1)
    """The criterion's place in the spec's list, from 1."""
    tests: list[str]
    """The tests that check it, named as the test runner prints them."""


# The Developer's text for one section of the repository's pull request template.
class TemplateSection(LenientModel):
    heading: str
    text: str
    """Only what is true of this change. No check boxes, and no claims about test runs."""


CommitType = Literal["feat", "fix", "docs", "refactor", "perf", "test", "build", "ci", "chore"]


# The Developer's result.
class Implementation(RoleResult):
    commit_type: Annotated[CommitType, ANY_CASE]
    commit_scope: str = Field(default="", max_length=40)
    """Only if you were told that subjects name a scope."""
    commit_subject: str = Field(min_length=1, max_length=64)
    """Imperative, without the type, the scope or a full stop."""
    summary: str = Field(min_length=1)
    """For the maintainer, briefly: what the whole change does and why. No test claims."""
    changes: list[str] = []
    """Each changed file, as `path: what changed`."""
    deviations: list[str] = []
    """Where you left the plan, and why."""
    look_at: list[str] = []
    """Up to three doubts or risks for a maintainer to check, as `path:line: why`. Often none."""
    template_sections: list[TemplateSection] = []
    coverage: list[Coverage] = []
    """The tests for each acceptance criterion."""
    nothing_to_change: bool = False
    """True if the repository already does what is asked. Give the reason as the summary."""
    replies: list[Reply] = []
    """One for each numbered follow-up request, if there are any."""

    def parts(self) -> dict[str, str]:
        """List the changes and deviations. The summary is for the commit instead."""
        return {
            "Changes Made": bullets(self.changes),
            "Decisions & Deviations": bullets(self.deviations),
        }


# The Tester's result.
class TestReport(RoleResult):
    tests_written: list[str] = []
    """Each test file that you added or changed, as `path: what it checks`."""
    coverage: list[Coverage] = []
    """The tests for each acceptance criterion."""
    notes: str = ""
    """Criteria without a test and why; any test that fails, and the fault that it shows."""

    def parts(self) -> dict[str, str]:
        """List the tests and the notes. The results come from our own run."""
        return {"Tests Written": bullets(self.tests_written), "Coverage Notes": self.notes}


# The Reviewer's result.
class Review(RoleResult):
    checklist: list[str] = []
    """For each acceptance criterion, whether the diff meets it and where."""
    issues: list[str] = Field(default=[], max_length=20)
    """What must change before a merge, each as `path:line: fault and consequence`."""
    verdict: Literal["PASS", "NEEDS-WORK"]

    @field_validator("verdict", mode="before")
    @classmethod
    def _normalize_verdict(cls, given: object) -> object:
        if not isinstance(given, str):
            return given
        return "-".join(given.replace("_", " ").upper().split())

    @model_validator(mode="after")
    def _require_matching_issues(self) -> Self:
        if (self.verdict == "NEEDS-WORK") != bool(self.issues):
            raise ValueError(
                "the verdict is NEEDS-WORK if, and only if, there are issues. "
                "A remark that need not hold up the merge belongs in the checklist"
            )
        return self

    def parts(self) -> dict[str, str]:
        """Lay out the checklist, the issues and the verdict."""
        return {
            "Checklist": bullets(self.checklist),
            "Issues Found": bullets(self.issues),
            "Verdict": self.verdict,
        }


# The Peer Reviewer's result.
class PeerReview(RoleResult):
    valid: list[str] = []
    """Faults that you confirmed in the code, each as `path:line: fault and consequence`."""
    dismissed: list[str] = []
    """Suspicions that you checked and found harmless, with the reason."""

    def parts(self) -> dict[str, str]:
        """List the findings, and derive the verdict from them."""
        return {
            "Valid Findings": bullets(self.valid),
            "Dismissed Findings": bullets(self.dismissed),
            "Verdict": "NEEDS-WORK" if self.valid else "PASS",
        }


# The Doc Writer's result.
class Documentation(RoleResult):
    files: list[str] = []
    """Each file that you added or changed, as `path: what changed`."""
    notes: str = ""

    def parts(self) -> dict[str, str]:
        """List the files and the notes."""
        return {"Files Documented": bullets(self.files), "Doc Notes": self.notes}


# Any role's answer to a later role's question.
class Answer(LenientModel):
    answer: str = Field(min_length=1)
