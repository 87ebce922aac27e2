"""Node: the `test` script of package.json, installed by npm, pnpm or Yarn."""

import re
from collections.abc import Iterator, Sequence

from pydantic import BaseModel, ValidationError

from squad_fleet.core.files import Files
from squad_fleet.core.host import Host
from squad_fleet.languages.language import (
    PACKAGE_NAME,
    PACKAGE_VERSION,
    BuildOutput,
    DependencyLayout,
    HomeFolder,
    Language,
    LanguageCommands,
    PackageRegistry,
    Project,
    Runners,
    SuiteLayout,
    Toolchain,
    existing,
    manifest_or_empty,
    read_manifest_file,
    settings_as_variables,
    table,
    with_arguments,
)
from squad_fleet.languages.reports import CaseResult, failure_outcome, node_case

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


def detect(project: Project) -> LanguageCommands | None:
    """Choose the package manager by its lock file. Set-up is skipped if `node_modules` exists."""
    if not project.has("package.json"):
        return None
    package = read_manifest_file(project.files, "package.json")
    manager, setup = _installer(project)
    needs = any(package.get(key) for key in ("dependencies", "devDependencies", "workspaces"))
    needs = needs or project.has("pnpm-workspace.yaml")
    script = str(table(package, "scripts").get("test") or "").strip()
    has_tests = script and "no test specified" not in script
    return LanguageCommands(
        f"{manager if project.program(manager) else 'npm'} test" if has_tests else None,
        setup if needs and not (project.root / "node_modules").is_dir() else None,
    )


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


def package_script(command: str, files: Files) -> str:
    """Return the script of package.json that `command` starts, or "" if it starts none."""
    package = manifest_or_empty(files, "package.json") if _PACKAGE_SCRIPT.search(command) else {}
    return str(table(package, "scripts").get("test", ""))


def narrow(command: str, tests: Sequence[str], files: Files) -> str | None:
    """Pass `tests` to the package script, if that is just Jest, Vitest or `node --test`."""
    manager = _PACKAGE_SCRIPT.fullmatch(command)
    if not (manager and _TAKES_FILES.fullmatch(package_script(command, files))):
        return command
    start = f"{command} --" if manager[1] == "npm" else command
    return with_arguments(start, existing(tests, files))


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
            cases.append(node_case(name, mark == "✖", mark in "﹣⚠" or bool(directive), detail))
        printed = []
    return cases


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
    detect=detect,
    suite=SuiteLayout(
        files=r"tests?\.[cm]?[jt]s|(?:test-[^/]*|[^/]*[._-](?:test|spec))\.[cm]?[jt]sx?",
        suffix="[cm]?[jt]sx?",
        assertions=r"\bexpect\(|\.should\b|\bt\.(?:\w*[eE]qual|ok)",
        config_files=r"(?:jest|vitest|ava)\.(?:config|setup|workspace)\.\w+"
        r"|\.mocharc.*|mocha\.opts|\.taprc|\.npmrc",
        config_parts={"package.json": _test_settings},
    ),
    runners=Runners(
        narrow=narrow,
        script=package_script,
        interpreters="node",
        hook=_HOOK,
        hook_files=["report.cjs"],
        output_parsers=[parse_node_spec],
        report_parsers=[parse_jest],
        not_started="Cannot find (?:module|package)|[Mm]issing script",
    ),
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
    toolchain=Toolchain(
        variables=["VOLTA_HOME"],
        network_variables="""
            NPM_CONFIG_REGISTRY npm_config_registry YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY
        """.split(),
        certificate_variables=["NODE_EXTRA_CA_CERTS", "NPM_CONFIG_CAFILE"],
        network_settings=_npm_settings,
        in_home=[".volta/tools"],
        caches=[
            HomeFolder(".yarn/berry/cache"),
            HomeFolder(".cache/node/corepack", {"COREPACK_HOME": ""}),
            HomeFolder(".cache/ms-playwright"),
        ],
        downloads=[".npm/_cacache", ".cache/yarn", ".cache/pnpm", ".local/share/pnpm/store"],
        credentials=[".npmrc", "etc/npmrc", "local/etc/npmrc"],
    ),
    dependencies=DependencyLayout(
        folders=["bower_components", ".yarn", ".yarn/cache", ".yarn/unplugged"],
        certain_folders={"node_modules": [".cache", ".tmp", ".vite", ".vite-temp", ".vitest"]},
        generated=[".pnp.*", ".yarn/install-state.gz"],
    ),
    build_output=BuildOutput(
        cache_folders=r"\.nyc_output",
        cache_files=r"\.eslintcache|[^/]+\.tsbuildinfo",
        files=r"(?:npm|yarn|pnpm)-(?:debug|error)\.log",
        folders=["node_modules", ".next", ".turbo", ".parcel-cache"],
        manifests=["package.json"],
        git_excludes=["node_modules/"],
    ),
)
