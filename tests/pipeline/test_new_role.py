"""Adds a role to a copy of the package, the way that a contributor would, and runs it."""

import io
import shutil
from pathlib import Path

import pytest

import squad_fleet
from squad_fleet.demo.screen import DemoScreen
from squad_fleet.pipeline.run import RoleLesson
from squad_fleet.services.context import Context
from squad_fleet.services.memory import memory_for
from squad_fleet.team.memory.transcripts import marked_decisions
from squad_fleet.testing.model.steps import result, together, write
from tests.support import repos
from tests.support.shop import ROLES
from tests.support.team import entry_counts

RESULT_TYPE = '''

class Audit(RoleResult):
    risks: list[str] = []
    """Each risk that you found."""

    def parts(self) -> dict[str, str]:
        return {"Risks": bullets(self.risks)}
'''
ENTRY = """
    Role(
        "Auditor",
        key="audit",
        short="Auditor",
        section="Audit",
        result=results.Audit,
        may_write=lambda path: path == "SECURITY.md",
    ),"""
PROMPT = '{% extends "_role.md.j2" %}{% block role %}You are the Auditor.\n{% endblock %}'


def package_with_an_auditor(folder):
    package = folder / "squad_fleet"
    shutil.copytree(Path(squad_fleet.__file__).parent, package)
    results, roles = package / "pipeline/results.py", package / "pipeline/roles.py"
    results.write_text(results.read_text() + RESULT_TYPE)
    roles.write_text(roles.read_text().replace("\n    TESTER,", f"\n    TESTER,{ENTRY}"))
    (package / "pipeline/prompts/audit.md.j2").write_text(PROMPT)
    return folder


@pytest.mark.usefixtures("untested")
def test_a_new_role_is_one_entry_one_result_type_and_one_prompt(
    squad, shop, issue, roles, model, tmp_path_factory
):
    edits = together(write("SECURITY.md", "Counts are trusted.\n"), roles.fix("0"))
    model.script("Auditor", edits, result(risks=["A count may be negative"]))
    roles.rest_in_brief()
    env = {"PYTHONPATH": str(package_with_an_auditor(tmp_path_factory.mktemp("package")))}

    with squad.start("run", "--issue", issue.number, env=env) as process:
        _, errors = process.communicate(timeout=120)

    assert process.returncode == 0, errors
    assert model.finished == [*ROLES[:4], "Auditor", *ROLES[4:]]
    assert "Tester, Auditor, Reviewer" in model.requests_of("Developer")[0].system
    assert "A count may be negative" in model.requests_of("Doc Writer")[0].task
    assert "✅ Auditor" in issue.comments[0].body
    (pull,) = shop.pulls
    assert shop.git.run("diff", "--name-only", "main", pull.head).split() == [
        "SECURITY.md",
        "shop.py",
    ]
    assert "price * count" in shop.git.run("show", f"{pull.head}:shop.py")


def test_the_demo_shows_a_new_role_like_the_others(squad):
    shown = io.StringIO()
    screen = DemoScreen(squad.host(), shown)

    screen.progress("Auditor is working")

    assert shown.getvalue().split() == ["Auditor", "is", "working"]


def test_a_decision_in_a_new_roles_section_is_found():
    handoff = "## 4. Test Report\n\n## Audit\n\n[new-decision] Counts are never negative."

    (decision,) = marked_decisions(handoff, member_name=lambda _: None)

    assert decision.text == "Counts are never negative."


def test_the_team_keeps_and_recalls_what_a_new_role_learns(squad, team_repo, clock):
    lesson = RoleLesson(role="Auditor", text="Buttons need a focus ring.", is_decision=False)
    files = memory_for(Context(squad.host())).record("issue-1", clock.now(), [lesson])
    repos.write(team_repo, files)

    assert squad("sync").status == 0

    assert entry_counts(squad)["Frontend"] == 1
    (recalled,) = memory_for(Context(squad.host())).recall("Auditor", "Add a share button")
    assert lesson.text in recalled
