"""`squad-python link`, on environments with copies that are laid out as installers leave them."""

import os
import subprocess
import venv
import zipfile

import pytest

from squad_fleet.core.files import Folder
from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.languages.language import ToolNeeds
from squad_fleet.languages.project import Project
from squad_fleet.languages.python.tools import with_tools
from tests.support.cli import clean_environment
from tests.support.repos import make_repo, write

CODE = "WORD = 'old'\n"
SHARED = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)\n"
TREE = {
    "setup.py": "",
    "src/plain/__init__.py": f"{CODE}# plain",
    "src/plain/vendored.py": f"{CODE}# vendored",
    "code/__init__.py": f"{CODE}# renamed",
    "single.py": f"{CODE}# single",
    "src/zipped.py": f"{CODE}# zipped",
    "src/shared/__init__.py": SHARED,
    "src/shared/part/__init__.py": f"{CODE}# part",
    "tool": f"#!/usr/bin/env python\n{CODE}print(WORD)\n",
}
INSTALLED = {
    "plain/__init__.py": TREE["src/plain/__init__.py"],
    "plain/vendored.py": TREE["src/plain/vendored.py"],
    "plain/generated.py": "WORD = 'built'\n",
    "renamed/__init__.py": TREE["code/__init__.py"],
    "single.py": TREE["single.py"],
    "shared/__init__.py": SHARED,
    "shared/part/__init__.py": TREE["src/shared/part/__init__.py"],
    "shared/other.py": f"{CODE}# another distribution's",
    "vendored.py": TREE["src/plain/vendored.py"],
    "easy-install.pth": "zipped.egg\n",
}


@pytest.fixture
def changed_after_linking(tmp_path):
    """The programs of a tox environment, once every `old` in the tree has become `new`."""
    root = make_repo(tmp_path / "repo", TREE)
    programs = root / ".tox/py/bin"
    venv.create(programs.parent, symlinks=True)
    (site,) = programs.parent.glob("lib/*/site-packages")
    write(site, INSTALLED)
    write(programs, {"tool": TREE["tool"].replace("/usr/bin/env ", f"{programs}/")})
    with zipfile.ZipFile(site / "zipped.egg", "w") as egg:
        egg.writestr("zipped.py", TREE["src/zipped.py"])

    env = clean_environment(tmp_path / "home")
    commands = [ProjectCommand("setup", "true"), ProjectCommand("test", "true")]
    for each in with_tools(commands, ToolNeeds(Project(Folder(root), root, env), {}, [])):
        script = f"{each.surroundings}\n{each.text}"
        subprocess.run(["bash", "-c", script], cwd=root, env=env, check=True)
    changed = {path: text.replace("old", "new") for path, text in TREE.items()}
    before = (root / "src/zipped.py").stat()
    write(root, changed | {"src/added.py": "WORD = 'new'\n"})
    os.utime(root / "src/zipped.py", (before.st_atime, before.st_mtime))
    return programs


def test_an_installed_copy_gives_way_to_the_tree_and_a_dependency_stays(changed_after_linking):
    programs = changed_after_linking
    words = dict.fromkeys(["plain", "renamed", "single", "zipped", "shared.part", "added"], "new")
    words |= {"plain.generated": "built", "shared.other": "old", "vendored": "old"}
    script = "import importlib, sys\nfor each in sys.argv[1:]:"
    script += " print(importlib.import_module(each).WORD)"
    printed = subprocess.check_output([programs / "python", "-Ic", script, *words], text=True)
    assert dict(zip(words, printed.split(), strict=True)) == words
    assert subprocess.check_output([programs / "python", programs / "tool"]) == b"new\n"
