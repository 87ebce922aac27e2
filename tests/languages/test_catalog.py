"""A language is one file and one line: this test adds one to a copy of the package."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import squad_fleet
from tests.support.cli import clean_environment
from tests.support.repos import commit, make_repo

TOY = r"""
import re

from squad_fleet.languages.language import *
from squad_fleet.languages.reports import CaseResult


def parse(output):
    found = re.findall(r"^(\S+) is (good|bad)$", output, re.MULTILINE)
    outcomes = {"good": "passed", "bad": "failed"}
    return [CaseResult(file, ("check",), outcomes[word]) for file, word in found] or None


LANGUAGE = Language(
    suffixes={"toy": [".toy"]},
    detect=lambda project: [
        LanguageCommands("Toyfile", "sh run", "mkdir toy_modules && echo 3 > toy_modules/sum")
    ]
    * project.has("Toyfile"),
    narrow=lambda command, tests, project: command.with_arguments([test.file for test in tests]),
    hook="export TOY_GOOD=good",
    output_parsers=[parse],
    test_files=r"[^/]+\.check\.toy",
    test_suffix="toy",
    test_config="Toyfile",
    variables=["TOY_BAD"],
    likely_dependency_folders=["toy_modules"],
    output_files=r"[^/]+\.toyc",
)
"""
PROJECT = {
    "Toyfile": "",
    "run": """[ $# = 0 ] && set -- *.check.toy
for test; do sh $test && echo $test is $TOY_GOOD || echo $test is $TOY_BAD; done
""",
    "add.toy": "echo $(($1 * $2))",
    "old.check.toy": "[ $(sh add.toy 2 2) = 4 ]",
}
FIX = {
    "add.toy": "echo $(($1 + $2))",
    "new.check.toy": "[ $(sh add.toy 1 2) = $(cat toy_modules/sum) ]",
}
VERIFY = """
import json
from squad_fleet.core.host import Host
from squad_fleet.git.checkout import Checkout
from squad_fleet.sandbox.settings import SandboxSettings
from squad_fleet.sandbox.workspace import Workspace
from squad_fleet.verification.evidence import Claim
from squad_fleet.verification.settings import CheckSettings
from squad_fleet.verification.verifier import Verifier

host = Host.of_this_process()
checkout = Checkout.find(host)
with Workspace(checkout, host, SandboxSettings()) as workspace:
    verifier = Verifier(workspace, CheckSettings(), checkout.resolve("HEAD~"))
    verifier.prepare()
    with workspace.copy(checkout.head) as copy:
        copy.sandbox().run(["touch", "add.toyc"])
        tree = copy.snapshot()
    claim = Claim(criterion="It adds", tests=["new.check.toy"])
    evidence = verifier.verify(tree, [claim], scoped=True)
    files = workspace.store.files(tree).paths()
print(json.dumps({"rows": dict(evidence.rows()), "problems": evidence.problems, "files": files}))
"""


def package_with_toy(folder):
    package = shutil.copytree(Path(squad_fleet.__file__).parent, folder / "squad_fleet")
    catalog = package / "languages/catalog.py"
    catalog.write_text(catalog.read_text().replace('"make"', '"toy", "make"'))
    (package / "languages/toy.py").write_text(TOY)
    return folder


def test_a_new_language_is_one_file_and_one_line(tmp_path):
    repo = make_repo(tmp_path / "repo", PROJECT)
    commit(repo, FIX)
    env = {"PYTHONPATH": str(package_with_toy(tmp_path / "source")), "TOY_BAD": "bad"}
    env |= clean_environment(tmp_path / "home")
    done = subprocess.run([sys.executable, "-c", VERIFY], cwd=repo, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert json.loads(done.stdout) == {
        "rows": {
            "Command": "`sh run new.check.toy`",
            "Result": "1 test of those that the change touches passed.",
            "Fails without the change": "Yes: `new.check.toy::check`.",
            "It adds": "`new.check.toy` passed, and fails without the change",
            "Tests removed or skipped": "None",
        },
        "problems": [],
        "files": sorted(PROJECT | FIX),
    }


def test_the_workspace_loads_no_language_until_it_makes_a_sandbox():
    script = "import sys, squad_fleet.sandbox.workspace; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "squad_fleet.sandbox.workspace" in loaded
    assert "squad_fleet.languages" not in loaded
