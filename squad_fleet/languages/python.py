"""Python: pytest or unittest, installed by uv, Poetry or pip."""

import re
import shlex
from pathlib import PurePosixPath
from typing import Any

from squad_fleet.languages.language import LanguageCommands, Project, read_manifest_file, table
from squad_fleet.languages.reports import CaseResult, failure_outcome

_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|tests?|[^/]*_test)\.py$")
_REQUIREMENTS = re.compile(
    r"(?:(?:dev|tests?)[-_])?requirements(?:[-_.](?:dev|tests?|testing))?\.txt"
    r"|requirements/(?:base|dev|tests?|testing)\.txt|tests?/requirements\.txt"
)
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini")
_FOR_TESTS = ("test", "tests", "testing", "dev")
_VENV_PYTHON = ".venv/bin/python"


def detect(project: Project) -> LanguageCommands | None:
    tests = sorted(filter(_TEST_FILE.search, project.paths))
    requirements = sorted(filter(_REQUIREMENTS.fullmatch, project.paths))
    declared = bool(requirements) or project.has(*_MANIFESTS)
    is_other_kind = project.has("package.json", "go.mod", "Cargo.toml")
    if not declared and (is_other_kind or not tests):
        return None
    pytest = bool(tests) and _uses_pytest(project, tests, requirements)
    if (project.root / _VENV_PYTHON).exists():
        setup, python = None, _VENV_PYTHON
        pytest = pytest or (project.root / ".venv/bin/pytest").exists()
    else:
        setup = _setup(project, requirements, pytest)
        python = _VENV_PYTHON if setup else "python3"
    test = f"{python} -m {'pytest' if pytest else _unittest(project, tests)}" if tests else None
    return LanguageCommands("pypi", test, setup)


def _uses_pytest(project: Project, tests: list[str], requirements: list[str]) -> bool:
    """unittest would silently pass over tests that are plain functions, or in other folders."""
    return (
        project.has("pytest.ini", "conftest.py", "tests/conftest.py")
        or any("pytest" in project.text(path) for path in [*_MANIFESTS, *requirements])
        or _unittest(project, tests) is None
        or any(
            re.search(r"^(?:(?:import|from) pytest|def test|class Test\w*:)", text, re.MULTILINE)
            for text in map(project.text, tests[:50])
        )
    )


def _unittest(project: Project, tests: list[str]) -> str | None:
    if not all(PurePosixPath(test).name.startswith("test") for test in tests):
        return None
    folders = {PurePosixPath(test).parent for test in tests}
    above = {parent for folder in folders for parent in [folder, *folder.parents][:-1]}
    if all(project.has(f"{folder}/__init__.py") for folder in above):
        return "unittest discover"
    return f"unittest discover -s {shlex.quote(str(*folders))}" if len(folders) == 1 else None


def _setup(project: Project, requirements: list[str], pytest: bool) -> str | None:
    pyproject = read_manifest_file(project.files, "pyproject.toml")
    extras = _for_tests(table(pyproject, "project", "optional-dependencies"))
    groups = _for_tests(table(pyproject, "dependency-groups"))
    group_options = [f"--group {group}" for group in groups]
    if project.has("uv.lock"):
        options = [*(f"--extra {extra}" for extra in extras), *group_options]
        return _with_tool(project, "uv", " ".join(["sync --frozen", *options]))
    if project.has("poetry.lock") or table(pyproject, "tool", "poetry"):
        install = " ".join(["install", *(f"--extras {extra}" for extra in extras)])
        inside = "export POETRY_VIRTUALENVS_IN_PROJECT=true"
        return f"{inside} && {_with_tool(project, 'poetry', install)}"
    wanted = [f"-r {path}" for path in requirements] + group_options
    if _needs_installing(project, pyproject):
        # Extras in setup.py cannot be read; pip only warns about those that do not exist.
        extras = extras if "project" in pyproject else list(_FOR_TESTS[:3])
        wanted.append(f"-e '.[{','.join(extras)}]'" if extras else "-e .")
    if pytest and (wanted or not _has_pytest(project)):
        wanted.append("pytest")
    pip = f"{_VENV_PYTHON} -m pip install"
    steps = ["python3 -m venv .venv", *([f"{pip} 'pip>=25.1'"] if groups else [])]
    return " && ".join([*steps, " ".join([pip, *wanted])]) if wanted else None


def _for_tests(named: dict[str, Any]) -> list[str]:
    return [name for name in _FOR_TESTS if name in named]


def _needs_installing(project: Project, pyproject: dict[str, Any]) -> bool:
    """A flat project without dependencies runs from its folder, with no network."""
    needs = {"dependencies", "optional-dependencies", "dynamic", "scripts"}
    return (
        project.has("setup.py")
        or "build-system" in pyproject
        or any(table(pyproject, "project").get(key) for key in needs)
        or ("project" in pyproject and any(path.startswith("src/") for path in project.paths))
    )


def _has_pytest(project: Project) -> bool:
    python, pytest = project.program("python3"), project.program("pytest")
    return bool(python and pytest and python.parent == pytest.parent)


def _with_tool(project: Project, tool: str, arguments: str) -> str:
    if project.program(tool):
        return f"{tool} {arguments}"
    fetch = f'tool=$(mktemp -d) && python3 -m venv "$tool" && "$tool/bin/pip" install {tool}'
    return f'{fetch} && "$tool/bin/{tool}" {arguments}'


# SEAM: `python -m unittest -v`.
_SUMMARY = re.compile(r"^-{70}\nRan (\d+) tests? in ", re.MULTILINE)
# A test's docstring takes a line of its own, and what the test prints comes before its result.
_STARTED = re.compile(r"\b(\w+) \(([\w.]+)\)(?:\n.{0,300}?)? \.\.\. ")
_SKIPPED = re.compile(r"^(?:skipped ['\"]|expected failure$)", re.MULTILINE)
_FAILED = re.compile(
    r"^={70}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\w[\w.]*) \(([\w.]+)\)"
    r"(.*\n(?:(?!={70}\n|-{70}\nRan ).*\n)*)",
    re.MULTILINE,
)
_NOT_IMPORTED = "unittest.loader._FailedTest"


def parse_unittest(output: str) -> list[CaseResult] | None:
    totals = _SUMMARY.findall(output)
    started = _STARTED.split(output)[1:] if totals else []
    if not started:
        return [] if set(totals) == {"0"} else None
    cases = [
        CaseResult("", _name(method, owner), "skipped" if _SKIPPED.search(after) else "passed")
        for method, owner, after in zip(started[::3], started[1::3], started[2::3], strict=True)
        if not owner.startswith(_NOT_IMPORTED)
    ]
    for method, owner, detail in _FAILED.findall(output):
        if owner.startswith(_NOT_IMPORTED):
            cases.append(CaseResult("", tuple(method.split(".")), "unloaded", detail))
        else:
            cases.append(CaseResult("", _name(method, owner), failure_outcome(detail), detail))
    return cases


def _name(method: str, owner: str) -> tuple[str, ...]:
    """Python 3.11 began to repeat the method after its class."""
    return (*owner.removesuffix(f".{method}").split("."), method)
