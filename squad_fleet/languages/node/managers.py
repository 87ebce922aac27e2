"""npm, pnpm, Yarn and Bun: which one a project uses, in which version, and how it installs."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from squad_fleet.languages.language import ToolNeeds
from squad_fleet.languages.node.manifest import package_json
from squad_fleet.languages.node.programs import MANAGERS, is_call
from squad_fleet.languages.node.versions import version_in
from squad_fleet.languages.project import Project, searchable_text, table
from squad_fleet.languages.shell import ShellCall

_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
# By name: the install that keeps to the lock file, and the one for a lock file that is stale.
_INSTALLS = {
    "npm": ("npm ci", "npm install --legacy-peer-deps"),
    "pnpm": ("pnpm install --frozen-lockfile", "pnpm install --no-frozen-lockfile"),
    "yarn": ("yarn install --frozen-lockfile", "yarn install --ignore-engines"),
    "berry": ("yarn install --immutable", "yarn install --no-immutable"),
    "bun": ("bun install --frozen-lockfile", "bun install"),
}
_MAX_LOCK_BYTES = 30_000_000
GLOBAL_PREFIX = "~/.node/global"
_PNPM_STORE = "~/.local/share/pnpm/store"
_VERSION = re.compile(r"[\w.^~<>=|* -]{1,60}")
_GLOBAL_INSTALL = r"npm (?=(?:\S+ )*(?:-f?gf?|--global)\b)(?:-\S+ )*(?:install|i|add)"
_SINCE_PNPM_10 = r"(?m)^(?!packages:|catalogs?:)\w+:|[Bb]uiltDependencies|^ +hash: \w{64}$"


@dataclass(frozen=True)
class PackageManager:
    """One package manager, with the version that a project needs, or "" for any."""

    name: str
    version: str = ""

    @property
    def is_berry(self) -> bool:
        """Whether it is Yarn 2 or later."""
        return self.name == "yarn" and version_in(self.version) >= (2,)

    @property
    def node_range(self) -> str:
        """The versions of Node on which it runs, where that rules out one in common use."""
        return ">=22.13" if self.name == "pnpm" and version_in(self.version)[:1] == (11,) else ""

    @property
    def env(self) -> Mapping[str, str]:
        """Variables that keep it from fetching another version of itself, or packages in a run."""
        if self.name == "pnpm":
            settings = {"store_dir": _PNPM_STORE, "verify_deps_before_run": "false"}
            settings |= {"global_bin_dir": f"{GLOBAL_PREFIX}/bin"}
            if (0,) < version_in(self.version) < (11,):
                settings |= {"manage_package_manager_versions": "false"}
                return {f"npm_config_{key}": value for key, value in settings.items()}
            settings |= {"pm_on_fail": "ignore", "runtime_on_fail": "ignore"}
            return {f"pnpm_config_{key}": value for key, value in settings.items()}
        return {"YARN_ENABLE_TELEMETRY": "0"} if self.is_berry else {}

    def package(self, project: Project) -> str:
        """Name what npm must install. Yarn 1 starts any Yarn that the project has committed."""
        settings = (each.text(".yarnrc.yml") for each in project.upward())
        if not self.is_berry:
            return f"{self.name}@{self.version or ('1' if self.name == 'yarn' else 'latest')}"
        is_committed = any(re.search("(?m)^yarnPath:", text) for text in settings)
        return "yarn@1" if is_committed else f"@yarnpkg/cli-dist@{self.version}"

    def install(self, project: Project) -> str:
        """Build the command that installs from the lock file or, if that fails, without it."""
        frozen, lenient = _INSTALLS["berry" if self.is_berry else self.name]
        if any(project.has(file) for file, name in _LOCK_FILES.items() if name == self.name):
            return f"{frozen} || {lenient}"
        return f"npm install || {lenient}" if self.name == "npm" else lenient

    def install_without_scripts(self) -> str:
        """Build the command for a project whose dependencies cannot all be built."""
        if self.is_berry:
            return f"YARN_ENABLE_SCRIPTS=false {_INSTALLS['berry'][1]}"
        return f"{_INSTALLS[self.name][1]} --ignore-scripts"

    def run(self, script: str) -> str:
        """Build the command that runs a package script."""
        is_short = script == "test" and self.name != "bun"
        return f"{self.name} {'' if is_short else 'run '}{script}"


def manager_of(project: Project) -> PackageManager:
    """Choose the manager that package.json names, or else that of the nearest lock file."""
    for each in project.upward():
        names = [name for name, _ in _declared(each)]
        names += [name for file, name in _LOCK_FILES.items() if each.has(file)]
        if names := names + ["pnpm"] * each.has("pnpm-workspace.yaml"):
            return pinned_manager(names[0], ToolNeeds(project, {}, []))
    return PackageManager("npm")


def has_lock_file(project: Project) -> bool:
    """Tell whether the folder, or one above it, has any manager's lock file."""
    return any(each.has(*_LOCK_FILES) for each in project.upward())


def pinned_manager(name: str, needs: ToolNeeds) -> PackageManager:
    """Take a manager's version from package.json, from CI, or from its lock file."""
    projects = needs.project.upward()
    pins = [pin for each in projects for pin in _declared(each)]
    pins += [(name, needs.pins.get(name, ""))]
    pins += [pin for call in needs.calls for pin in managers_installed_by(call) or []]
    for each in projects:
        pins += re.findall(r"(?m)^(\w+)[ \t]+(\S+)", each.text(".tool-versions"))
        pins += [(name, _locked_version(name, each))]
    versions = (version.partition("+")[0].lstrip("v") for each, version in pins if each == name)
    usable = (each for each in versions if _VERSION.fullmatch(each) and version_in(each))
    return PackageManager(name, next(usable, ""))


def managers_installed_by(call: ShellCall) -> list[tuple[str, str]] | None:
    """List the managers and versions that a call installs, or None if it does anything else."""
    if not is_call(f"corepack (?:enable|prepare|install|use)|{_GLOBAL_INSTALL}", call):
        return None
    named = [word.partition("@") for word in call.words[1:] if not word.startswith("-")][1:]
    is_all_tools = all(name in ("pnpm", "yarn", "bun", "corepack") for name, _, _ in named)
    is_all_tools = is_all_tools or call.program == "corepack"
    return [(name, version) for name, _, version in named] if is_all_tools else None


def _declared(project: Project) -> Iterator[tuple[str, str]]:
    package = package_json(project)
    name, _, version = str(package.get("packageManager", "")).partition("@")
    engine = table(package, "devEngines", "packageManager")
    pins = [(name, version), (engine.get("name"), engine.get("version", ""))]
    pins += [pin for pin in table(package, "volta").items() if pin[0] != "npm"]
    return ((name, str(version)) for name, version in pins if name in MANAGERS)


def _locked_version(name: str, project: Project) -> str:
    """Name a major version that reads the lock file as it is."""
    if name == "yarn" and project.has("yarn.lock"):
        found = re.search(r"(?m)^__metadata:\s+version: (\d+)", _start_of("yarn.lock", project))
        is_berry = found or project.has(".yarnrc.yml")
        return ("3" if found and int(found[1]) < 7 else "4") if is_berry else ""
    if name != "pnpm" or not project.has("pnpm-lock.yaml"):
        return ""
    start = _start_of("pnpm-lock.yaml", project)
    if start.startswith("---"):
        return "11"
    if older := {5: "7", 6: "8"}.get((*version_in(start), 0)[0]):
        return older
    # pnpm 10 builds only the dependencies that a project lists, so it needs such a list.
    settings = [project.text("pnpm-workspace.yaml"), project.text("package.json")]
    patches = re.findall(r"(?m)^ +hash: .*", start)
    return "10" if re.search(_SINCE_PNPM_10, "\n".join([*settings, *patches])) else "9"


def _start_of(lock_file: str, project: Project) -> str:
    return searchable_text(project.files, project.path(lock_file), _MAX_LOCK_BYTES)[:5000]
