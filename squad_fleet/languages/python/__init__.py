"""Python: pytest, unittest and Django's runner, under pip, uv, Poetry, PDM, Hatch, tox or nox."""

from collections.abc import Iterator
from typing import Any

from squad_fleet.core.files import Files
from squad_fleet.core.host import Host
from squad_fleet.languages.language import HomeFolder, Language
from squad_fleet.languages.project import (
    manifest_or_empty,
    parts_matching,
    settings_as_variables,
    table,
)
from squad_fleet.languages.python import calls, checks
from squad_fleet.languages.python.detection import detect
from squad_fleet.languages.python.interpreters import availability
from squad_fleet.languages.python.narrowing import narrow
from squad_fleet.languages.python.registry import REGISTRY
from squad_fleet.languages.python.reports import HOOK, parse_hook_report, parse_unittest
from squad_fleet.languages.python.tasks import task
from squad_fleet.languages.python.tools import with_tools

_PIP_SETTING = r"^(index.url|trusted.host|proxy|cert)[ \t]*[=:][ \t]*(\S+)"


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
    project_files=r"pyproject\.toml|setup\.(?:py|cfg)|requirements\.txt|Pipfile|manage\.py",
    detect=detect,
    programs=calls.PROGRAMS,
    publishes=calls.PUBLISHES,
    ignored=calls.IGNORED,
    installs=calls.INSTALLS,
    checks=calls.CHECKS,
    detect_checks=checks.detect_checks,
    formatters=checks.FORMATTERS,
    missing_check="Failed to spawn: ",
    missing_import=checks.MISSING_IMPORT,
    tests=calls.TESTS,
    launchers=calls.LAUNCHERS,
    setup_actions=calls.SETUP_ACTIONS,
    task=task,
    with_tools=with_tools,
    availability=availability,
    # The tox of that time would seed its environments with a pip that knows no such limit.
    date_variables={
        "PIP_UPLOADED_PRIOR_TO": "{}",
        "UV_EXCLUDE_NEWER": "{}",
        "VIRTUALENV_PIP": "26.0",
    },
    test_files=calls.TEST_FILE,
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
    hook=HOOK,
    report_parsers=[parse_hook_report],
    fallback_parsers=[parse_unittest],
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
    # uv cannot sync without a network. Bytecode would hide an edit made within a second.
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
