"""The part of this machine that every sandbox gets: toolchains and a few variables.

Only listed folders and variables are shown, and never the credentials that lie beside them.
"""

import os
import pwd
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from tempfile import mkdtemp

from squad_fleet.core.errors import BadInput
from squad_fleet.core.host import Host
from squad_fleet.core.log import suppressed
from squad_fleet.git.command import PROXY_VARIABLES, TLS_VARIABLES, pick_variables
from squad_fleet.languages.catalog import ALL, LANGUAGES
from squad_fleet.sandbox.disk import is_link_free, is_readable
from squad_fleet.sandbox.plan import Mount, SandboxPlan
from squad_fleet.sandbox.settings import SandboxSettings

CERTIFICATE_VARIABLES = [*TLS_VARIABLES, *ALL.certificate_variables]
_NETWORK_VARIABLES = [*PROXY_VARIABLES, *CERTIFICATE_VARIABLES, *ALL.network_variables]
_INHERITED = "PATH LANG LC_ALL LC_CTYPE TZ LD_LIBRARY_PATH PKG_CONFIG_PATH ASDF_DATA_DIR".split()
_INHERITED += [*ALL.root_variables, *ALL.variables]
# No TERM or NO_COLOR: GitHub's runner has neither, and a project's colour tests rely on that.
_UNATTENDED = {"CI": "true", "TMPDIR": "/tmp"}

_SYSTEM = ["usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "nix/store"]
_ETC = """
    alternatives ca-certificates crypto-policies debian_version fonts gai.conf group hosts ld.so.*
    locale.alias localtime mime.types nsswitch.conf os-release passwd pki/ca-trust pki/tls/certs
    protocols resolv.conf services ssl/cert.pem ssl/certs ssl/openssl.cnf terminfo timezone
""".split()
_ETC += ALL.in_etc
_IN_HOME = [".tool-versions", *ALL.in_home]
# What a program needs from beside its `bin`. Settings and credentials live under other names.
_INSTALLATION = """
    bin sbin lib lib64 libexec include share jmods release boot conf/security conf/logging
    conf/*.properties pyvenv.cfg ssl/cacert.pem *-conda-linux-gnu Cellar opt
""".split()
_VERSION_MANAGER = "bin libexec lib plugins shims installs versions version pyenv.d rbenv.d".split()
_CREDENTIALS = [".env", ".git-credentials", ".netrc", "credentials", *ALL.credentials]


@dataclass(frozen=True)
class MachineView:
    """The builder of sandbox plans for one workspace. It finds the toolchains once."""

    host: Host
    settings: SandboxSettings
    root: Path
    """The checkout's top folder."""
    folder: Path
    """The workspace's private folder."""
    environments: Sequence[Path]
    """The user's dependency folders."""
    devices: Callable[[], Sequence[Path]]

    @cached_property
    def home(self) -> Path:
        """The home directory inside a sandbox.

        It has the user's own path where it can, since toolchains in it name each other by it.
        """
        home = self.host.home
        usable = home.is_absolute() and len(home.parts) > 1 and home != Path("/tmp")
        return home if usable and not home.is_relative_to(self.root) else Path("/home/squad")

    def new_folder(self, *inside: str) -> Path:
        """Make a folder in the workspace's private one, with these empty folders in it."""
        folder = Path(mkdtemp(dir=self.folder))
        for name in inside:
            (folder / name).mkdir()
        return folder

    def plan(
        self, private: Path, mounts: Sequence[Mount], env: dict[str, str], cwd: Path, network: bool
    ) -> SandboxPlan:
        """Plan a sandbox with `mounts` and `env`, on top of what every sandbox gets.

        `private` holds the `home` and `tmp` folders of this sandbox. `mounts` may replace those.
        """
        (private / "var-tmp").mkdir(exist_ok=True)
        places = {"home": self.home, "tmp": Path("/tmp"), "var-tmp": Path("/var/tmp")}
        taken = {mount.target for mount in mounts}
        own = [Mount(private / name, at, True) for name, at in places.items() if at not in taken]
        shown = [*own, *self.toolchains, *mounts]
        masks = [*self._toolchain_masks, *self._masks(mounts)]
        env = self.env | (self.network_env if network else {}) | env | self.settings.sandbox_env
        return SandboxPlan([*shown, *masks], env, cwd, network, self.folder, self.devices())

    def shows(self, path: Path) -> bool:
        """Tell whether every sandbox sees this path as part of a toolchain."""
        return not self._toolchain_targets.isdisjoint([path, *path.parents])

    @cached_property
    def _toolchain_targets(self) -> set[Path]:
        return {mount.target for mount in self.toolchains}

    def _masks(self, mounts: Sequence[Mount]) -> list[Mount]:
        """Put a blank file over each credential file in the user's folders."""
        return [
            Mount(self._blank, mount.target / name)
            for mount in mounts
            if not mount.source.is_relative_to(self.folder)
            for name in credential_files(mount.source)
        ]

    @cached_property
    def _toolchain_masks(self) -> list[Mount]:
        return self._masks(self.toolchains)

    @cached_property
    def env(self) -> dict[str, str]:
        """The variables of every sandbox."""
        inherited = pick_variables(self.host.env, _INHERITED).items()
        safe = {name: value for name, value in inherited if not self.host.secrets.find(value)}
        return {"LANG": "C.UTF-8", **safe, **_UNATTENDED, **_login(), "HOME": str(self.home)}

    @cached_property
    def network_env(self) -> dict[str, str]:
        """What installers need to reach their registries, without credentials."""
        host = self.host
        found = dict(chain(*(language.registry_settings(host) for language in LANGUAGES)))
        found |= pick_variables(host.env, _NETWORK_VARIABLES)
        cleaned = {name: without_credentials(value) for name, value in found.items()}
        return {name: value for name, value in cleaned.items() if not host.secrets.find(value)}

    @cached_property
    def toolchains(self) -> list[Mount]:
        """The folders and files of this machine that every sandbox may read."""
        certificates = map(Path, pick_variables(self.network_env, CERTIFICATE_VARIABLES).values())
        extra = self._configured_mounts()
        extra += [path for path in certificates if path.is_absolute() and path.exists()]
        finder = _ToolchainFinder(self.host, self.root, self.folder)
        return finder.mounts(self.environments, extra, self.home)

    @cached_property
    def _blank(self) -> Path:
        (self.folder / "blank").touch()
        return self.folder / "blank"

    def _configured_mounts(self) -> list[Path]:
        paths, hidden = [], [folder.resolve() for folder in (self.home, self.folder, self.root)]
        for entry in self.settings.mounts:
            in_home = entry == "~" or entry.startswith("~/")
            path = (self.host.home / entry[2:] if in_home else self.root / entry).resolve()
            if any(folder.is_relative_to(path) for folder in hidden):
                raise BadInput(
                    f"mounts: {entry} would show the roles too much. Name a folder in it."
                )
            if path.exists():
                paths.append(path)
            else:
                self.host.progress(f"mounts: {entry} is not on this machine, so it is left out.")
        return paths


class _ToolchainFinder:
    """The search for the programs and libraries that a sandbox may read."""

    def __init__(self, host: Host, checkout: Path, private: Path) -> None:
        self._host, self._checkout = host, checkout
        home = host.home
        guarded = [checkout, private, home / ".config", home / ".local/share", home / ".cache"]
        guarded += _absolute([host.env.get("RUNNER_TEMP", ""), "/etc", "/run", "/tmp", "/var"])
        guarded += [path.resolve() for path in guarded]
        # Showing one of these whole, or a folder around it, would reveal private files.
        self._never_shown = {wide for path in guarded for wide in (path, *path.parents)}
        self._paths = {*_matching(Path("/"), _SYSTEM), *_matching(Path("/etc"), _ETC)}
        self._visited: set[Path] = set()

    def mounts(
        self, environments: Iterable[Path], extra: Iterable[Path], home: Path
    ) -> list[Mount]:
        """Show the system, the programs on PATH with their libraries, and `extra`.

        `environments` are the user's dependency folders, whose interpreters lie elsewhere.
        """
        env = self._host.env
        for entry in _absolute(env.get("PATH", "").split(os.pathsep)):
            self._add_programs(entry)
        for root in _absolute(env.get(name, "") for name in ALL.root_variables):
            self._add_programs(root / "bin")
        for folder in environments:
            self._follow_links(folder / "bin")
        self._add(_absolute(env.get("LD_LIBRARY_PATH", "").split(os.pathsep)))
        self._add(_absolute([env.get("RUNNER_TOOL_CACHE", "")]))
        self._add(_matching(self._host.home, _IN_HOME))
        self._paths.update(extra)
        managed = self._managed(home)
        outermost = [path for path in self._paths if self._paths.isdisjoint(path.parents)]
        placed = [Mount(path, path) for path in sorted(outermost)]
        return placed + [mount for mount in managed if not self._covers(mount.target)]

    def _managed(self, home: Path) -> list[Mount]:
        """Show the toolchains of managers such as rustup and uv where those look by default."""
        mounts = [
            Mount(source, home / folder.path)
            for folder in ALL.installations
            if (source := folder.locate(self._host)).is_dir()
        ]
        for folder in ALL.versions:
            versions = _matching(folder.locate(self._host), ["[!.]*/"])
            self._add(versions)
            mounts += [Mount(version, home / folder.path / version.name) for version in versions]
        return mounts

    def _add_programs(self, folder: Path) -> None:
        if folder in self._visited or folder.is_relative_to(self._checkout):
            return
        self._visited.add(folder)
        self._add([folder, *self._beside(folder)])
        if folder.resolve() not in {Path("/usr/bin"), Path("/usr/sbin")}:  # thousands, all in /usr
            self._follow_links(folder)

    def _beside(self, folder: Path) -> list[Path]:
        prefix = folder.parent
        if prefix in self._never_shown:
            return _matching(prefix, ["lib"]) if prefix.name == ".local" else []
        if folder.name == "shims":
            return _matching(prefix, _VERSION_MANAGER)
        if folder.name != "bin":
            return []
        extra = (
            globs for program, globs in ALL.beside_bin.items() if is_readable(folder / program)
        )
        return _matching(prefix, chain(_INSTALLATION, *extra))

    def _follow_links(self, folder: Path) -> None:
        for link in _matching(folder, ["*"]):
            if not (link.is_symlink() and link.is_file() and os.access(link, os.X_OK)):
                continue
            for target in {Path(os.path.normpath(folder / link.readlink())), link.resolve()}:
                if target.parent.name == "bin":
                    self._add_programs(target.parent)
                self._add([target])

    def _add(self, paths: Iterable[Path]) -> None:
        for path in paths:
            names = {path, Path(os.path.realpath(path))}
            in_checkout = any(name.is_relative_to(self._checkout) for name in names)
            if is_readable(path) and not in_checkout and self._never_shown.isdisjoint(names):
                self._paths |= names

    def _covers(self, path: Path) -> bool:
        return not self._paths.isdisjoint({path, *path.parents})


def without_credentials(urls: str) -> str:
    """Drop the user, the password and the query from each URL in a list."""
    urls = re.sub(r"(://|^)(?:(?!://)\S)*@", r"\1", urls)
    return re.sub(r"\?[^\s,|]*", "", urls)


def credential_files(folder: Path) -> list[str]:
    """List the credential files in a toolchain or dependency folder, relative to it."""
    readable = (name for name in _CREDENTIALS if is_readable(f"{folder}/{name}"))
    files = (name for name in readable if (folder / name).is_file())
    return [name for name in files if is_link_free(folder.resolve(), name)]


def _login() -> dict[str, str]:
    """Return the variables that logging in sets."""
    name = "squad"
    with suppressed(KeyError, because="a container's user may have no name"):
        name = pwd.getpwuid(os.getuid()).pw_name
    shell = "/bin/bash" if is_readable("/bin/bash") else "/bin/sh"
    return {"USER": name, "LOGNAME": name, "SHELL": shell}


def _absolute(entries: Iterable[str]) -> list[Path]:
    return [Path(os.path.normpath(entry)) for entry in entries if entry.startswith("/")]


def _matching(folder: Path, globs: Iterable[str]) -> list[Path]:
    with suppressed(OSError, because="what cannot be listed is not shown"):
        return [path for glob in globs for path in folder.glob(glob) if is_readable(path)]
    return []
