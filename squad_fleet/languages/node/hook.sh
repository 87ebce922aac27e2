# Has every Node process load report.cjs, also where a script sets NODE_OPTIONS itself.
export NODE_OPTIONS="--require \"$hooks/report.cjs\" ${NODE_OPTIONS-}"
if command -v node >/dev/null; then
  mkdir "$hooks/node-bin"
  cat >"$hooks/node-bin/node" <<'SHIM'
#!/bin/sh
shims=${0%/*} IFS=:
case ${NODE_OPTIONS-} in
  */report.cjs*) ;;
  *) export NODE_OPTIONS="${NODE_OPTIONS-} --require \"${shims%/*}/report.cjs\"" ;;
esac
for folder in $PATH; do
  case $folder in */node-bin) continue ;; esac
  [ -f "$folder/node" ] && exec "$folder/node" "$@"
done
exit 127
SHIM
  chmod +x "$hooks/node-bin/node"
  PATH=$hooks/node-bin:$PATH
fi
export PATH=$PWD/node_modules/.bin:$PATH
if [ -n "${SQUAD_NODE_TESTS-}" ]; then
  top=${GITHUB_WORKSPACE//\\/\\\\}
  printf '["%s", %s]' "${top//\"/\\\"}" "$SQUAD_NODE_TESTS" >"$hooks/chosen.json"
  unset SQUAD_NODE_TESTS
fi
