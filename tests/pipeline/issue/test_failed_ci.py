"""Failed CI on our branch."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.core.secrets import Secrets
from squad_fleet.pipeline.issue.ci_logs import failing_part
from tests.support.follow_up import (
    commit_subjects,
    during_turn,
    only_answers,
    our_comments,
    replies,
)
from tests.support.shop import ROLES

TOKEN = "ghp_" + "x1" * 18
LINES = [
    "##[group]Run actions/checkout",
    "Fetching the repository",
    "##[group]Run make test",
    *(f"ok {number} adds up" for number in range(3000)),
    f"\x1b[31mAssertionError: 7 != 6\x1b[0m with {TOKEN}",
    *(f"ok {number} adds up" for number in range(3000, 6000)),
    "1 of 6001 is wrong",
    "##[error]Process completed with exit code 1.",
    "Post job cleanup.",
]
LOG = "".join(f"2026-06-01T09:00:00.1234567Z {line}\r\n" for line in LINES)


@pytest.mark.usefixtures("untested")
def test_failed_ci_is_worked_on_twice_and_then_the_maintainer_is_told(
    fake_github, shop, pull, roles, model, run_pending_jobs, poll_dispatches
):
    shop.run_workflow(pull.head, "success", name="Docs")
    shop.run_workflow("main", "failure", log="not ours", name="Release")
    shop.run_workflow(pull.head, "failure", log=LOG)
    roles.developer(
        roles.fix("count * price"), commit_subject="round it", replies=replies("Rounded.")
    )

    assert run_pending_jobs() == ["dispatched", "done"]

    task = model.requests_of("Developer")[-1].task
    assert "AssertionError: 7 != 6 with [redacted]" in task and len(task) < 12_000
    assert commit_subjects(shop, pull)[1:] == ["fix: round it"]
    assert pull.head_sha[:12] in pull.body
    assert "Rounded." in our_comments(pull)[0]
    assert not poll_dispatches()

    shop.run_workflow(pull.head, "timed_out", log="No space left on device")
    only_answers(roles, "The runner's disk was full.")
    assert poll_dispatches()
    assert run_pending_jobs() == ["done"]

    for name in ("CI", "Lint"):
        shop.run_workflow(pull.head, "failure", log="Again", name=name)
        assert run_pending_jobs() == ["dispatched", "done"]

    assert model.finished == [*ROLES, *ROLES[2:], "Developer"]
    _, _, notice = our_comments(pull)
    assert "after 2 attempts" in notice
    assert not poll_dispatches()


@pytest.mark.usefixtures("untested")
def test_no_repair_is_spent_on_an_old_commit_or_on_a_run_that_is_no_ci(
    fake_github, shop, pull, roles, model, run_pending_jobs, poll_dispatches
):
    fake_github.state.lag = 3600
    pull.comment("/squad swap them")
    fails_late = during_turn(lambda: shop.run_workflow(pull.head, "failure", log="Old"))
    roles.developer(fails_late, roles.fix("count * price"))
    run_pending_jobs()
    assert pull.shown_head != pull.head_sha

    for event in ("workflow_dispatch", "dynamic", "schedule"):
        shop.run_workflow(pull.head, "failure", log="Error", name=event, event=event)

    assert run_pending_jobs() == [] and not poll_dispatches()
    assert model.finished == [*ROLES, *ROLES[2:]]


def test_a_long_log_keeps_the_command_the_failure_and_the_end():
    lines = failing_part(LOG, Secrets(), 2000).split("\n")

    assert lines[0] == "##[group]Run make test"
    assert "AssertionError: 7 != 6 with [redacted]" in lines
    assert lines[-2:] == LINES[-3:-1]


def test_a_short_log_is_kept_whole():
    assert failing_part("one\ntwo\n", Secrets(), 2000) == "one\ntwo"


@given(
    st.lists(
        st.text() | st.sampled_from([*LINES[:4], *LINES[-2:], "FAILED", f"{'x' * 390} {TOKEN}"])
    ),
    st.integers(100, 1000),
)
def test_any_log_gives_a_bounded_part_without_secrets(lines, limit):
    part = failing_part("\n".join(lines), Secrets(), limit)

    assert len(part) <= limit
    assert "ghp_" not in part and "\x1b" not in part
