"""What package managers keep in the home directory, for sandboxes that have none of the user's."""

from dataclasses import dataclass
from pathlib import Path

from squad_fleet.core.host import Host
from squad_fleet.sandbox.disk import copy_into, is_link_free
from squad_fleet.sandbox.plan import Mount

PYTHON_USER_BASE = ".local/share/python"
"""For `pip install --user`, since the user's ~/.local/bin may be there, read-only."""

# Large, and only read once installed. Each with the variables that move it, and its path there.
_STORES: dict[str, dict[str, str]] = {
    "go/pkg/mod": {"GOMODCACHE": "", "GOPATH": "pkg/mod"},
    ".cargo/registry": {"CARGO_HOME": "registry"},
    ".cargo/git": {"CARGO_HOME": "git"},
    ".m2/repository": {},
    ".nuget/packages": {"NUGET_PACKAGES": ""},
    ".yarn/berry/cache": {},
    ".cache/node/corepack": {"COREPACK_HOME": ""},
    ".cache/ms-playwright": {},
    ".cache/pypoetry/virtualenvs": {},
    ".local/share/virtualenvs": {},
}
_ONLY_FROM_SETUP = [PYTHON_USER_BASE, ".local/share/uv/python"]
_DOWNLOADS = """
    .npm/_cacache .cache/pip .cache/uv .cache/go-build .cache/yarn .cache/pnpm
    .cache/pypoetry/artifacts .cache/pypoetry/cache .local/share/pnpm/store
""".split()


@dataclass(frozen=True)
class PackageCaches:
    installed: Path
    """The home directory of set-up, which no role can write."""
    host: Host

    def has(self, store: str) -> bool:
        folder = self.installed / store
        return is_link_free(self.installed, store) and folder.is_dir() and any(folder.iterdir())

    def mounts(self, home: Path) -> list[Mount]:
        """Each store from set-up if that made one, else the user's."""
        users = {store: self._users(store) for store in _STORES}
        ours = {s: self.installed / s for s in [*_STORES, *_ONLY_FROM_SETUP] if self.has(s)}
        sources = {store: folder for store, folder in users.items() if folder.is_dir()} | ours
        return [Mount(source, home / store) for store, source in sources.items()]

    def furnish(self, home: Path) -> None:
        """Gives a copy's home its own duplicate of whatever else set-up left."""
        large = {self.installed / path for path in [*_STORES, *_ONLY_FROM_SETUP, *_DOWNLOADS]}
        copy_into(self.installed, home, skip=large.__contains__)

    def _users(self, store: str) -> Path:
        moved = _STORES[store].items()
        places = (
            Path(self.host.env[name], path) for name, path in moved if self.host.env.get(name)
        )
        return next(places, self.host.home / store)
