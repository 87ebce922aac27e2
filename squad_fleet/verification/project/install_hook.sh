# Installs the pre-commit hook with the id $1. $hook_settings holds the settings of the whole
# config, and $hook_repos its entries of `repos`. $hook_host names the host to clone from, if any.
# A `pre-commit` in $here/bin then runs the hooks that are installed, without the network.
install_hook() {
  local here=$HOME/.squad/hooks program
  program=$(command -v pre-commit) || { echo "error: pre-commit is not installed"; return 1; }
  mkdir -p "$here"/{bin,failed,unreachable}
  if [ ! -e "$here/config.yaml" ]; then
    printf '%s\nrepos:\n' "$hook_settings" >"$here/config.yaml"
    cat >"$here/bin/pre-commit" <<END
#!/usr/bin/env bash
export PRE_COMMIT_HOME=$(printf %q "$here/store")
here=$(printf %q "$here") program=$(printf %q "$program")
END
    cat >>"$here/bin/pre-commit" <<'END'
[ "${1-}" = run ] || exec "$program" "$@"
[ ! -f "$here/failed/${2-}" ] || { cat "$here/failed/$2"; exit 127; }
exec "$program" run --config "$here/config.yaml" --show-diff-on-failure "${@:2}"
END
    chmod +x "$here/bin/pre-commit"
  fi

  local printed why="its repository on $hook_host cannot be cloned"
  if [ ! -f "$here/unreachable/$hook_host" ]; then
    printf '%s\nrepos:\n%s\n' "$hook_settings" "$hook_repos" >"$here/one.yaml"
    if printed=$("$here/bin/pre-commit" install-hooks -c "$here/one.yaml" 2>&1); then
      printf '%s\n' "$hook_repos" >>"$here/config.yaml"
      return
    elif [ "$hook_host" ] && grep -qE "fatal: unable to (access|connect)" <<<"$printed"; then
      : >"$here/unreachable/$hook_host" # each further try could take minutes
    else
      echo "$printed"
      why=$(grep -iE 'error|fatal' <<<"$printed" | tail -n 1)
    fi
  fi
  echo "error: the hook $1 could not be installed: $why" | tee "$here/failed/$1"
  return 1
}
