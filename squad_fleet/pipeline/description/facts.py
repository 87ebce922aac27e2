"""What our own runs and the real diff establish, in the terms of a template's check boxes."""

import re
from collections.abc import Sequence

from squad_fleet.git.store import FileChange
from squad_fleet.pipeline.conventions.template_boxes import Fact
from squad_fleet.pipeline.roles import is_documentation
from squad_fleet.verification.change import is_test
from squad_fleet.verification.evidence import Evidence

_CHANGELOG = re.compile(
    r"(?:^|/)(?:(?:change-?log|changes|history|news)(?:\.(?:md|rst|txt|adoc))?$"
    r"|(?:change-?log(?:\.d|s)?|\.changeset|\.?changes|news(?:fragments)?)/.*\.(?:md|rst|ya?ml)$)",
    re.IGNORECASE,
)
_MANUAL = re.compile(r"(?:^|/)(?:(?:docs?|documentation|guides?|manual|man)/|readme[^/]*$)", re.I)
_CHECKERS: dict[Fact, str] = {
    ("lint", "pass"): r"lint|ruff(?! format|-format)|flake8|clippy|\bvet\b|rubocop",
    ("format", "pass"): r"format|fmt|prettier|\bblack\b",
    ("types", "pass"): r"mypy|pyright|\btsc\b|type-?check",
}


def verified_facts(evidence: Evidence | None, changes: Sequence[FileChange]) -> set[Fact]:
    """List what may be ticked for a change with this evidence."""
    written = [it.path for it in changes if it.new and it.new != it.old]
    logged = list(filter(_CHANGELOG.search, written))
    docs = [it for it in written if is_documentation(it) and _MANUAL.search(it)]
    facts: dict[Fact, object] = {
        ("changelog", "changed"): logged,
        ("docs", "changed"): set(docs) - set(logged),
        ("readme", "changed"): any(path.lower().startswith("readme") for path in docs),
    }
    if evidence and not evidence.failing:
        is_whole = not (evidence.scoped or evidence.flaky or evidence.changed_not_run)
        facts["tests", "pass"] = evidence.result == "passed" and is_whole
        # A test that the change only mends also fails without it.
        facts["tests", "changed"] = evidence.is_proven and any(map(is_test, written))
        if evidence.checks and all(check.status == "passed" for check in evidence.checks):
            commands = " ".join(check.command for check in evidence.checks)
            facts |= {fact: re.search(pattern, commands) for fact, pattern in _CHECKERS.items()}
            facts["checks", "pass"] = facts["tests", "pass"]  # to many, tests are checks too
    return {fact for fact, holds in facts.items() if holds}
