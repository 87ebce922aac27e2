"""The part of this machine that every sandbox gets: toolchains and a few variables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from squad_fleet.core.errors import BadInput
from squad_fleet.core.host import Host
from squad_fleet.git.command import pick_variables
from squad_fleet.sandbox.network import certificate_paths, network_environment
from squad_fleet.sandbox.plan import Mount, SandboxPlan
from squad_fleet.sandbox.settings import SandboxSettings
from squad_fleet.sandbox.toolchains import Toolchains, credential_files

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
