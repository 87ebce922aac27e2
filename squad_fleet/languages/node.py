"""Node: the `test` script of package.json, installed by npm, pnpm or Yarn."""

from collections.abc import Iterator

from pydantic import BaseModel, ValidationError

from squad_fleet.languages.language import LanguageCommands, Project, read_manifest_file, table
from squad_fleet.languages.reports import CaseResult, failure_outcome

_NPM = "npm {} --no-audit --no-fund"


def detect(project: Project) -> LanguageCommands | None:
    if not project.has("package.json"):
        return None
    package = read_manifest_file(project.files, "package.json")
    manager, setup = _installer(project)
    needs = any(package.get(key) for key in ("dependencies", "devDependencies", "workspaces"))
    needs = needs or project.has("pnpm-workspace.yaml")
    script = str(table(package, "scripts").get("test") or "").strip()
    has_tests = script and "no test specified" not in script
    return LanguageCommands(
        "npm",
        f"{manager if project.program(manager) else 'npm'} test" if has_tests else None,
        setup if needs and not (project.root / "node_modules").is_dir() else None,
    )


def _installer(project: Project) -> tuple[str, str]:
    def started(manager: str) -> str:
        return manager if project.program(manager) else f"npx --yes {manager}"

    if project.has("pnpm-lock.yaml"):
        return "pnpm", f"{started('pnpm')} install --frozen-lockfile"
    if project.has("yarn.lock") and project.has(".yarnrc.yml"):
        # Later Yarns are fetched on first use, which the tests cannot do, so npm starts those.
        return "npm", "YARN_NODE_LINKER=node-modules npx --yes corepack yarn install --immutable"
    if project.has("yarn.lock"):
        return "yarn", f"{started('yarn')} install --frozen-lockfile"
    locked = project.has("package-lock.json", "npm-shrinkwrap.json")
    return "npm", _NPM.format("ci" if locked else "install --no-package-lock")


# SEAM: Jest's JSON report, which Vitest and our Mocha reporter also write.
class _JestTest(BaseModel):
    ancestorTitles: list[str]
    title: str
    status: str
    failureMessages: list[str] | None = None


class _JestFile(BaseModel):
    name: str
    status: str = ""
    message: str = ""
    assertionResults: list[_JestTest]


class _JestReport(BaseModel):
    testResults: list[_JestFile]


def parse_jest(report: str) -> list[CaseResult] | None:
    try:
        files = _JestReport.model_validate_json(report).testResults
    except ValidationError:
        return None
    return [case for file in files for case in _cases(file)]


def _cases(file: _JestFile) -> Iterator[CaseResult]:
    tests = file.assertionResults
    if file.status == "failed" and all(test.status != "failed" for test in tests):
        yield CaseResult(file.name, (), "failed" if tests else "unloaded", file.message)
    for test in tests:
        name = tuple(filter(None, [*test.ancestorTitles, test.title]))
        if test.status == "failed":
            detail = "\n".join(test.failureMessages or [])
            yield CaseResult(file.name, name, failure_outcome(detail), detail)
        else:
            yield CaseResult(file.name, name, "passed" if test.status == "passed" else "skipped")
