# Runs a test command ($1) after its surroundings and the languages' hooks ($3), which have each
# runner report every test however it is started. Prints the reports, each below a marker ($2).
# Further arguments name the folders of dependencies, which are not searched for reports.
exec 2>&1
# Under this name, Node's coverage does not count our hooks as the project's code.
hooks=$(mktemp -d)/node_modules || exit
export SQUAD_REPORTS=$hooks/reports
mkdir -p "$SQUAD_REPORTS"
: >"$hooks/started"
eval "$3"

# A hook may hold a pipe open as descriptor 3, and read it in the background.
bash -o pipefail -c "$1" 3>&-
status=$?
exec 3>&-
for job in $(jobs -p); do [[ " $servers " == *" $job "* ]] || wait "$job"; done

unsearched=(-name .git)
for folder in "${@:4}"; do unsearched+=(-o -name "$folder"); done
written() {
  find "$GITHUB_WORKSPACE" \( "${unsearched[@]}" \) -prune -o -type f -newer "$hooks/started" "$@"
}
known=(-name '')
for glob in "${report_files[@]}"; do known+=(-o -path "$glob"); done
# Any other report is read only for want of these, since it may name the same tests otherwise.
{
  { find "$SQUAD_REPORTS" -type f -size +0; written \( "${known[@]}" \) -print; } | sort | grep . ||
    written -name '*.xml' -exec grep -l '<testsuite' {} +
} 2>/dev/null | while IFS= read -r report; do
  printf '\n%s\n' "$2"
  cat "$report"
done
exit "$status"
