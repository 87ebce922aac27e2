# Runs a test command ($1) so that each runner reports every test, however it is started, and
# prints the reports after the command's own output, each below a marker line ($2).
exec 2>&1
hooks=$(mktemp -d) || exit
export SQUAD_REPORTS=$hooks/reports
mkdir "$SQUAD_REPORTS" "$hooks/pytest"
printf %s "$3" >"$hooks/report.cjs"
printf %s "$4" >"$hooks/sitecustomize.py"

# A pipe, since pytest may run several times and would overwrite a file. pytest expands the name,
# so a pytest that a test starts writes elsewhere.
pipe=$hooks/pytest/'$PYTEST_CURRENT_TEST'
mkfifo "$pipe"
cat "$pipe" >"$SQUAD_REPORTS/pytest" &
exec 3>"$pipe"

whole_suite="--continue-on-collection-errors --maxfail=0"
export PYTEST_ADDOPTS="${PYTEST_ADDOPTS-} '--junitxml=$pipe' -o junit_family=xunit1 $whole_suite"
export PYTHONPATH=$hooks${PYTHONPATH:+:$PYTHONPATH}
export NODE_OPTIONS="--require \"$hooks/report.cjs\" ${NODE_OPTIONS-}"
export GOFLAGS="-v ${GOFLAGS-}"
export PATH=$PWD/node_modules/.bin:$PATH

bash -o pipefail -c "$1" 3>&-
status=$?
exec 3>&-
wait

{
  find "$SQUAD_REPORTS" -type f -size +0 | grep . ||
    find . \( -name node_modules -o -name .venv -o -name .git \) -prune -o \
      -type f -name '*.xml' -newer "$hooks/report.cjs" -exec grep -l '<testsuite' {} +
} 2>/dev/null | while IFS= read -r report; do
  printf '\n%s\n' "$2"
  cat "$report"
done
exit "$status"
