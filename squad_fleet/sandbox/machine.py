"""What installers need to reach their registries from this machine, without credentials."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import decode_lossy
from squad_fleet.core.host import Host
from squad_fleet.git.command import pick_variables
from squad_fleet.sandbox.disk import is_link_free, is_readable
from squad_fleet.sandbox.plan import Mount, SandboxPlan
from squad_fleet.sandbox.settings import SandboxSettings

PROXY_VARIABLES = [
    spelling
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
    for spelling in (name, name.upper())
]
CERTIFICATE_VARIABLES = """
    SSL_CERT_FILE SSL_CERT_DIR GIT_SSL_CAINFO GIT_SSL_CAPATH CURL_CA_BUNDLE REQUESTS_CA_BUNDLE
    NODE_EXTRA_CA_CERTS NPM_CONFIG_CAFILE PIP_CERT CARGO_HTTP_CAINFO
""".split()
_REGISTRY_VARIABLES = """
    PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST PIP_PROXY UV_INDEX UV_DEFAULT_INDEX
    UV_INDEX_URL UV_EXTRA_INDEX_URL UV_NATIVE_TLS UV_SYSTEM_CERTS NPM_CONFIG_REGISTRY
    npm_config_registry YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY GOPROXY GOSUMDB GONOSUMDB
    GOPRIVATE GONOPROXY
""".split()
_PIP_SETTING = r"^(index.url|trusted.host|proxy|cert)[ \t]*[=:][ \t]*(\S+)"
_NPM_SETTING = r"^[ \t]*(registry|proxy|https-proxy|cafile)[ \t]*=[ \t\"']*([^\s\"']+)"


def network_environment(host: Host) -> dict[str, str]:
    names = [*PROXY_VARIABLES, *CERTIFICATE_VARIABLES, *_REGISTRY_VARIABLES]
    found = dict(_from_config_files(host)) | pick_variables(host.env, names)
    cleaned = {name: without_credentials(value) for name, value in found.items()}
    return {name: value for name, value in cleaned.items() if not host.secrets.find(value)}


def certificate_paths(env: dict[str, str]) -> list[Path]:
    paths = map(Path, pick_variables(env, CERTIFICATE_VARIABLES).values())
    return [path for path in paths if path.is_absolute() and path.exists()]


def without_credentials(urls: str) -> str:
    """Drops the user, the password and the query from each URL in a list."""
    urls = re.sub(r"(://|^)(?:(?!://)\S)*@", r"\1", urls)
    return re.sub(r"\?[^\s,|]*", "", urls)


def _from_config_files(host: Host) -> Iterator[tuple[str, str]]:
    """These files may hold tokens, so single settings are passed on instead of the files."""
    pip = ["/etc/pip.conf", ".pip/pip.conf", ".config/pip/pip.conf"]
    for prefix, shape, files in (
        ("PIP", _PIP_SETTING, [*pip, host.env.get("PIP_CONFIG_FILE", "")]),
        ("NPM_CONFIG", _NPM_SETTING, [host.env.get("NPM_CONFIG_USERCONFIG", ".npmrc")]),
    ):
        for file in files:
            for key, value in _settings(host.home / file, shape):
                yield f"{prefix}_{key.upper().replace('-', '_')}", value


def _settings(file: Path, shape: str) -> list[tuple[str, str]]:
    try:
        return re.findall(shape, decode_lossy(file.read_bytes()), re.MULTILINE | re.IGNORECASE)
    except OSError:
        return []


# SEAM: Finds the programs and libraries that the sandbox may read, and nothing that lies beside
# SEAM: them.
_SYSTEM = ["usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "nix/store"]
_ETC = """
    alternatives ca-certificates crypto-policies debian_version fonts gai.conf group hosts java
    java-* ld.so.* locale.alias localtime maven/logging maven/m2.conf mime.types mono nsswitch.conf
    os-release passwd perl php pki/ca-trust pki/tls/certs protocols python3* R resolv.conf services
    ssl/cert.pem ssl/certs ssl/openssl.cnf terminfo timezone
""".split()
# What a program needs from beside its `bin`. Settings and credentials live under other names.
_INSTALLATION = """
    bin sbin lib lib64 libexec include share jmods release boot conf/security conf/logging
    conf/*.properties pyvenv.cfg ssl/cacert.pem *-conda-linux-gnu Cellar opt
""".split()
_GO_INSTALLATION = ["api", "go.env", "misc", "pkg", "src", "VERSION"]
_VERSION_MANAGER = """
    bin libexec lib plugins shims installs versions version pyenv.d rbenv.d
""".split()
_IN_HOME = [".tool-versions", ".volta/tools"]
_CREDENTIALS = """
    .env .git-credentials .netrc .npmrc .pypirc credentials credentials.toml pip.conf etc/npmrc
    local/etc/npmrc local/cargo/config.toml local/cargo/credentials local/cargo/credentials.toml
""".split()


class Toolchains:
    def __init__(self, host: Host, checkout: Path, private: Path) -> None:
        self._host, self._checkout = host, checkout
        home = host.home
        guarded = [checkout, private, home / ".config", home / ".local/share", home / ".cache"]
        guarded += _absolute([host.env.get("RUNNER_TEMP", ""), "/etc", "/run", "/tmp", "/var"])
        guarded += [path.resolve() for path in guarded]
        self._too_wide = {wide for path in guarded for wide in (path, *path.parents)}
        self._paths = {*_matching(Path("/"), _SYSTEM), *_matching(Path("/etc"), _ETC)}
        self._visited: set[Path] = set()

    def mounts(
        self, environments: Iterable[Path], extra: Iterable[Path], home: Path
    ) -> list[Mount]:
        """`environments` are the user's dependency folders, whose interpreters lie elsewhere."""
        env = self._host.env
        for entry in _absolute(env.get("PATH", "").split(os.pathsep)):
            self._add_programs(entry)
        for root in _absolute(env.get(name, "") for name in ("JAVA_HOME", "GOROOT", "VIRTUAL_ENV")):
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
        """rustup's and uv's toolchains, shown also where those tools look by default."""
        env, own = self._host.env, self._host.home
        rustup = Path(env.get("RUSTUP_HOME") or own / ".rustup")
        pythons = Path(env.get("UV_PYTHON_INSTALL_DIR") or own / ".local/share/uv/python")
        mounts = [Mount(rustup, home / ".rustup")] if rustup.is_dir() else []
        # One by one, so that set-up can install another version beside them.
        for python in _matching(pythons, ["[!.]*/"]):
            self._add([python])
            mounts.append(Mount(python, home / ".local/share/uv/python" / python.name))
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
        if prefix in self._too_wide:
            return _matching(prefix, ["lib"]) if prefix.name == ".local" else []
        if folder.name == "shims":
            return _matching(prefix, _VERSION_MANAGER)
        go = _GO_INSTALLATION if is_readable(folder / "gofmt") else []
        return _matching(prefix, [*_INSTALLATION, *go]) if folder.name == "bin" else []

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
            if is_readable(path) and not in_checkout and self._too_wide.isdisjoint(names):
                self._paths |= names

    def _covers(self, path: Path) -> bool:
        return not self._paths.isdisjoint({path, *path.parents})


def credential_files(folder: Path) -> list[str]:
    """Those that a toolchain or a dependency folder holds, relative to it."""
    present = (name for name in _CREDENTIALS if is_readable(f"{folder}/{name}"))
    return [
        name
        for name in present
        if (folder / name).is_file() and is_link_free(folder.resolve(), name)
    ]


def _absolute(entries: Iterable[str]) -> list[Path]:
    return [Path(os.path.normpath(entry)) for entry in entries if entry.startswith("/")]


def _matching(folder: Path, patterns: Iterable[str]) -> list[Path]:
    with suppress(OSError):
        return [path for shape in patterns for path in folder.glob(shape) if is_readable(path)]
    return []


# SEAM: The part of this machine that every sandbox gets: toolchains and a few variables.
_INHERITED = """
    PATH LANG LC_ALL LC_CTYPE TZ LD_LIBRARY_PATH PKG_CONFIG_PATH VIRTUAL_ENV CONDA_PREFIX UV_PYTHON
    PYENV_ROOT PYENV_VERSION RBENV_ROOT ASDF_DATA_DIR VOLTA_HOME JAVA_HOME GOROOT GOFLAGS
    GOTOOLCHAIN RUSTUP_TOOLCHAIN RUSTFLAGS
""".split()
_UNATTENDED = {"CI": "true", "TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "TMPDIR": "/tmp"}


@dataclass(frozen=True)
class MachineView:
    host: Host
    settings: SandboxSettings
    root: Path
    """The checkout's."""
    folder: Path
    """The workspace's."""
    environments: Sequence[Path]
    """The user's dependency folders."""
    devices: Callable[[], Sequence[Path]]

    @cached_property
    def home(self) -> Path:
        """The user's own path where it can be, since toolchains in it name each other by it."""
        home = self.host.home
        usable = home.is_absolute() and len(home.parts) > 1 and home != Path("/tmp")
        return home if usable and not home.is_relative_to(self.root) else Path("/home/squad")

    def plan(
        self, private: Path, mounts: Sequence[Mount], env: dict[str, str], cwd: Path, network: bool
    ) -> SandboxPlan:
        """`private` holds the `home` and `tmp` folders of this sandbox."""
        own = [Mount(private / "home", self.home, True), Mount(private / "tmp", Path("/tmp"), True)]
        shown = [*own, *self._toolchains, *mounts]
        masks = [*self._toolchain_masks, *self._masks(mounts)]
        env = self._env | (self._network_env if network else {}) | env | self.settings.sandbox_env
        return SandboxPlan([*shown, *masks], env, cwd, network, self.folder, self.devices())

    def _masks(self, mounts: Sequence[Mount]) -> list[Mount]:
        """A blank file over each credential file in the user's folders."""
        return [
            Mount(self._blank, mount.target / name)
            for mount in mounts
            if not mount.source.is_relative_to(self.folder)
            for name in credential_files(mount.source)
        ]

    @cached_property
    def _toolchain_masks(self) -> list[Mount]:
        return self._masks(self._toolchains)

    @cached_property
    def _env(self) -> dict[str, str]:
        inherited = pick_variables(self.host.env, _INHERITED).items()
        safe = {name: value for name, value in inherited if not self.host.secrets.find(value)}
        return {"LANG": "C.UTF-8", **safe, **_UNATTENDED, "HOME": str(self.home)}

    @cached_property
    def _network_env(self) -> dict[str, str]:
        return network_environment(self.host)

    @cached_property
    def _toolchains(self) -> list[Mount]:
        extra = [*self._configured(), *certificate_paths(self._network_env)]
        toolchains = Toolchains(self.host, self.root, self.folder)
        return toolchains.mounts(self.environments, extra, self.home)

    @cached_property
    def _blank(self) -> Path:
        (self.folder / "blank").touch()
        return self.folder / "blank"

    def _configured(self) -> list[Path]:
        paths = []
        for entry in self.settings.mounts:
            in_home = entry == "~" or entry.startswith("~/")
            path = (self.host.home / entry[2:] if in_home else self.root / entry).resolve()
            if any(
                wide.resolve().is_relative_to(path) for wide in (self.home, self.folder, self.root)
            ):
                raise BadInput(
                    f"mounts: {entry} would show the roles too much. Name a folder in it."
                )
            if path.exists():
                paths.append(path)
            else:
                self.host.progress(f"mounts: {entry} is not on this machine, so it is left out.")
        return paths
