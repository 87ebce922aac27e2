"""JavaScript and TypeScript, on Node or Bun."""

from collections.abc import Iterator
from importlib.resources import files

from squad_fleet.core.host import Host
from squad_fleet.languages.language import HomeFolder, Language
from squad_fleet.languages.node import checks, programs
from squad_fleet.languages.node.detection import detect
from squad_fleet.languages.node.manifest import runner_settings
from squad_fleet.languages.node.narrowing import narrow
from squad_fleet.languages.node.registry import REGISTRY
from squad_fleet.languages.node.reports import parse_bun, parse_hook_report, parse_jest
from squad_fleet.languages.node.runtime import VERSION_FOLDERS, availability
from squad_fleet.languages.node.tasks import task
from squad_fleet.languages.node.tools import with_tools
from squad_fleet.languages.project import settings_as_variables
from squad_fleet.languages.tap import parse_tap

_NPM_SETTING = r"^[ \t]*(registry|proxy|https-proxy|cafile)[ \t]*=[ \t\"']*([^\s\"']+)"


def _npm_settings(host: Host) -> Iterator[tuple[str, str]]:
    file = host.home / host.env.get("NPM_CONFIG_USERCONFIG", ".npmrc")
    return settings_as_variables("NPM_CONFIG", _NPM_SETTING, [file])


LANGUAGE = Language(
    suffixes={"javascript": [".js", ".jsx", ".mjs"], "typescript": [".ts", ".tsx"]},
    documented_suffixes=[".js", ".jsx", ".ts", ".tsx", ".vue"],
    project_files=r"package\.json",
    detect=detect,
    programs=programs.PROGRAMS,
    launchers=programs.LAUNCHERS,
    publishes=programs.PUBLISHES,
    ignored=programs.IGNORED,
    installs=programs.INSTALLS,
    checks=programs.CHECKS,
    detect_checks=checks.detect_checks,
    formatters=checks.FORMATTERS,
    missing_check=r"Command \S+ not found|could not determine executable|ENOTCACHED",
    tests=programs.TESTS,
    setup_actions=programs.SETUP_ACTIONS,
    task=task,
    with_tools=with_tools,
    availability=availability,
    date_variables={"npm_config_before": "{}"},
    narrow=narrow,
    test_files=r"(?:tests?|test-[^/]*|[^/]*(?:[._-](?:test|spec|test-d)|[a-z]Spec))\.[cm]?[jt]sx?"
    r"|(?:tests?|spec|__tests__)/(?:(?!(?:_|fixture|helper|support|util|mock|setup|common))[^/]+/)*"
    r"(?!_|fixture|helper|support|utils?\.|mock|setup|common\.)[^/]+(?<!\.d)\.[cm]?[jt]sx?",
    test_suffix="[cm]?[jt]sx?",
    assertions=r"\bexpect\(|\.should\b|\bt\.(?:\w*[eE]qual|ok|is|not|true|false|like|same|throws)",
    test_config=r"(?:jest|vitest|ava)\.(?:config|setup|workspace)\.\w+"
    r"|\.mocharc.*|mocha\.opts|\.taprc|\.npmrc|jasmine\.(?:json|mjs)|bunfig\.toml",
    test_config_parts={"package.json": runner_settings},
    interpreters="node",
    hook=(files(__package__) / "hook.sh").read_text("utf-8"),
    output_parsers=[parse_tap, parse_bun],
    report_parsers=[parse_jest, parse_hook_report],
    not_started="Cannot find (?:module|package)|[Mm]issing script",
    error_noise="npm error (?:code|A complete log)",
    registry=REGISTRY,
    variables=["VOLTA_HOME"],
    # A replayed result is no evidence, and a download can only fail.
    after_setup={
        "TURBO_FORCE": "true",
        "TURBO_TELEMETRY_DISABLED": "1",
        "NX_SKIP_NX_CACHE": "true",
        "NX_DAEMON": "false",
        "npm_config_fetch_retries": "0",
        "npm_config_update_notifier": "false",
    },
    versions=VERSION_FOLDERS,
    network_variables="""
        NPM_CONFIG_REGISTRY npm_config_registry YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY
        NODEJS_ORG_MIRROR NVM_NODEJS_ORG_MIRROR
    """.split(),
    certificate_variables=["NODE_EXTRA_CA_CERTS", "NPM_CONFIG_CAFILE"],
    registry_settings=_npm_settings,
    in_home=[".volta/tools"],
    caches=[
        HomeFolder(".yarn/berry/cache"),
        HomeFolder(".cache/node/corepack", {"COREPACK_HOME": ""}),
        HomeFolder(".cache/ms-playwright"),
    ],
    downloads=[
        ".bun/install/cache",
        ".npm/_cacache",
        ".cache/yarn",
        ".cache/pnpm",
        ".local/share/pnpm/store",
    ],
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
