"""Node: the `test` script of package.json, installed by npm, pnpm or Yarn."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel, ValidationError

from squad_fleet.core.files import Files
from squad_fleet.core.host import Host
from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.language import (
    PACKAGE_NAME,
    PACKAGE_VERSION,
    HomeFolder,
    Language,
    LanguageCommands,
    PackageRegistry,
    ProjectTask,
    SetupAction,
)
from squad_fleet.languages.project import Project, manifest_or_empty, settings_as_variables, table
from squad_fleet.languages.reports import CaseResult, failure_outcome
from squad_fleet.languages.shell import ShellCall

_NPM = "npm {} --no-audit --no-fund"
_PACKAGE_SCRIPT = re.compile(r"(npm|pnpm|yarn) (?:run )?test")
_TAKES_FILES = re.compile(r"(?:jest|vitest(?: run)?|node --test)(?: --[\w-]+=\S+)*")
_NPM_SETTING = r"^[ \t]*(registry|proxy|https-proxy|cafile)[ \t]*=[ \t\"']*([^\s\"']+)"
_HOOK = r"""
export NODE_OPTIONS="--require \"$hooks/report.cjs\" ${NODE_OPTIONS-}"
export PATH=$PWD/node_modules/.bin:$PATH
"""

_SUMMARY = re.compile(r"^ℹ tests \d+$", re.MULTILINE)
_RESULT = re.compile(r"( *)([▶✔✖﹣⚠]) (.+?)(?: \([\d.]+ms\)( # .*)?)?")
_FAILURE = re.compile(r"^test at .*\n✖ (.+?)(?: \([\d.]+ms\))?\n((?:(?: .*)?\n)*)", re.MULTILINE)
_NODE_SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")
_TAP_START = re.compile(r"^(?:TAP version \d+|1\.\.\d+(?=\n(?:not )?ok ))$", re.MULTILINE)
_TAP_POINT = re.compile(r"( *)(not )?ok(?: \d+| (?=- )|$)(?: ?- | )?(.*)")
_TAP_SUBTEST = re.compile(r"( *)# Subtest: (.*)")
_TAP_DIRECTIVE = re.compile(r"(?<!\\)# *(?:(skip|todo)\b|time=).*", re.IGNORECASE)


def detect(project: Project) -> list[LanguageCommands]:
    """Choose the package manager by its lock file. Set-up is skipped if `node_modules` exists."""
    if not project.has("package.json"):
        return []
    package = project.manifest("package.json")
    manager, setup = _installer(project)
    needs = any(package.get(key) for key in ("dependencies", "devDependencies", "workspaces"))
    needs = needs or project.has("pnpm-workspace.yaml")
    script = str(table(package, "scripts").get("test") or "").strip()
    has_tests = script and "no test specified" not in script
    test = f"{manager if project.program(manager) else 'npm'} test" if has_tests else None
    is_installed = not needs or project.in_checkout("node_modules")
    return [LanguageCommands("package.json", test, None if is_installed else setup)]


def _installer(project: Project) -> tuple[str, str]:
    """Return the manager that starts the tests, and the command that installs."""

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


def task(call: ShellCall, _: Mapping[str, str], project: Project) -> ProjectTask | None:
    """Find the script of package.json that a call starts."""
    found = re.match(r"(?:npm|pnpm|yarn) (?:run )?(\S+)", call.line)
    script = found and _scripts(project).get(found[1])
    return ProjectTask(found[1], str(script)) if found and script else None


def _scripts(project: Project) -> dict[str, object]:
    return table(manifest_or_empty(project.files, project.path("package.json")), "scripts")


def narrow(
    command: ProjectCommand, tests: Sequence[NamedTests], project: Project
) -> ProjectCommand:
    """Pass `tests` to the package script, if that is just Jest, Vitest or `node --test`."""
    manager = _PACKAGE_SCRIPT.fullmatch(command.text)
    if not (manager and _TAKES_FILES.fullmatch(str(_scripts(project).get("test")))):
        return command
    files = [command.relative(test.file) for test in tests]
    return command.with_arguments(["--", *files] if manager[1] == "npm" else files)


def parse_node_spec(output: str) -> list[CaseResult] | None:
    """Read what node:test prints by default from Node 23 on."""
    if not _SUMMARY.search(output):
        return None
    details = dict(_FAILURE.findall(output + "\n"))
    cases: list[CaseResult] = []
    suites: list[tuple[str, str]] = []
    printed: list[str] = []
    for line in _FAILURE.sub("", output + "\n").split("\n"):
        found = _RESULT.fullmatch(line)
        if not found or line == "✖ failing tests:":
            printed.append(line)
            continue
        indent, mark, title, directive = found.groups()
        if mark == "▶":
            suites.append((indent, title))
            continue
        is_suite = suites[-1:] == [(indent, title)]
        if is_suite:
            suites.pop()
        if not is_suite or title in details:
            name = (*(suite for _, suite in suites), title)
            detail = "\n".join([*printed, details.get(title, "")])
            cases.append(_node_case(name, mark == "✖", mark in "﹣⚠" or bool(directive), detail))
        printed = []
    return cases


@dataclass
class _TapPoint:
    name: tuple[str, ...]
    failed: bool
    skipped: bool
    lines: list[str] = field(default_factory=list)


def parse_tap(output: str) -> list[CaseResult] | None:
    """Read the Test Anything Protocol: node:test up to Node 22, tape, node-tap and bats."""
    start = _TAP_START.search(output)
    if not start:
        return None
    cases = []
    for point in _tap_points(output[start.end() :]):
        detail = "\n".join(point.lines)
        # A suite is no test, unless it failed by itself, as when its hook throws.
        is_suite = "type: 'suite'" in detail
        if not is_suite or point.skipped or (point.failed and "subtestsFailed" not in detail):
            cases.append(_node_case(point.name, point.failed, point.skipped, detail))
    return cases


def _tap_points(output: str) -> list[_TapPoint]:
    # In tape, a comment names the test and each point is one of its assertions.
    is_tape = "# Subtest: " not in output and "\n# tests " in output
    points: list[_TapPoint] = []
    parents: dict[int, str] = {}
    comments: list[str] = []
    in_yaml = False
    for line in output.split("\n"):
        if in_yaml or (points and line.startswith(" ") and line.strip() == "---"):
            in_yaml = line.strip() != "..."
            points[-1].lines.append(line)
        elif subtest := _TAP_SUBTEST.fullmatch(line):
            parents[len(subtest[1])] = _tap_title(subtest[2])
        elif line.startswith("# "):
            comments.append(line[2:])
        elif found := _TAP_POINT.fullmatch(line):
            above = [title for depth, title in sorted(parents.items()) if depth < len(found[1])]
            title = comments[-1] if comments and is_tape else found[3]
            directive = _TAP_DIRECTIVE.search(found[3])
            skipped = bool(directive and directive[1])
            points.append(_TapPoint((*above, _tap_title(title)), bool(found[2]), skipped))
            if not is_tape:
                points[-1].lines, comments = comments, []
    return points


def _tap_title(text: str) -> str:
    return re.sub(r"\\([#\\])", r"\1", _TAP_DIRECTIVE.sub("", text)).strip()


def _node_case(name: tuple[str, ...], failed: bool, skipped: bool, detail: str) -> CaseResult:
    # Node reports a file that crashes, or declares no tests, as a test named by its path.
    file, name = (name[0], name[1:]) if _NODE_SCRIPT.fullmatch(name[0]) else ("", name)
    if failed and not skipped:
        return CaseResult(file, name, failure_outcome(detail), detail)
    return CaseResult(file, name, "skipped" if skipped else "passed")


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
    """Read Jest's JSON report, which Vitest and our Mocha reporter also write."""
    try:
        files = _JestReport.model_validate_json(report).testResults
    except ValidationError:
        return None
    return [case for file in files for case in _jest_cases(file)]


def _jest_cases(file: _JestFile) -> Iterator[CaseResult]:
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


def _test_settings(files: Files, path: str) -> dict[str, object]:
    """Read the runners' settings from package.json, and every script that `npm test` can reach."""
    package = manifest_or_empty(files, path)
    scripts = table(package, "scripts")
    reached = {"pretest", "test", "posttest"}
    for _ in scripts:
        called = re.findall(r"[\w:-]+", " ".join(str(scripts.get(name)) for name in reached))
        reached |= set(called) & set(scripts)
    settings = {f"scripts.{name}": scripts.get(name) for name in reached}
    settings |= {key: package.get(key) for key in ("jest", "mocha", "ava", "tap")}
    return {key: value for key, value in settings.items() if value}


def _npm_settings(host: Host) -> Iterator[tuple[str, str]]:
    file = host.home / host.env.get("NPM_CONFIG_USERCONFIG", ".npmrc")
    return settings_as_variables("NPM_CONFIG", _NPM_SETTING, [file])


LANGUAGE = Language(
    suffixes={"javascript": [".js", ".jsx", ".mjs"], "typescript": [".ts", ".tsx"]},
    documented_suffixes=[".js", ".jsx", ".ts", ".tsx", ".vue"],
    project_files=r"package\.json",
    detect=detect,
    test_files=r"tests?\.[cm]?[jt]s|(?:test-[^/]*|[^/]*[._-](?:test|spec))\.[cm]?[jt]sx?",
    test_suffix="[cm]?[jt]sx?",
    assertions=r"\bexpect\(|\.should\b|\bt\.(?:\w*[eE]qual|ok)",
    test_config=r"(?:jest|vitest|ava)\.(?:config|setup|workspace)\.\w+"
    r"|\.mocharc.*|mocha\.opts|\.taprc|\.npmrc",
    test_config_parts={"package.json": _test_settings},
    narrow=narrow,
    programs="node|npm|npx|pnpm|yarn",
    task=task,
    installs="(?:npm|pnpm|yarn) (?:install|ci|i)",
    tests="jest|vitest|mocha|ava|node --test",
    launchers="npx",
    setup_actions={
        "actions/setup-node": SetupAction("node", ["node-version", "node-version-file"])
    },
    interpreters="node",
    hook=_HOOK,
    output_parsers=[parse_tap, parse_node_spec],
    report_parsers=[parse_jest],
    not_started="Cannot find (?:module|package)|[Mm]issing script",
    error_noise="npm error (?:code|A complete log)",
    registry=PackageRegistry(
        name="npm",
        requirement=rf"((?:@{PACKAGE_NAME}/)?{PACKAGE_NAME})(?:@[~^]?{PACKAGE_VERSION})?",
        example="ms@2.1.3",
        manifests=r"package\.json$",
        lock_files=["package-lock.json", "pnpm-lock.yaml", "yarn.lock"],
        # npm cannot work in the node_modules of pnpm.
        install="if [ -d node_modules/.pnpm ]; then $(command -v pnpm || echo npx --yes pnpm)"
        " add --ignore-scripts --ignore-workspace-root-check -- {0}"
        "; else npm install --ignore-scripts --no-save --no-audit --no-fund -- {0}; fi",
    ),
    variables=["VOLTA_HOME"],
    network_variables="""
        NPM_CONFIG_REGISTRY npm_config_registry YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY
    """.split(),
    certificate_variables=["NODE_EXTRA_CA_CERTS", "NPM_CONFIG_CAFILE"],
    registry_settings=_npm_settings,
    in_home=[".volta/tools"],
    caches=[
        HomeFolder(".yarn/berry/cache"),
        HomeFolder(".cache/node/corepack", {"COREPACK_HOME": ""}),
        HomeFolder(".cache/ms-playwright"),
    ],
    downloads=[".npm/_cacache", ".cache/yarn", ".cache/pnpm", ".local/share/pnpm/store"],
    credentials=[".npmrc", "etc/npmrc", "local/etc/npmrc"],
    likely_dependency_folders=["bower_components", ".yarn", ".yarn/cache", ".yarn/unplugged"],
    dependency_folders=["node_modules"],
    generated=[".pnp.*", ".yarn/install-state.gz"],
    rewritten=r"\.nyc_output/|\.eslintcache$|[^/]+\.tsbuildinfo$",
    output_files=r"(?:npm|yarn|pnpm)-(?:debug|error)\.log",
    output_folders=["node_modules", ".next", ".turbo", ".parcel-cache"],
    manifests=["package.json"],
    git_excludes=["node_modules/"],
)
