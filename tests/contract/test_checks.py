"""The real pre-commit and ruff, on a project whose hooks cannot all be installed."""

from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from squad_fleet.verification.settings import CheckSettings
from squad_fleet.verification.verifier import Verifier
from tests.contract.toolchains import with_toolchains
from tests.support.repos import git, make_repo

pytestmark = pytest.mark.contract

CONFIG = """\
exclude: ^vendor/
repos:
- repo: https://github.com/astral-sh/ruff-pre-commit
  rev: v0.15.9
  hooks: [{id: ruff-check, args: [--fix]}, {id: ruff-format}]
- {repo: CLONED, rev: v1, hooks: [{id: no-x}]}
- {repo: REFUSED, rev: v1, hooks: [{id: gone}, {id: also-gone}]}
"""
OWN_HOOK = "- {id: no-x, name: no-x, language: pygrep, entry: ^x, types: [python]}\n"
FILES = {
    "ruff.toml": "fix = true\n[lint]\nselect = ['F', 'I']\nextend-fixable = ['F401']\n",
    "calc.py": "import os\n",
}


@pytest.fixture
def refusing_host():
    asked = []

    class Refusal(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(403)

    with HTTPServer(("127.0.0.1", 0), Refusal) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hooks", asked
        server.shutdown()


def test_hooks_format_a_change_and_report_only_its_own_findings(
    squad, open_workspace, tmp_path_factory, refusing_host
):
    address, asked = refusing_host
    hooks = make_repo(tmp_path_factory.mktemp("hooks"), {".pre-commit-hooks.yaml": OWN_HOOK})
    git(hooks, "tag", "v1")
    config = CONFIG.replace("CLONED", str(hooks)).replace("REFUSED", f"'{address}'")
    repo = make_repo(squad.cwd, FILES | {".pre-commit-config.yaml": config})
    workspace = open_workspace(repo, env=with_toolchains(squad.env), mounts=[str(hooks)])
    store, base = workspace.store, workspace.checkout.head
    verifier = Verifier(workspace, CheckSettings(), base)
    verifier.prepare()

    change = {"calc.py": "import sys\nimport os\nx=1\n", "vendor/lib.py": "x=1\n"}
    tree = verifier.formatted(store.with_files(base, change), base)
    assert tree == store.with_files(base, change | {"calc.py": "import os\nimport sys\n\nx = 1\n"})

    lint, _, own, *gone = results = verifier.check_change(tree, base)
    assert [each.status for each in results] == ["new", "passed", "new", "not_run", "not_run"]
    assert own.output == "calc.py:4:x = 1"
    assert "`sys` imported but unused" in lint.output and "calc.py:2:8" in lint.output
    assert "`os`" not in lint.output
    assert all("127.0.0.1 cannot be cloned" in each.output for each in gone)
    assert len(asked) <= 2  # pre-commit tries a shallow fetch first

    with workspace.copy(tree) as copy:  # as a role would
        assert "`sys`" in copy.sandbox().run(["bash", "-c", verifier.check_commands[0]]).output
