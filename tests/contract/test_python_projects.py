"""One small project of each kind, whose fix must be proven against the tree's own code."""

import json

import pytest

from squad_fleet.verification.evidence import Claim
from squad_fleet.verification.settings import CheckSettings
from squad_fleet.verification.verifier import Verifier
from tests.contract.toolchains import with_toolchains
from tests.support.repos import make_repo

pytestmark = pytest.mark.contract

PYPROJECT = """\
[project]
name = "calc"
version = "1"
description = ""
requires-python = ">=3.10"
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"
"""
TEST = """\
import unittest, calc
class Sums(unittest.TestCase):
    def test_{}(self): self.assertEqual(calc.add({}), {})
"""
ADD = "def add(a, b): return a {} b\n"
PURE = {"pyproject.toml": PYPROJECT, "src/calc/__init__.py": ADD.format("*")}
EXTENSION = """\
#include <Python.h>
static PyObject *add(PyObject *self, PyObject *args) {
    long a, b;
    return PyArg_ParseTuple(args, "ll", &a, &b) ? PyLong_FromLong(a * b) : NULL;
}
static PyMethodDef methods[] = {{"add", add, METH_VARARGS}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "native", NULL, -1, methods};
PyMODINIT_FUNC PyInit_native(void) { return PyModule_Create(&module); }
"""
COMPILED = {
    "setup.py": "from setuptools import *\nsetup(name='calc', packages=['calc'],"
    " package_dir={'': 'src'}, ext_modules=[Extension('calc.native', ['src/native.c'])])\n",
    "src/calc/__init__.py": "from calc.native import add\n",
    "src/native.c": EXTENSION,
}
UNITTEST = "python -m unittest discover -s tests"
TOX = f"[tox]\nenvlist = py27\n[testenv]\ncommands = {UNITTEST}\n"
NOX = f"""\
import nox
@nox.session
def tests(session):
    session.install(".")
    session.run(*{UNITTEST.split()})
"""
DJANGO = {
    "requirements.txt": "django\n",
    "calc.py": ADD.format("*"),
    "settings.py": "SECRET_KEY = 'dummy'\n",
    "tests/__init__.py": "",
}
KINDS = {
    "a wheel with an extension": (COMPILED, f"pip install .\n{UNITTEST}"),
    "tox": (PURE | {"tox.ini": TOX}, "uvx --with tox-uv tox"),
    "nox": (PURE | {"noxfile.py": NOX}, "uvx nox -db uv"),
    "uv": (PURE, "uv run --no-editable --with pytest pytest"),
    "PDM": (PURE, f"pdm install --no-editable\npdm run {UNITTEST}"),
    "Poetry": (PURE, f"uv tool install poetry\npoetry install\npoetry run {UNITTEST}"),
    "Django": (
        DJANGO,
        "uv pip install --system -r requirements.txt\n"
        "python -m django test --settings settings --parallel 2",
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_fix_is_proven_through_the_commands_of_ci(squad, open_workspace, kind):
    files, script = KINDS[kind]
    job = {"runs-on": "ubuntu-latest", "steps": [{"run": script}]}
    workflow = json.dumps({"on": "push", "jobs": {"test": job}})
    base = files | {".github/workflows/ci.yml": workflow, ".gitignore": "*.so\nbuild/\n"}
    base["tests/test_old.py"] = TEST.format("old", "2, 2", 4)
    workspace = open_workspace(make_repo(squad.cwd, base), env=with_toolchains(squad.env))
    verifier = Verifier(workspace, CheckSettings(), workspace.checkout.head)
    verifier.prepare()
    assert (verifier.passed_over, verifier.suites[0].from_ci) == ([], True)

    fix = {path: text.replace("a * b", "a + b") for path, text in files.items() if "a * b" in text}
    fix["tests/test_new.py"] = TEST.format("new", "1, 2", 3)
    tree = workspace.store.with_files(workspace.checkout.head, fix)
    evidence = verifier.verify(tree, [Claim(criterion="It adds", tests=["test_new"])], scoped=True)
    assert (evidence.result, evidence.problems) == ("passed", [])
    assert evidence.criteria[0].tests[0].without == "fails"
    named = verifier.test_named(tree, ["tests/test_new.py"])
    assert [case.name[-1] for case in named.cases] == ["test_new"]
