"""What is learned from a Python project's files, on a machine of stub programs. Nothing runs."""

import json

import pytest

from squad_fleet.core.files import Folder
from squad_fleet.languages.language import Availability
from squad_fleet.languages.project import Project
from squad_fleet.languages.python.interpreters import availability, choose_interpreter
from squad_fleet.verification.project.purpose import Statement
from squad_fleet.verification.project.sources import CommandSources
from squad_fleet.verification.settings import CheckSettings
from tests.support.repos import write

UNITTEST = "import unittest\nclass Math(unittest.TestCase): ...\n"
PYTEST = {"tests/test_a.py": "def test_a(): ...\n"}
PIP = "python3 -m venv .venv && .venv/bin/python -m pip install"
USE, LINK = "squad-python use 3.11", "squad-python link"
TOX = {
    "tox.ini": """\
[tox]
envlist = lint, docs, py{39,310-312}-django{42,52,main}
[gh-actions:env]
DJANGO =
    4.2: django42
[testenv]
commands = {envpython} runtests.py {posargs}
[testenv:{lint,flake}]
commands = flake8 src
[testenv:style]
commands = pre-commit run --all-files
[testenv:docs]
commands = sphinx-build docs {envtmpdir}/html
[testenv:ship]
commands = twine upload dist/*
"""
}
NOX = {
    "noxfile.py": """\
import nox
@nox.session(python=["3.11", "3.12"])
def suite(session): session.run("coverage", "run", "-m", "pytest", *session.posargs)
@nox.session(name="static")
def other(session): session.run("mypy", "src")
"""
}
SCRIPTS = {
    "pyproject.toml": """\
[tool.hatch.envs.ci]
scripts = {cov = ["plain --cov", "coverage report"], plain = "pytest {args:tests}"}
matrix = [{python = ["3.11", "3.12"]}]
[tool.pdm.scripts]
all = {composite = ["verify"]}
verify = {cmd = ["ruff", "check"]}
[tool.poe.tasks]
go = "pytest"
"""
}


@pytest.fixture
def project(tmp_path):
    """A function that makes a project, on a machine with Python 3.11 first and 3.9 beside it."""

    def make(files, programs=()):
        for name in ("python3.11", "python3.9", *programs):
            write(tmp_path / "bin", {name: ""})
            (tmp_path / "bin" / name).chmod(0o755)
        for name in ("python", "python3"):
            (tmp_path / "bin" / name).symlink_to("python3.11")
        root = tmp_path / "project"
        write(root, {"README.md": "", **files})
        return Project(Folder(root), root, {"PATH": f"{tmp_path}/bin", "HOME": str(tmp_path)})

    return make


def first_suite(project, **settings):
    return CommandSources(CheckSettings(**settings), project).projects[0][0]


def texts(suite):
    return [command.text for command in suite.commands]


def workflow(*steps, **job):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    jobs = {"test": {"runs-on": "ubuntu-latest", "steps": steps, **job}}
    return {".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": jobs})}


@pytest.mark.parametrize(
    ("purpose", "line"),
    [
        ("test", "python -W error -Im coverage run --source app -m unittest discover"),
        ("test", "uv run --python 3.12 --with pytest-cov --no-dev pytest"),
        ("test", "`which django-admin` test --settings=tests.settings"),
        ("test", "poetry run python manage.py test"),
        ("test", "python setup.py -q test"),
        ("test", "uvx --with tox-uv tox -e py"),
        ("test", "tox"),
        ("test", "nox -s suite-3.11"),
        ("test", "hatch run +py=3.11 ci:cov"),
        ("test", "pipenv run pytest"),
        ("test", "poe go"),
        ("setup", "python -m pip install -e '.[test]'"),
        ("setup", "python3 -m venv env"),
        ("setup", "python -m build --wheel"),
        ("setup", "python setup.py sdist bdist_wheel"),
        ("setup", "uv pip install --system pytest"),
        ("setup", "poetry -C backend install"),
        ("setup", "tox -e py --notest"),
        ("build", "python setup.py build_ext --inplace"),
        ("check", "tox run -e flake"),
        ("check", "nox --session static"),
        ("check", "pdm run all"),
        ("check", "python manage.py makemigrations --check"),
        ("ignored", "tox -e style"),
        ("ignored", "tox -e docs"),
        ("ignored", "uv run coverage report --fail-under 100"),
        ("ignored", "pipx run pre-commit run"),
        ("publish", "tox -e ship"),
        ("publish", "python -m twine upload dist/*"),
    ],
)
def test_a_line_is_sorted_by_what_it_starts(project, purpose, line):
    assert Statement(line, {}, project(TOX | NOX | SCRIPTS)).purpose() == purpose


@pytest.mark.parametrize(
    ("files", "programs", "test"),
    [
        ({"test_a.py": UNITTEST}, [], "python3 -m unittest discover"),
        ({"tests/test_a.py": UNITTEST}, [], "python3 -m unittest discover -s tests"),
        (PYTEST, ["pytest"], "python3 -m pytest"),
        (PYTEST | {".venv/bin/python": "", "uv.lock": ""}, [], ".venv/bin/python -m pytest"),
        ({"manage.py": "", "shop/tests.py": UNITTEST}, [], "python3 manage.py test"),
        (workflow("python -m unittest"), [], "python -m unittest"),
    ],
)
def test_a_project_with_nothing_to_install_has_no_set_up(project, files, programs, test):
    assert texts(first_suite(project(files, programs))) == [test]


@pytest.mark.parametrize(
    ("files", "setup"),
    [
        ({}, [f"{PIP} pytest"]),
        (
            {"requirements.txt": "", "requirements/dev.txt": "", "test-requirements.txt": ""},
            [f"{PIP} -r requirements.txt -r test-requirements.txt pytest"],
        ),
        (
            {"pyproject.toml": "[project.optional-dependencies]\ntest = []\ndev = []\ndocs = []"},
            [f"{PIP} -e '.[test]' pytest"],
        ),
        (
            {
                "pyproject.toml": "[project.optional-dependencies]\nx = ['Fast-Log>=2', 'big']",
                "tests/test_b.py": "pytest.importorskip('fast_log.json'); importorskip('other')",
            },
            [f"{PIP} -e . 'Fast-Log>=2' pytest"],
        ),
        (
            {"setup.py": "setup(tests_require=['mock>=2'])", "tox.ini": "[testenv]\ndeps = six"},
            [f"{PIP} -e . 'mock>=2' six pytest"],
        ),
        (
            {
                "uv.lock": "",
                "pyproject.toml": "[dependency-groups]\ntest = []\n[tool.uv.workspace]",
            },
            ["squad-python add uv", "uv sync --frozen --all-packages --group test"],
        ),
        (
            {"poetry.lock": "# by Poetry 1.8.3", "pyproject.toml": ""},
            ["squad-python add 'poetry<2'", "poetry install"],
        ),
        (
            {"pdm.lock": "", "pyproject.toml": ""},
            ["squad-python add 'pdm[locked]'", "pdm install --frozen-lockfile"],
        ),
        ({"Pipfile": "", "Pipfile.lock": ""}, ["squad-python add pipenv", "pipenv sync --dev"]),
    ],
)
def test_the_install_follows_from_the_manifests(project, files, setup):
    assert texts(first_suite(project(PYTEST | files))) == [USE, *setup, LINK, "python3 -m pytest"]


def test_a_tox_environment_with_optional_packages_runs_beside_the_plain_one(project):
    tox = (
        "[tox]\nenvlist = py3{10,11}{,-pytz,-fast}\n[testenv]\ndeps = pytz: pytz\ncommands = pytest"
    )
    workflow = "on: push\njobs: {test: {runs-on: ubuntu-latest, steps: [{run: tox}]}}"
    suite = first_suite(project(PYTEST | {"tox.ini": tox, ".github/workflows/ci.yml": workflow}))
    assert texts(suite)[-1] == "tox -e py311,py311-pytz --skip-pkg-install"


def test_a_project_without_tests_has_no_commands(project):
    found = project({"pyproject.toml": "[build-system]"})
    assert CommandSources(CheckSettings(), found).projects == []


@pytest.mark.parametrize(
    ("step", "setup", "test"),
    [
        (
            "tox",
            ["squad-python add tox", "tox -e py311-django52 --notest"],
            "tox -e py311-django52 --skip-pkg-install",
        ),
        (
            {"run": "python -m tox -f py$(echo 3.11 | tr -d .) -- -v", "env": {"DJANGO": "4.2"}},
            ["python -m tox -e py311-django42 --notest"],
            "python -m tox -e py311-django42 --skip-pkg-install -- -v",
        ),
        (
            "uvx --with tox-uv tox@latest -e py,docs",
            ["squad-python add uv", "uv tool install --with tox-uv tox", "tox -e py --notest"],
            "tox -e py --skip-pkg-install",
        ),
        (
            "python -m tox -e py3.11-django52",
            ["python -m tox -e py311-django52 --notest"],
            "python -m tox -e py311-django52 --skip-pkg-install",
        ),
        (
            "nox",
            ["squad-python add nox", "nox -s suite --force-python 3.11 --install-only"],
            "nox -s suite --force-python 3.11 -R",
        ),
        (
            "uv run --isolated --extra fast --with a,b -m pytest",
            ["squad-python add uv", "uv run --extra fast uv pip install a b"],
            "uv run --extra fast --with a,b -m pytest",
        ),
        (
            "hatch run ci:cov",
            ["squad-python add hatch", "hatch run +py=3.11 ci:true"],
            "hatch run +py=3.11 ci:cov",
        ),
        ("./check.sh", ["squad-python add uv", "uv run --group test true"], "./check.sh"),
        (
            "pip install --user a && uv pip install --system b && pytest",
            ["squad-python add uv", "pip install a", 'uv pip install b --python "$(which python)"'],
            "pytest",
        ),
        (
            "curl -sSL https://example.com/poetry | python3 -\npoetry install\npoetry run pytest",
            ["squad-python add poetry", "poetry install"],
            "poetry run pytest",
        ),
    ],
)
def test_whatever_ci_installs_is_installed_at_set_up(project, step, setup, test):
    files = TOX | NOX | SCRIPTS | {"check.sh": "uv run --group test pytest"} | workflow(step)
    assert texts(first_suite(project(files))) == [USE, *setup, LINK, test]


def test_an_action_pins_its_tool_and_the_interpreter(project):
    action = {"uses": "astral-sh/setup-uv@v7", "with": {"version": "0.9", "python-version": "3.9"}}
    suite = first_suite(project(workflow(action, "uv sync", "uv run --no-sync pytest"), ["uv"]))
    assert texts(suite)[:3] == ["squad-python use 3.9", "squad-python add 'uv==0.9.*'", "uv sync"]


def test_extension_modules_are_compiled_on_every_tree(project):
    suite = first_suite(project(PYTEST | {"setup.py": "setup(ext_modules=[])"}))
    assert [command.text for command in suite.of("build")] == ["squad-python compile"]


def test_the_configs_commands_keep_their_text_and_the_users_python(project):
    suite = first_suite(project(TOX), setup="pip install --user tox", test="tox")
    assert texts(suite) == ["pip install --user tox", "tox --notest", LINK, "tox"]
    assert suite.commands[-1].env["TOXENV"] == "py311-django52"


@pytest.mark.parametrize(
    ("files", "pin", "version"),
    [
        ({}, "", "3.11"),
        ({".python-version": "3.13"}, "3.9.1", "3.9"),
        ({".python-version": "\ufeff# pinned\r\n3.13.2\r\n"}, "3.x", "3.13"),
        ({".tool-versions": "nodejs 22\npython 3.9.4"}, "", "3.9"),
        ({"pyproject.toml": '[project]\nrequires-python = ">=3.12.4"'}, "", "3.12"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.8"'}, "", "3.11"),
        ({"setup.py": "setup(python_requires='>=3.6, <3.11')"}, "", "3.9"),
        ({".travis.yml": "python:\n  - 2.7\n  - '3.9'"}, "", "3.9"),
        ({"pyproject.toml": '[project]\nrequires-python = ">= what"'}, "", "3.11"),
    ],
)
def test_the_interpreter_is_the_nearest_that_the_project_allows(project, files, pin, version):
    assert choose_interpreter(project(files), {"python": pin}).version == version


def test_a_pinned_python_is_fetched_though_there_is_nothing_to_install(project):
    suite = first_suite(project({".python-version": "3.14", "test_a.py": ""}))
    assert texts(suite)[0] == "squad-python use 3.14"


def test_a_uv_workspace_needs_no_lock_file(project):
    suite = first_suite(project({"pyproject.toml": "[tool.uv.workspace]", "test_a.py": ""}))
    assert "uv sync --all-packages" in texts(suite)


def test_the_versions_of_a_matrix_are_rated_by_what_is_installed(project):
    found, versions = project({}), ["3.11", "3.9", "3.12", "pypy3.11"]
    assert [availability("python", each, found) for each in versions] == list(Availability)
