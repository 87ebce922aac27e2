"""PyPI, and how each manager adds a package without building it, which would run its code."""

import re
import shlex
from collections.abc import Sequence

from squad_fleet.languages.python.declarations import FORMATS, locked_versions
from squad_fleet.languages.registry import (
    PACKAGE_NAME,
    PACKAGE_VERSION,
    EnvironmentInstaller,
    ManagerCommands,
    PackageRegistry,
)
from squad_fleet.languages.shell import ShellCall

# Poetry has no setting that keeps it from building a source archive to learn what that needs.
_REFUSE_SOURCES = r"""
import glob, os, re, sys

def refuse_sources(event, arguments):
    name = os.path.basename(str(arguments[0])) if event == "open" else ""
    if re.fullmatch(r".+-\d.*\.(tar(\.\w+)?|t[gbxl]z2?|zip)", name, re.I) and name not in locked:
        os.write(2, f"error: {name} has no wheel, and building it would run its code\n".encode())
        os._exit(1)

locked = "".join(open(path, encoding="utf-8").read() for path in glob.glob("*.lock"))
sys.addaudithook(refuse_sources)
open(os.path.join(os.path.dirname(__file__), "loaded"), "w").close()
"""
_CHOOSE = r"""
shopt -s nullglob
found=()
take() {
  for each; do
    [[ -w $each/bin && -x $each/bin/python && (-f $each/pyvenv.cfg || -d $each/conda-meta) ]] &&
      found+=("$(cd "$each" && pwd -P)")
  done
}
while take .[!.]*/ */ .[tn]ox/*/; [[ ! $found && $PWD == "$GITHUB_WORKSPACE"/* ]]; do cd ..; done
python=$(command -v python || command -v python3)
take "${python%/bin/*}" ${VIRTUAL_ENV:+"$VIRTUAL_ENV"}
take ${UV_PROJECT_ENVIRONMENT:+"$UV_PROJECT_ENVIRONMENT"} ~/.cache/pypoetry/virtualenvs/*
take ~/.local/share/{virtualenvs,pdm/venvs,hatch/env/virtual/*/*}/*
[[ $found ]] || { python3 -m venv --system-site-packages .venv && take .venv; } || exit
for each in "${found[@]}"; do
  noted=${TMPDIR:-/tmp}/wheels/${each//\//_}
  mkdir -p "$noted" && printf '%s\n' "$each" >"$noted/environment" || exit
  printf '%s\n' "$@" >>"$noted/requirements"
  printf '%s\n' $pins >>"$noted/pins"
done
"""
# A wheel can bring programs, and code that runs whenever its Python starts. So each environment
# gets one install, and nothing is looked up on PATH after the first.
_INSTALL = r"""
unset UV_OFFLINE
uv=$(command -v uv)
for noted in "${TMPDIR:-/tmp}"/wheels/*; do
  python=$(<"$noted/environment")/bin/python
  wanted=(--only-binary :all: -r "$noted/requirements" -c "$noted/pins")
  if "$python" -I -c 'import pip' 2>/dev/null; then
    "$python" -I -m pip install "${wanted[@]}"
  elif [[ $uv ]]; then
    "$uv" pip install --python "$python" "${wanted[@]}"
  else
    "$python" -I -m ensurepip && "$python" -I -m pip install "${wanted[@]}"
  fi || exit
done
"""


def _without_sources(program: str) -> str:
    """Build the lines after which a manager that is written in Python opens no new source."""
    return f"""
export PYTHONPATH=$(mktemp -d)
printf %s {shlex.quote(_REFUSE_SOURCES)} >"$PYTHONPATH/sitecustomize.py"
{program} --version || exit
[ -e "$PYTHONPATH/loaded" ] || {{ echo "error: this {program} ignores PYTHONPATH"; exit 1; }}
"""


def _uv_options(lock: str, _: Sequence[ShellCall]) -> list[str]:
    """Forbid builds, except of what the trusted lock file already has no wheel for."""
    entries = re.findall(rf'(?ms)^name = "({PACKAGE_NAME})"(.*?)(?=^\[|\Z)', lock)
    built = (name for name, entry in entries if "\nwheels = " not in entry)
    return ["--no-build", *(f"--no-binary-package={name}" for name in built)]


REGISTRY = PackageRegistry(
    name="pypi",
    requirement=rf"({PACKAGE_NAME})(?:\[{PACKAGE_NAME}(?:,{PACKAGE_NAME})*\])?"
    rf"(?:[=>~]={PACKAGE_VERSION}(?:,<{PACKAGE_VERSION})?)?",
    example="httpx==0.28.1",
    formats=FORMATS,
    managers=[
        ManagerCommands(
            program="uv",
            manifest="pyproject.toml",
            lock_files=["uv.lock"],
            needs_lock=True,
            prelude="unset UV_FROZEN UV_LOCKED UV_OFFLINE",
            options=_uv_options,
            add='uv add --no-sync $options "$@"',
            for_development="--dev",
            lock="uv lock $options",
        ),
        ManagerCommands(
            program="poetry",
            manifest="pyproject.toml",
            lock_files=["poetry.lock"],
            needs_lock=True,
            prelude=_without_sources("poetry"),
            add='poetry add --no-interaction --lock "$@"',
            for_development="--group=dev",
            # Before version 2, Poetry updates every package unless it is told not to.
            lock="poetry lock --no-interaction $(poetry lock --help | grep -om1 -e --no-update)",
        ),
        ManagerCommands(
            program="pdm",
            manifest="pyproject.toml",
            lock_files=["pdm.lock"],
            needs_lock=True,
            prelude=_without_sources("pdm"),
            add='pdm add --no-sync "$@"',
            for_development="--dev",
            # Without `:all`, a new group would stay out of the lock file.
            lock="pdm lock --update-reuse --group=:all",
        ),
        # `pipenv lock` would update every package, so only `add` changes the lock file.
        ManagerCommands(
            program="pipenv",
            manifest="Pipfile",
            lock_files=["Pipfile.lock"],
            needs_lock=True,
            prelude=_without_sources("pipenv"),
            add='pipenv upgrade "$@"',
            for_development="--dev",
        ),
    ],
    installer=EnvironmentInstaller(_CHOOSE, _INSTALL, locked_versions),
    mirror_variables="""
        PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX UV_DEFAULT_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL
    """.split(),
)
