"""Results as models hand them in, and records as they are stored."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from squad_fleet.core.parsers import MAX_VALUES
from squad_fleet.core.secrets import Secrets
from squad_fleet.pipeline import results, run
from squad_fleet.pipeline.conventions.commits import CommitStyle
from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.report import branch_name, commit_message
from squad_fleet.pipeline.run import PipelineRun, Progress
from squad_fleet.verification.evidence import Evidence

NOW = datetime(2026, 6, 1, tzinfo=UTC)
TOKEN = "ghp_" + "x1" * 18
KEY = "-----BEGIN RSA PRIVATE KEY-----" + " is how the file begins" * 3
SPEC = {"size": "small", "criteria": ["a"]}
WORK = {"commit_type": "fix", "commit_subject": "count", "summary": "Counted."}


def progress(**fields):
    return Progress(base="base", tree="tree", started_at=NOW, **fields)


@pytest.mark.parametrize(
    ("result", "slip", "meant"),
    [
        (results.Spec, SPEC | {"criteria": '["a"]', "size": "Small "}, SPEC),
        (results.Spec, SPEC | {"criteria": "[a", "questions": ""}, SPEC | {"criteria": ["[a"]}),
        (results.Documentation, {"files": None, "notes": None}, {}),
        (results.Documentation, {"lessons": "Be brief."}, {"lessons": [{"text": "Be brief."}]}),
        (results.Implementation, WORK | {"commit_type": "Fix"}, WORK),
        (
            results.TestReport,
            {"coverage": '[{"criterion": "1", "tests": "test_a"}]'},
            {"coverage": [{"criterion": 1, "tests": ["test_a"]}]},
        ),
        (
            results.Review,
            {"verdict": "needs_work", "issues": "a.py:1: wrong"},
            {"verdict": "NEEDS-WORK", "issues": ["a.py:1: wrong"]},
        ),
    ],
)
def test_a_slip_whose_meaning_is_plain_is_taken(result, slip, meant):
    assert result.model_validate(slip) == result.model_validate(meant)


@pytest.mark.parametrize(
    "review",
    [{"verdict": None}, {"verdict": "pass", "issues": "wrong"}, {"verdict": "PASS", "isues": []}],
)
def test_a_verdict_is_never_guessed(review):
    with pytest.raises(ValidationError):
        results.Review.model_validate(review)


@pytest.mark.parametrize(
    ("subject", "heading"),
    [("docs(api): say how", "docs: say how"), ("say why: docs: rot", "docs: say why: docs: rot")],
)
def test_a_commit_has_its_type_once(subject, heading):
    work = results.Implementation(**WORK | {"commit_type": "docs", "commit_subject": subject})
    run = PipelineRun("task", Handoff.new("Task", NOW), progress(implementation=work))

    assert commit_message(run, CommitStyle()).splitlines()[0] == heading


@given(st.lists(st.text() | st.sampled_from([f"\n{TOKEN} ", f'{KEY}"'])).map("".join))
def test_a_stored_record_always_loads_and_holds_no_secret(text):
    saved = run.dump_record(progress(tests_by_criterion={text: [text]}), Secrets())

    redacted = Secrets().redact(text)
    assert run.load_record(Progress, saved, "record").tests_by_criterion == {redacted: [redacted]}
    assert TOKEN not in saved and KEY not in saved


def test_evidence_that_names_every_test_of_a_huge_suite_loads():
    record = progress(evidence=Evidence(tree="tree", caused=["test"] * (MAX_VALUES + 1)))

    assert run.load_record(Progress, record.model_dump_json(), "record") == record


@pytest.mark.parametrize(
    ("title", "words"),
    [
        (
            "The total of a basket ignores all of the quantities",
            "the-total-of-a-basket-ignores-all-of-the",
        ),
        (f"{'a' * 45} four more", f"{'a' * 45}-four"),
        ("a" * 60, "a" * 50),
        ("Café's naïve total", "cafes-naive-total"),
    ],
)
def test_a_branchs_name_ends_on_a_whole_word(title, words):
    run = PipelineRun("task", Handoff.new(title, NOW), progress())

    assert branch_name(run) == f"feat/{words}"
