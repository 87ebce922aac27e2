"""The checks that a package's scripts offer, and the formatters among Node's tools."""

import re

from squad_fleet.languages.language import Formatter, LanguageChecks
from squad_fleet.languages.node.managers import PackageManager, manager_of
from squad_fleet.languages.node.manifest import scripts
from squad_fleet.languages.project import Project

FORMATTERS = [
    Formatter("prettier", "-[clw]|--(?:check|list-different|write)", "--write"),
    Formatter(
        "eslint",
        "--fix|--fix-dry-run",
        "--fix --fix-type layout",
        with_plugin=r'"(?:eslint-plugin-prettier|@stylistic/|@antfu/eslint|eslint-config-airbnb)',
    ),
    Formatter("oxfmt", "--check|--list-different"),
    Formatter("dprint check", "check|--list-different|--fail-fast", "fmt"),
    Formatter(
        "biome (?:check|ci|format)",
        r"check|ci|format|--(?:write|fix|unsafe|apply\S*|error-on-warnings|[\w-]+-enabled\S*)",
        "format --write",
    ),
]
_CHECK_SCRIPT = re.compile(
    r"lint|type-?check|types|(?:format|fmt|prettier|types?)[:-]check"
    r"|(?:check|test)[:-](?:format|fmt|prettier|types|lint)"
)


def detect_checks(project: Project) -> list[LanguageChecks]:
    """Find the scripts with a usual name for a check, and the type check that Vitest would run."""
    known, found = scripts(project), []
    if names := list(filter(_CHECK_SCRIPT.fullmatch, known)):
        # npm can run the scripts in any manager's node_modules, but not without that folder.
        manager = manager_of(project)
        manager = manager if manager.is_berry else PackageManager("npm")
        found.append(LanguageChecks("package.json", list(map(manager.run, names))))
    if project.text("tsconfig.json") and any("--typecheck" in each for each in known.values()):
        found.append(LanguageChecks("package.json", ["npx tsc --noEmit"], beside_ci=True))
    return found
