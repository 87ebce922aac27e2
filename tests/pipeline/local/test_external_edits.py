import re
import subprocess

from tests.support.repos import GIT_ENVIRONMENT, git, write
from tests.support.shop import CRITERION, NEW_TEST, ROLES, TESTS

HANDOFF = ".contextkit/squad/handoff.md"
FIXED = "def total(lines):\n    return sum(price * count for price, count in lines)\n"
BEGUN_THERE = f"""# Squad Handoff

task: count | "every" item
status: review
created: 2026-05-30

---

## 1. PO Spec
status: done

### Acceptance Criteria

- [ ] {CRITERION}

---

## 2. Architect Plan
status: done

### Approach

Multiply. Leave notes.txt alone.

---

## 3. Dev Implementation
status: done

### Changes Made

- `./shop.py`: multiplies; see also docs/notes.txt
- **units/** (new)

---

## 4. Test Report
status: done

### Tests Written

- test_shop.py.

---

## 5. Review
status: done

### Issues Found

- The factor has no name

### Verdict

**needs-work**, since one thing would not pass
"""


def test_a_task_that_failed_its_review_in_contextkit_goes_on_here(
    local_shop, run_locally, roles, model
):
    code = {"shop.py": FIXED, "units/piece.py": "PIECE = 1\n", "test_shop.py": TESTS + NEW_TEST}
    write(local_shop, {HANDOFF: BEGUN_THERE, "notes.txt": "mine\n", **code})
    roles.developer(roles.fix("count * price")).rest()

    done = run_locally()

    assert model.finished == ROLES[2:]
    developer = model.requests_of("Developer")[0].task
    assert "The factor has no name" in developer and "+PIECE = 1" in developer
    changed = git(local_shop, "diff", "--name-only", "main", done.json["branch"]).split()
    assert changed == ["README.md", "shop.py", "test_shop.py", "units/piece.py"]
    assert "not part of the base: notes.txt\n" in done.stderr
    assert (local_shop / "shop.py").read_text() == FIXED
    handoff = (local_shop / HANDOFF).read_text()
    assert "\nstatus: done\ncreated: 2026-05-30\n" in handoff and "## 5. Review\n" in handoff


def test_a_task_begun_here_goes_to_contextkit_and_comes_back_with_a_question(
    local_shop, run_locally, roles, model
):
    from squad_fleet.testing.model.steps import result

    roles.rest()
    model.script("Developer", result(answer="Yes, zero is fine."), when="May the count be zero?")
    run_locally("Total ignores quantities", "--until", "dev", expect="paused")
    handoff = (local_shop / HANDOFF).read_text()

    (command,) = re.findall(r"^code: .*`(git .*)`", handoff, re.MULTILINE)
    subprocess.run(command.split(), cwd=local_shop, env=GIT_ENVIRONMENT, check=True)
    assert (local_shop / "shop.py").read_text() == FIXED
    theirs = (
        "## 4. Test Report\n\nstatus: pending\n\n### Tests Written\n\n- test_more.py\n\n"
        "### Questions for Dev\n\n- Q1: May the count be zero?\n"
    )
    handoff = handoff.replace("## 4. Test Report\n\nstatus: pending\n", theirs)
    git(local_shop, "commit", "--quiet", "--all", "--message", "fix: multiply")
    write(local_shop, {HANDOFF: handoff.replace("status: test", "status: dev-clarify")})
    write(local_shop, {"test_more.py": TESTS})
    back = run_locally("--role", "dev", expect="paused")

    assert back.json["reason"] == "The Tester is next."
    assert "Taken from the working tree: shop.py, test_more.py" in back.stderr
    handoff = (local_shop / HANDOFF).read_text()
    assert '- Q1 from Tester: "May the count be zero?" → "Yes, zero is fine."' in handoff
    assert "code: all that there is so far is in the working tree" in handoff


def test_what_contextkit_finished_or_asked_costs_nothing(local_shop, run_locally, model):
    write(local_shop, {HANDOFF: BEGUN_THERE.replace("status: review", "status: done")})
    assert run_locally().json["branch"] is None

    asking = "task: tidy\nstatus: po-clarify\n\n## 1. PO Spec\n### Questions for PO\n- Q1: What?\n"
    write(local_shop, {HANDOFF: asking})
    assert run_locally(expect="needs_answers").json["questions"] == ["What?"]
    assert model.requests == []
