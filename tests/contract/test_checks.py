"""The real pre-commit and ruff, on a project whose hooks cannot all be installed."""

import pytest

from squad_fleet.verification.settings import CheckSettings
from squad_fleet.verification.verifier import Verifier
from tests.contract.toolchains import with_toolchains
from tests.support.repos import make_repo

pytestmark = pytest.mark.contract

FILES = {
    ".pre-commit-config.yaml": """\
exclude: ^vendor/
repos:
- repo: https://github.com/astral-sh/ruff-pre-commit
  rev: v0.15.9
  hooks: [{id: ruff-check, args: [--fix]}, {id: ruff-format}]
- repo: /no/such/repository
  rev: v1.0
  hooks: [{id: gone}]
""",
    "ruff.toml": "fix = true\n[lint]\nselect = ['F', 'I']\nextend-fixable = ['F401']\n",
    "calc.py": "import os\n",
}


def test_hooks_format_a_change_and_report_only_its_own_findings(squad, open_workspace):
    workspace = open_workspace(make_repo(squad.cwd, FILES), env=with_toolchains(squad.env))
    store, base = workspace.store, workspace.checkout.head
    verifier = Verifier(workspace, CheckSettings(), base)
    verifier.prepare()

    change = {"calc.py": "import sys\nimport os\nx=1\n", "vendor/lib.py": "x=1\n"}
    tree = verifier.formatted(store.with_files(base, change), base)
    assert tree == store.with_files(base, change | {"calc.py": "import os\nimport sys\n\nx = 1\n"})

    lint, layout, gone = verifier.check_change(tree, base)
    assert [lint.status, layout.status, gone.status] == ["new", "passed", "not_run"]
    assert "`sys` imported but unused" in lint.output and "calc.py:2:8" in lint.output
    assert "`os`" not in lint.output
    assert "the hook gone could not be installed" in gone.output

    with workspace.copy(tree) as copy:  # as a role would
        assert "`sys`" in copy.sandbox().run(["bash", "-c", verifier.check_commands[0]]).output
