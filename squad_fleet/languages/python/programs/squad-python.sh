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

# Debian's Python cannot put pip in an environment unless python3-venv is installed.
make_with_pip() {
  rm -rf "$2"
  "$1" -m venv "$2" || "$1" -m virtualenv -q "$2" || uv venv -q --clear --seed -p "$1" "$2"
} >/dev/null 2>&1

make_environment() {
  local python
  while read -r python; do
    if [ -e "$here/seed" ]; then
      make_with_pip "$python" "$here/venv" && return
    else
      "$python" -m venv --without-pip "$here/venv" && return
    fi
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
    echo "error: no Python here can make a virtual environment. Install python3-venv."
    return 1
  }
  local python=$here/venv/bin/python version
  version=$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
  echo "UV_PYTHON=$version" >"$here/variables"
  [ -e "$here/seed" ] || return 0
  local seeds=(pip)
  ((${version#3.} > 11)) || seeds+=('setuptools<80' wheel)
  "$python" -m pip install -qU "${seeds[@]}" || echo "The pip that came with Python will do."
}

add() {
  local requirement name python folder
  for requirement; do
    name=${requirement%%[^a-z]*}
    # tox, nox and Hatch test with the Python that runs them. A manager may need a newer one.
    while read -r python; do
      [ -x "$python" ] || continue
      folder=$shared/tools/$name-$("$python" -V | cat - <(echo "$requirement") | cksum | tr -d ' ')
      [ -x "$folder/bin/$name" ] ||
        { make_with_pip "$python" "$folder" && "$folder/bin/pip" install -q "$requirement"; } ||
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
