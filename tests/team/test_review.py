import pytest

from squad_fleet.testing.model.steps import http_error, result
from tests.support.repos import commit, git, write
from tests.support.team import dated_section, history_path

PLAN = b"\xef\xbb\xbf# Plan\r\n\r\nStore prices as floats.\r\n"
GAP = {"text": "Rounding is untested.", "blocker": True}
CLASH = {"text": "It uses floats.", "contradicts": 1}


@pytest.fixture
def plan(team_repo):
    decision = "### 2026-02-01: Money is integer cents\n**By:** Lead\n"
    risk = dated_section("2026-03-01", "Prices regressed twice")
    commit(
        team_repo, {"plan.md": PLAN, ".squad/decisions.md": decision, history_path("tester"): risk}
    )
    return team_repo / "plan.md"


@pytest.fixture
def pushed(team_repo, plan, tmp_path):
    git(tmp_path, "init", "--quiet", "--bare", "origin.git")
    git(team_repo, "remote", "add", "origin", tmp_path / "origin.git")
    git(team_repo, "push", "--quiet", "--set-upstream", "origin", "main")
    return team_repo


def finding(model, tester=(), scribe=()):
    model.script("Tester", result(findings=list(tester)))
    model.script("Scribe", result(findings=list(scribe)))


def test_a_review_is_added_once_and_the_plan_is_otherwise_untouched(squad, plan, model):
    finding(model, tester=[{"text": "Add a test for zero."}])
    assert squad("review", "plan.md").status == 0
    reviewed = plan.read_bytes()
    assert reviewed.startswith(PLAN + b"\r\n## Squad Review\r\n")
    assert b"- Add a test for zero.\r\n" in reviewed
    plan.write_bytes(reviewed + b"\r\n## Later\r\n")
    squad("review", "plan.md")
    assert plan.read_bytes() == reviewed + b"\r\n## Later\r\n"
    assert "test for zero" not in model.requests[-1].task


@pytest.mark.parametrize("found", [{"tester": [GAP]}, {"scribe": [CLASH]}])
def test_a_blocker_is_saved_only_if_the_user_agrees(squad, plan, model, found):
    finding(model, **found)
    declined = squad("review", "plan.md")
    assert (declined.status, plan.read_bytes()) == (4, PLAN)
    assert "**Blocker:**" in declined.stdout
    assert squad("review", "plan.md", stdin="y\n", tty=True).status == 0
    assert b"**Blocker:**" in plan.read_bytes()


def test_the_scribe_cannot_block_on_a_decision_that_was_never_made(squad, plan, model):
    finding(model, scribe=[{"text": "I forbid it.", "blocker": True, "contradicts": 7}])
    done = squad("review", "plan.md")
    assert (done.status, "Blocker" in done.stdout) == (0, False)


def test_half_a_review_is_shown_and_not_saved(squad, plan, model):
    model.script("Tester", result(findings=[GAP]))
    model.script("Scribe", http_error(400))
    done = squad("review", "plan.md", "--yes")
    assert (done.status, plan.read_bytes()) == (4, PLAN)
    assert "Rounding is untested." in done.stdout


def test_the_unpushed_diff_is_checked_against_decisions_and_risks(squad, pushed, model):
    assert squad("review").stdout == "There are no unpushed changes.\n"
    commit(pushed, {"app.py": "price = 4.99\n"})
    write(pushed, {"tax.py": "rate = 0.2\n", "notes.txt": "Private thoughts"})
    git(pushed, "add", "tax.py")
    finding(model, scribe=[CLASH])
    done = squad("review")
    assert done.status == 4
    assert "Contradicts: (2026-02-01) Money is integer cents" in done.stdout
    (tester,) = model.requests_of("Tester")
    assert all(text in tester.text for text in ["+price = 4.99", "+rate = 0.2", "regressed twice"])
    assert not any(text in tester.text for text in ["Store prices as floats", "Private thoughts"])


def test_the_tester_advises_and_never_blocks(squad, pushed, model):
    commit(pushed, {"app.py": "price = 4.99\n"})
    finding(model, tester=[GAP | {"contradicts": 1}])
    done = squad("review")
    assert (done.status, "Rounding is untested." in done.stdout) == (0, True)
