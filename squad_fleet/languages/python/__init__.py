"""Python: pytest or unittest, installed by uv, Poetry or pip."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from squad_fleet.core.files import Files
from squad_fleet.core.host import Host
from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.language import (
    PLAIN_WORDS,
    HomeFolder,
    Language,
    LanguageCommands,
    SetupAction,
)
from squad_fleet.languages.project import (
    Project,
    manifest_or_empty,
    parts_matching,
    settings_as_variables,
    table,
)
from squad_fleet.languages.python.registry import REGISTRY
from squad_fleet.languages.reports import CaseResult, failure_outcome

_TEST_FILE = r"(?:test_[^/]*|tests?|[^/]*_test)\.py"
_TEST_PATH = re.compile(rf"(?:^|/){_TEST_FILE}$")
_REQUIREMENTS = re.compile(
    r"(?:(?:dev|tests?)[-_])?requirements(?:[-_.](?:dev|tests?|testing))?\.txt"
    r"|requirements/(?:base|dev|tests?|testing)\.txt|tests?/requirements\.txt"
)
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini")
_FOR_TESTS = ("test", "tests", "testing", "dev")
_VENV_PYTHON = ".venv/bin/python"

_PYTEST = re.compile(r"((?:\S+ )*?(?:\S*/)?pytest(?: -[qvxs]+| --\S+=\S+)*)((?: [^-\s]\S*)*)")
_UNITTEST = re.compile(r"\S+ -m unittest discover(?: -v| -[st] \S+)*")
_PIP_SETTING = r"^(index.url|trusted.host|proxy|cert)[ \t]*[=:][ \t]*(\S+)"
_HOOK = """
# A pipe, since pytest may run several times and would overwrite a file. pytest expands the name,
# so a pytest that a test starts writes elsewhere.
mkdir "$hooks/pytest"
pipe=$hooks/pytest/'$PYTEST_CURRENT_TEST'
mkfifo "$pipe"
cat "$pipe" >"$SQUAD_REPORTS/pytest" &
exec 3>"$pipe"

whole_suite="--continue-on-collection-errors --maxfail=0"
export PYTEST_ADDOPTS="${PYTEST_ADDOPTS-} '--junitxml=$pipe' -o junit_family=xunit1 $whole_suite"
export PYTHONPATH=$hooks${PYTHONPATH:+:$PYTHONPATH}
"""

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


def detect(project: Project) -> list[LanguageCommands]:
    """Choose between pytest and unittest, and how to install into `.venv` if there is none."""
    tests = sorted(filter(_TEST_PATH.search, project.paths))
    requirements = sorted(filter(_REQUIREMENTS.fullmatch, project.paths))
    declared = bool(requirements) or project.has(*_MANIFESTS)
    if not declared and not tests:
        return []
    pytest = bool(tests) and _uses_pytest(project, tests, requirements)
    if project.in_checkout(_VENV_PYTHON):
        setup, python = None, _VENV_PYTHON
        pytest = pytest or project.in_checkout(".venv/bin/pytest")
    else:
        setup = _setup_command(project, requirements, pytest)
        python = _VENV_PYTHON if setup else "python3"
    runner = "pytest" if pytest else _unittest_command(project, tests)
    test = f"{python} -m {runner}" if tests else None
    source = next(filter(project.has, [*_MANIFESTS, *requirements, *tests]))
    return [LanguageCommands(source, test, setup, guessed=not declared)]


def _uses_pytest(project: Project, tests: list[str], requirements: list[str]) -> bool:
    # unittest would silently pass over tests that are plain functions, or in other folders.
    return (
        project.has("pytest.ini", "conftest.py", "tests/conftest.py")
        or any("pytest" in project.text(path) for path in [*_MANIFESTS, *requirements])
        or _unittest_command(project, tests) is None
        or any(
            re.search(r"^(?:(?:import|from) pytest|def test|class Test\w*:)", text, re.MULTILINE)
            for text in map(project.text, tests[:50])
        )
    )


def _unittest_command(project: Project, tests: list[str]) -> str | None:
    if not all(PurePosixPath(test).name.startswith("test") for test in tests):
        return None
    folders = {PurePosixPath(test).parent for test in tests}
    above = {parent for folder in folders for parent in [folder, *folder.parents][:-1]}
    if all(project.has(f"{folder}/__init__.py") for folder in above):
        return "unittest discover"
    return f"unittest discover -s {shlex.quote(str(*folders))}" if len(folders) == 1 else None


def _setup_command(project: Project, requirements: list[str], pytest: bool) -> str | None:
    pyproject = project.manifest("pyproject.toml")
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
    # A flat project without dependencies runs from its folder, with no network.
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


def narrow(command: ProjectCommand, tests: Sequence[NamedTests], _: Project) -> ProjectCommand:
    """Limit a plain pytest command to `tests`, or `unittest discover` to a single file."""
    if not PLAIN_WORDS.fullmatch(command.text):
        return command
    files = [command.relative(test.file) for test in tests]
    if pytest := _PYTEST.fullmatch(command.text):
        folders = pytest[2].split() or ["."]
        inside = (any(map(PurePosixPath(path).is_relative_to, folders)) for path in files)
        return replace(command, text=pytest[1]).with_arguments(files) if all(inside) else command
    if _UNITTEST.fullmatch(command.text) and len(files) == 1:
        return command.with_arguments(["-p", PurePosixPath(files[0]).name])
    return command


def parse_unittest(output: str) -> list[CaseResult] | None:
    """Read what `python -m unittest -v` prints."""
    totals = _SUMMARY.findall(output)
    started = _STARTED.split(output)[1:] if totals else []
    if not started:
        return [] if set(totals) == {"0"} else None
    cases = [
        CaseResult("", _case_name(method, owner), "skipped" if _SKIPPED.search(after) else "passed")
        for method, owner, after in zip(started[::3], started[1::3], started[2::3], strict=True)
        if not owner.startswith(_NOT_IMPORTED)
    ]
    for method, owner, detail in _FAILED.findall(output):
        if owner.startswith(_NOT_IMPORTED):
            cases.append(CaseResult("", tuple(method.split(".")), "unloaded", detail))
        else:
            cases.append(CaseResult("", _case_name(method, owner), failure_outcome(detail), detail))
    return cases


def _case_name(method: str, owner: str) -> tuple[str, ...]:
    # Python 3.11 began to repeat the method after its class.
    return (*owner.removesuffix(f".{method}").split("."), method)


def _pytest_settings(files: Files, path: str) -> dict[str, Any]:
    return table(manifest_or_empty(files, path), "tool", "pytest")


def _pip_settings(host: Host) -> Iterator[tuple[str, str]]:
    files = ["/etc/pip.conf", ".pip/pip.conf", ".config/pip/pip.conf"]
    files.append(host.env.get("PIP_CONFIG_FILE", ""))
    return settings_as_variables("PIP", _PIP_SETTING, [host.home / file for file in files])


LANGUAGE = Language(
    suffixes={"python": [".py"]},
    documented_suffixes=[".py"],
    package_markers=["__init__.py"],
    project_files=r"pyproject\.toml|setup\.(?:py|cfg)|requirements\.txt|Pipfile",
    detect=detect,
    programs=r"python[\d.]*|pip3?|pytest",
    installs="pip3? install|uv sync|poetry install",
    tests=r"py\.?test|unittest|django-admin test",
    launchers=r"python[\d.]* -m|(?:uv|poetry) run",
    setup_actions={
        "actions/setup-python": SetupAction("python", ["python-version", "python-version-file"])
    },
    test_files=_TEST_FILE,
    test_suffix="py",
    test_helpers=r"conftest\.py",
    assertions=r"\braises\(",
    test_config=r"\.?pytest\.(?:ini|toml)|(?:noxfile|(?:site|user)customize|pytest|unittest)\.py",
    test_config_parts={
        "pyproject.toml": _pytest_settings,
        "setup.cfg": parts_matching(r"^\[tool:pytest\].*(?:\n(?!\[).*)*"),
        "tox.ini": parts_matching(r"^\[(?:pytest|testenv).*(?:\n(?!\[).*)*"),
        "conftest.py": parts_matching(
            r"(?:^def pytest_|^collect_ignore|^pytest_plugins|^@.*autouse).*(?:\n\s.*)*"
            r"|\b_?exit\(.*"
        ),
    },
    narrow=narrow,
    interpreters="python3?",
    hook=_HOOK,
    output_parsers=[parse_unittest],
    not_started="No module named|ImportError while loading conftest"
    "|error: unrecognized arguments|ERROR: file or directory not found",
    registry=REGISTRY,
    variables=["CONDA_PREFIX", "UV_PYTHON", "PYENV_ROOT", "PYENV_VERSION"],
    root_variables=["VIRTUAL_ENV"],
    network_variables="""
        PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST PIP_PROXY UV_INDEX UV_DEFAULT_INDEX
        UV_INDEX_URL UV_EXTRA_INDEX_URL UV_NATIVE_TLS UV_SYSTEM_CERTS
    """.split(),
    certificate_variables=["REQUESTS_CA_BUNDLE", "PIP_CERT"],
    registry_settings=_pip_settings,
    during_setup={"UV_COMPILE_BYTECODE": "1"},  # or else every test run compiles what it imports
    # uv cannot sync without the network. Bytecode would hide an edit made within a second.
    after_setup={"UV_NO_SYNC": "1", "PYTHONDONTWRITEBYTECODE": "1"},
    in_etc=["python3*"],
    versions=[HomeFolder(".local/share/uv/python", {"UV_PYTHON_INSTALL_DIR": ""})],
    # For `pip install --user`, since the user's ~/.local/bin may be there, read-only.
    prefixes={"PYTHONUSERBASE": ".local/share/python"},
    caches=[HomeFolder(".cache/pypoetry/virtualenvs"), HomeFolder(".local/share/virtualenvs")],
    downloads=[".cache/pip", ".cache/uv", ".cache/pypoetry/artifacts", ".cache/pypoetry/cache"],
    credentials=[".pypirc", "pip.conf"],
    likely_dependency_folders=["__pypackages__", ".pixi"],
    dependency_markers=["pyvenv.cfg", "conda-meta"],
    generated=["*.egg-info", "_version.py", "*.so", "*.dylib"],
    on_path=[".venv"],
    rewritten=r"(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.hypothesis|\.tox|\.nox)/"
    r"|[^/]+\.egg-info/|\.coverage(?:\.[^/]+\.\d+\.\w+)?$|[^/]+\.py[co]$",
    output_folders=["htmlcov", ".eggs"],
    output_markers=["pyvenv.cfg"],
    manifests=["pyproject.toml", "setup.py"],
    git_excludes=["__pycache__/", "*.egg-info/", ".venv/"],
)
