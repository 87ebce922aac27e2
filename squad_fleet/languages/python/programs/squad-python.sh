#!/usr/bin/env bash
# Provides Python inside a sandbox, in the folder $SQUAD_PYTHON.
#   use VERSION          make the environment that stands in for a runner's Python
#   add REQUIREMENT...   install tools, each in an environment of its own
#   link [--extensions]  replace installed copies of the project with links to its tree
#   compile              build the project's extension modules again if their source changed
set -u
here=$SQUAD_PYTHON shared=${SQUAD_PYTHON%/*}
export PIP_DISABLE_PIP_VERSION_CHECK=1
unset PIP_REQUIRE_VIRTUALENV PIP_CONSTRAINT PIP_USER PYTHONPATH PYTHONWARNINGS

# Prints the installed interpreters, nearest first: all, or those of one version.
installed() {
  local version path
  while read -r version path; do
    [[ $version != ${1-*} || -z $path ]] || echo "$path"
  done <"$here/interpreters"
}

# Installs into an environment that has no pip. Running the wheel that came with Python saves the
# time to install that first. Debian keeps it elsewhere, and may have only the system's pip.
install_into() {
  local python=$1/bin/python wheel
  shift
  wheel=$("$python" -c 'import os; print(os.path.dirname(os.__file__))')/ensurepip/_bundled
  for wheel in "$wheel"/pip-*.whl /usr/share/python-wheels/pip-*.whl; do
    if [ -f "$wheel" ]; then
      "$python" "$wheel/pip" install -q --ignore-installed "$@"
      return
    fi
  done
  if command -v uv >/dev/null; then
    uv pip install -q --no-config --python "$python" "$@"
  else
    "$(realpath "$python")" -m pip --python "$python" install -q "$@"
  fi
}

# Makes the environment from the first of the interpreters on its input that works.
make_environment() {
  local python
  while read -r python; do
    "$python" -m venv --clear --without-pip "$here/venv" && return
  done
  return 1
}

fetch() {
  local folder=$shared/cpython-$1
  if [ ! -e "$folder/bin/python3" ] && command -v micromamba >/dev/null; then
    MAMBA_SSL_VERIFY=${SSL_CERT_FILE-} micromamba create -qy -r "$(mktemp -d)" -p "$folder" \
      --always-copy --override-channels -c conda-forge "python=$1" >&2
  fi
  if [ -e "$folder/bin/python3" ]; then
    echo "$folder/bin/python3"
  else
    { command -v uv || add uv; } >&2 && uv python install --no-bin "$1" >&2 && uv python find "$1"
  fi
}

use() {
  [ ! -e "$here/variables" ] || return 0
  installed "$1" | make_environment || fetch "$1" | make_environment || {
    echo "Python $1 cannot be had here, so the nearest version stands in for it."
    installed | make_environment
  } || {
    echo "error: no Python here can make a virtual environment."
    return 1
  }
  local python=$here/venv/bin/python version
  version=$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
  echo "UV_PYTHON=$version" >"$here/variables"
  # uv makes no environment from another one, so it must find the interpreter itself on PATH.
  ln -sf "$(realpath "$python")" "$here/bin/python$version"
  [ -e "$here/seed" ] || return 0
  local seeds=(pip)
  ((${version#3.} > 11)) || seeds+=('setuptools<80' wheel)
  install_into "$here/venv" "${seeds[@]}" || "$python" -m ensurepip --default-pip
}

add() {
  local requirement name python folder
  for requirement; do
    name=${requirement%%[^a-z-]*}
    # tox, nox and Hatch test with the Python that runs them. A manager may need a newer one.
    while read -r python; do
      [ -x "$python" ] || continue
      folder=$shared/tools/$name-$("$python" -V | cat - <(echo "$requirement") | cksum | tr -d ' ')
      [ -x "$folder/bin/$name" ] ||
        { "$python" -m venv --clear --without-pip "$folder" && install_into "$folder" "$requirement"; } ||
        continue
      ln -sf "$folder/bin/$name"* "$here/bin/"
      continue 2
    done < <(echo "$here/venv/bin/python"; installed | sort -rV | head -n 2)
    echo "error: $requirement could not be installed."
    return 1
  done
}

own_code() {
  local python
  python=$({ ls "$here/venv/bin/python" || installed || true; } 2>/dev/null | head -n 1)
  exec "${python:-python3}" -I "$here/own_code.py" "$@"
}

case $1 in
  use | add) "$@" ;;
  *) own_code "$@" ;;
esac
