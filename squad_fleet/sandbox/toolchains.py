"""Finds the programs and libraries that the sandbox may read, and nothing that lies beside them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from squad_fleet.core.host import Host
from squad_fleet.sandbox.disk import is_link_free, is_readable
from squad_fleet.sandbox.plan import Mount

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
