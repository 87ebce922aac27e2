"""What, beside the project and its commands, decides what a set-up makes."""

import os
import platform
from pathlib import Path

from squad_fleet.core.log import suppressed
from squad_fleet.git.command import PROXY_VARIABLES
from squad_fleet.sandbox.machine import MachineView

_SMALL_FILE_BYTES = 1024


def machine_fingerprint(machine: MachineView) -> list[object]:
    """List the facts of this machine and of squad on which installed dependencies rely.

    It holds no file times, which differ between two runners of the same image.
    """
    env = {**machine.env, **machine.network_env}
    programs = [Path(entry) for entry in env.get("PATH", "").split(":") if entry.startswith("/")]
    shown = [mount.source for mount in machine.toolchains if mount.target.parts[1] != "etc"]
    folders = [folder for folder in programs if machine.shows(folder)]
    # The Action installs no metadata, so the sizes of its modules stand for squad's version.
    ours = sorted(file.stat().st_size for file in Path(__file__).parents[1].rglob("*.py"))
    return [
        (machine.root, machine.home, platform.system(), platform.machine()),
        sorted((name, value) for name, value in env.items() if name not in PROXY_VARIABLES),
        machine.settings.model_dump(include={"mounts", "dependency_folders", "sandbox_env"}),
        [(path, _outline(path)) for path in sorted({Path("/etc/os-release"), *shown, *folders})],
        ours,
    ]


def _outline(path: Path) -> object:
    """Describe a folder by its links and the sizes of its files, or a file by its content."""
    with suppressed(OSError, because="a sandbox cannot read it either"):
        if path.is_dir():
            return sorted(map(_describe, os.scandir(path)))
        size = path.stat().st_size
        return path.read_bytes() if path.is_file() and size < _SMALL_FILE_BYTES else size
    return None


def _describe(entry: os.DirEntry[str]) -> str:
    if entry.is_symlink():
        return f"{entry.name} -> {Path(entry).readlink()}"
    return f"{entry.name} {entry.stat().st_size}" if entry.is_file() else entry.name
