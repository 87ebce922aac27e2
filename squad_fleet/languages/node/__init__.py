"""Node: the `test` script of package.json, installed by npm, pnpm or Yarn."""

import re
from collections.abc import Iterator, Mapping, Sequence

from squad_fleet.core.files import Files
from squad_fleet.core.host import Host
from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.language import (
    HomeFolder,
    Language,
    LanguageCommands,
    ProjectTask,
    SetupAction,
)
from squad_fleet.languages.node.registry import REGISTRY
from squad_fleet.languages.node.reports import parse_jest, parse_node_spec
from squad_fleet.languages.project import Project, manifest_or_empty, settings_as_variables, table
from squad_fleet.languages.shell import ShellCall
from squad_fleet.languages.tap import parse_tap

_NPM = "npm {} --no-audit --no-fund"
_PACKAGE_SCRIPT = re.compile(r"(npm|pnpm|yarn) (?:run )?test")
_TAKES_FILES = re.compile(r"(?:jest|vitest(?: run)?|node --test)(?: --[\w-]+=\S+)*")
_NPM_SETTING = r"^[ \t]*(registry|proxy|https-proxy|cafile)[ \t]*=[ \t\"']*([^\s\"']+)"
_HOOK = r"""
export NODE_OPTIONS="--require \"$hooks/report.cjs\" ${NODE_OPTIONS-}"
export PATH=$PWD/node_modules/.bin:$PATH
"""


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
    registry=REGISTRY,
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
