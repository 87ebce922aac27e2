"""The share of public repositories in which `squad verify` gives a true baseline with no config."""

import sys
from collections import defaultdict

from benchmarks.clones import chosen_entries, scratch_clone
from squad_fleet.core.escape import table


def shortfall(entry: dict, report: dict) -> str:
    """Say why a report is no true baseline, or nothing if it is one."""
    if report["error"]:
        return report["error"]
    passed, failed = report["tests"]["passed"], report["tests"]["failed"]
    if entry.get("exit_status_only"):
        return "the tests fail" * (report["outcome"] == "failed")
    if "passed" in entry:
        return f"{entry['passed']} pass by hand" * (passed < entry["passed"])
    return "no test is named" if not passed else f"{failed} fail" * (failed > 0)


def main() -> int:
    """Print a row for each repository, and the shares. Return 1 on an unexplained shortfall."""
    rows, at_first_sight, unexplained = [], defaultdict(list), 0
    for entry, clone in chosen_entries("survey", __doc__):
        with scratch_clone(clone, entry["commit"]) as copy:
            report = copy.verify()
        passed = report.get("tests", {}).get("passed", 0)
        rows.append([entry["repository"], entry["kind"], passed, shortfall(entry, report) or "yes"])
        print(f"  {rows[-1][-1]}", file=sys.stderr)
        unexplained += rows[-1][-1] != "yes" and "limit" not in entry
        if "first_sight" in entry:
            at_first_sight[entry["batch"]].append(entry["first_sight"])
    true = sum(row[-1] == "yes" for row in rows)
    print(table(["Repository", "Kind", "Tests passed", "A true baseline"], rows))
    print(f"\n{true} of {len(rows)} give a true baseline.")
    for batch, worked in at_first_sight.items():
        print(f"Batch {batch}, as recorded at first sight: {sum(worked)} of {len(worked)}.")
    return int(not rows or unexplained > 0)


if __name__ == "__main__":
    sys.exit(main())
