"""The checks that a Python project's manifests offer, and the formatters among its tools."""

import re
import shlex
from collections.abc import Iterator

from squad_fleet.languages.language import Formatter, LanguageChecks
from squad_fleet.languages.project import Project, table
from squad_fleet.languages.python.declarations import locked_versions
from squad_fleet.languages.python.nox import chosen_sessions
from squad_fleet.languages.python.tasks import kind_of
from squad_fleet.languages.python.tox import ToxConfig
from squad_fleet.languages.shell import ShellCall

FORMATTERS = [
    Formatter("ruff format", "--(?:check|diff|exit-non-zero-on-format|output-format=.*)"),
    # Of its fixes, only the order of imports, and that only where the project selects the rule.
    Formatter(
        "ruff check",
        "--(?:diff|(?:no-)?fix|fix-only|exit-non-zero-on-fix|statistics)",
        "--fix-only --fixable=I001",
    ),
    Formatter("black", "--check|--diff"),
    Formatter("isort", "-c|--(?:check|check-only|diff|df)"),
    Formatter("pyproject-fmt|tox-ini-fmt", "--check"),
    Formatter("yapf", "-[diq]|--(?:diff|in-place|quiet)", "--in-place"),
]
MISSING_IMPORT = (
    r"Cannot find implementation or library stub|Library stubs not installed|Unable to import"
    r"|Import \S+ could not be resolved|Cannot resolve imported module"
)
_ENVIRONMENTS = (
    "lint linting style format flake8 ruff pep8 type types typing typecheck mypy pyright"
)
_MAX_REQUIREMENTS_FILES = 20
# By tool: its table in pyproject.toml, its own files, its section in an INI file, and its call.
_TOOLS = {
    "ruff": ("ruff", ["ruff.toml", ".ruff.toml"], "", "ruff check --no-fix ."),
    "black": ("black", [], "", "black --check ."),
    "isort": ("isort", [".isort.cfg"], "[isort]", "isort --check-only ."),
    "flake8": ("", [".flake8"], "[flake8]", "flake8"),
    "mypy": ("mypy", ["mypy.ini", ".mypy.ini"], "[mypy]", "mypy"),
    "pyright": ("pyright", ["pyrightconfig.json"], "", "pyright"),
}
_NEED_THE_PROJECT = ("mypy", "pyright")


def detect_checks(project: Project) -> list[LanguageChecks]:
    """Find tox's and nox's checks, and then the tools that are both configured and declared."""
    tox, names = ToxConfig(project), _ENVIRONMENTS.split()
    own = [name for name in names if f"testenv:{name}" in tox.sections]
    own = [f"tox -e {name}" for name in own if kind_of(name, tox.script(name)) == "check"]
    sessions = chosen_sessions(ShellCall(("nox", "-s", *names)), {}, project).items()
    of_nox = [f"nox -s {name}" for name, script in sessions if kind_of(name, script) == "check"]
    source = next(filter(project.has, ["tox.ini", "tox.toml"]), "pyproject.toml")
    plugin = " tox-uv" * ("uv-venv" in str(tox.sections))
    return [
        LanguageChecks(source, own, f"pip install tox{plugin}"),
        LanguageChecks("noxfile.py", of_nox, "pip install nox"),
        *_declared(project),
    ]


def _declared(project: Project) -> Iterator[LanguageChecks]:
    settings, checks, wanted = table(project.manifest("pyproject.toml"), "tool"), [], []
    ini = "\n".join(map(project.text, ["setup.cfg", "tox.ini", "mypy.ini", ".mypy.ini"]))
    for tool, (key, own_files, section, call) in _TOOLS.items():
        is_configured = key in settings or project.has(*own_files) or (section and section in ini)
        if not (is_configured and (requirement := _requirement(tool, project))):
            continue
        wanted.append(shlex.quote(requirement))
        names_files = "files" in table(settings, "mypy") or re.search(r"(?m)^files *=", ini)
        if tool == "mypy" and not names_files:
            call += " src" if project.at(project.path("src")).paths else " ."
        checks.append(call)
        ruff = project.text("ruff.toml") + project.text(".ruff.toml")
        if tool == "ruff" and ("format" in table(settings, "ruff") or "[format]" in ruff):
            checks.append("ruff format --check .")
    is_package = project.has("setup.py") or "build-system" in project.manifest("pyproject.toml")
    if any(call.startswith(_NEED_THE_PROJECT) for call in checks):
        wanted += ["-e ."] * is_package + ["-r requirements.txt"] * project.has("requirements.txt")
    source = next(
        filter(project.has, ["pyproject.toml", "setup.cfg", "tox.ini"]), "requirements.txt"
    )
    yield LanguageChecks(source, checks, f"pip install {' '.join(wanted)}")


def _requirement(tool: str, project: Project) -> str | None:
    """Find a tool among what the project locks, or else among what it declares."""
    locks = (project.text(name) for name in ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"))
    pins = (pin for text in locks for pin in locked_versions(text))
    if locked := next((pin for pin in pins if pin.startswith(f"{tool}==")), None):
        return locked
    listed = sorted(path for path in project.paths if re.search(r"requirements.*\.txt$", path))
    texts = map(
        project.text, [*listed[:_MAX_REQUIREMENTS_FILES], "pyproject.toml", "setup.cfg", "setup.py"]
    )
    declaration = (
        rf"(?m)(?:^ *|[\"']){tool}(?:\[[\w,]+\])?"
        r"( *[<>=~!]=? *\d[\d.*,<>=~! ]*)?(?:[\"';#\\\r]|$| = \")"
    )
    found = next(filter(None, (re.search(declaration, text) for text in texts)), None)
    return tool + (found[1] or "").replace(" ", "") if found else None
