"""Real bug-fix commits: `squad verify --base` must accept each, and reject its tests alone."""

import sys

from benchmarks.clones import ScratchClone, chosen_entries, scratch_clone
from squad_fleet.core.escape import table
from squad_fleet.verification.change import is_test
from tests.support.repos import git

BASE = ("--base", "HEAD~1")


def take_the_fix_out(copy: ScratchClone) -> None:
    """Leave only the head's changes to tests in it."""
    changed = git(copy.folder, "diff", "--name-only", "--no-renames", "-z", "HEAD~1", "HEAD")
    code = [path for path in changed.split("\0") if path and not is_test(path)]
    git(copy.folder, "restore", "--source=HEAD~1", "--staged", "--worktree", "--", *code)
    git(copy.folder, "commit", "--quiet", "--amend", "--no-edit", "--allow-empty")


def shortfall(entry: dict, fix: dict, without: dict) -> str:
    """Say what is wrong with the reports on a fix and on its tests alone, if anything."""
    if fix["error"]:
        return fix["error"]
    if bool(fix["findings"]) != ("true_finding" in entry):
        return " ".join(fix["findings"]) or f"Not found: {entry['true_finding']}."
    if not fix["fails_without_change"]:
        return "No test is named that fails without the fix."
    is_rejected = without["exit_status"] == 4 and without["findings"]
    return "" if is_rejected else "Its tests alone are not rejected."


def main() -> int:
    """Print a row for each commit, and the share. Return 1 unless all are judged rightly."""
    rows = []
    for entry, clone in chosen_entries("fixes", __doc__):
        with scratch_clone(clone, entry["commit"]) as copy:
            fix = copy.verify(*BASE)
            take_the_fix_out(copy)
            wrong = shortfall(entry, fix, copy.verify(*BASE))
        proof = len(fix.get("fails_without_change", []))
        rows.append([entry["repository"], entry["commit"], proof, wrong or "yes"])
        print(f"  {rows[-1][-1]}", file=sys.stderr)
    right = sum(row[-1] == "yes" for row in rows)
    print(table(["Repository", "Commit", "Tests that fail without it", "Judged rightly"], rows))
    print(f"\n{right} of {len(rows)} are judged rightly.")
    return int(not rows or right < len(rows))


if __name__ == "__main__":
    sys.exit(main())
