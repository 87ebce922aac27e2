# `install_node 22` puts that Node in ~/.node/22. If it fails, the one on PATH is used.
install_node() (
  set -o pipefail
  target=$HOME/.node/$1
  case $(node --version 2>/dev/null). in v"$1".*) return ;; esac
  if command -v micromamba >/dev/null; then
    for version in "$1" "${1%%.*}"; do
      micromamba create --yes --quiet --always-copy --root-prefix /tmp/micromamba \
        --prefix "$target" --override-channels --channel conda-forge "nodejs=$version" && return
      rm -rf "$target"
    done
    return 1
  fi
  case $1 in *.*.*) release=v$1 ;; *) release=latest-v${1%%.*}.x ;; esac
  url=${NODEJS_ORG_MIRROR:-${NVM_NODEJS_ORG_MIRROR:-https://nodejs.org/dist}}/$release
  platform=$(uname -sm | tr 'A-Z ' 'a-z-' | sed 's/x86_64/x64/; s/aarch64/arm64/')
  download() { curl --fail --silent --show-error --location --connect-timeout 20 "$@"; }
  checksum() { if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi; }
  cd "$(mktemp -d)" &&
    download "$url/SHASUMS256.txt" | grep -E "  node-v[0-9.]+-$platform\.tar\.gz$" >sum &&
    read -r _ archive <sum && download --output "$archive" "$url/$archive" && checksum -c sum &&
    tar -xzf "$archive" --no-same-owner && mkdir -p "$HOME/.node" && mv "${archive%.tar.gz}" "$target"
)
