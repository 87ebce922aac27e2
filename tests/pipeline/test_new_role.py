"""Adds a role to a copy of the package, the way that a contributor would, and runs it."""

import shutil
from pathlib import Path

import pytest

import squad_fleet
from squad_fleet.testing.model.steps import result, together, write
from tests.support.shop import ROLES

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
    assert "a Tester, an Auditor, a Reviewer" in model.requests_of("Developer")[0].system
    assert "A count may be negative" in model.requests_of("Doc Writer")[0].task
    assert "✅ Auditor" in issue.comments[0].body
    (pull,) = shop.pulls
    assert shop.git.run("diff", "--name-only", "main", pull.head).split() == [
        "SECURITY.md",
        "shop.py",
    ]
    assert "price * count" in shop.git.run("show", f"{pull.head}:shop.py")
