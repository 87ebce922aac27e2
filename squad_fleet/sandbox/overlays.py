"""Writable views of folders that must not change: overlays where possible, or else duplicates."""

import logging
import os
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from squad_fleet.core.log import suppressed
from squad_fleet.sandbox import disk
from squad_fleet.sandbox.machine import credential_files
from squad_fleet.sandbox.plan import Mount, MountNamespace

_SYSTEM_PATH = "/usr/bin:/bin"
# Relative names spare quoting paths in the options, and `volatile` spares syncing the disk.
# The shell keeps the mounts alive until its input ends, which it also does if we are killed.
_MOUNT_AND_WAIT = """
for n; do
  mount -n -t overlay -o "userxattr,volatile,lowerdir=$n/lower,upperdir=$n/upper,workdir=$n/work" \
    overlay "$n/view" && printf y || printf n
done
echo; read -r _
"""
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SharedFolder:
    """A folder that many copies use, and where a sandbox sees it."""

    source: Path
    target: Path
    is_users: bool
    """Whether it is the user's own, and so may hold credentials."""
    is_unbounded: bool = False
    """Whether it serves all of the user's projects, which makes it too large to duplicate."""


@dataclass(frozen=True)
class PrivateViews:
    """Mounts that take writes without passing them on to the folders that they show."""

    mounts: Sequence[Mount]
    namespace: MountNamespace | None
    """Where the sources of the mounts are, if they are overlays."""


def open_views(shared: Sequence[SharedFolder], folder: Path, cleanup: ExitStack) -> PrivateViews:
    """Make a private view of each shared folder, without credentials, in the empty `folder`.

    Overlays last until `cleanup` closes. An unbounded folder that can have none stays read-only.
    """
    namespace, mounted = _mount_overlays([one.source for one in shared], folder, cleanup)
    mounts = []
    for number, one in enumerate(shared):
        view = reached = folder / f"{number}/view"
        if namespace and number in mounted:
            reached = namespace.from_outside(view)
        elif one.is_unbounded:
            mounts.append(Mount(one.source, one.target))
            continue
        else:
            disk.duplicate(one.source, view)
        if one.is_users:
            remove_credentials(one.source, reached)
        mounts.append(Mount(view, one.target, writable=True))
    return PrivateViews(mounts, namespace)


def remove_credentials(original: Path, view: Path) -> None:
    """Delete the credential files of the folder `original` from a new view or duplicate of it."""
    for name in credential_files(original):
        (disk.make_real_folders(view, Path(name).parent) / Path(name).name).unlink()


def _mount_overlays(
    sources: Sequence[Path], folder: Path, cleanup: ExitStack
) -> tuple[MountNamespace | None, set[int]]:
    """Mount each source at `NUMBER/view` in a new namespace, and tell which numbers worked.

    An overlay can be mounted only once, so all commands of a copy enter this one namespace.
    """
    for number, source in enumerate(sources):
        for name in ("upper", "work", "view"):
            (folder / f"{number}/{name}").mkdir(parents=True)
        (folder / f"{number}/lower").symlink_to(source)
    unshare, nsenter = (shutil.which(name, path=_SYSTEM_PATH) for name in ("unshare", "nsenter"))
    if not (sources and unshare and nsenter and _takes_attributes(folder)):
        return None, set()
    script = ["/bin/sh", "-c", _MOUNT_AND_WAIT, "overlays", *map(str, range(len(sources)))]
    with (folder / "errors").open("wb") as errors:
        holder = subprocess.Popen(
            [unshare, "--user", "--map-root-user", "--mount", *script],
            env={"PATH": _SYSTEM_PATH},
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,
        )
    cleanup.enter_context(holder)
    answers = os.fsdecode(holder.stdout.readline() if holder.stdout else b"")
    mounted = {number for number, answer in enumerate(answers) if answer == "y"}
    if len(mounted) < len(sources):
        _log.debug("no overlay: %s", (folder / "errors").read_text(errors="replace").strip())
    return MountNamespace(holder.pid, nsenter) if mounted else None, mounted


def _takes_attributes(folder: Path) -> bool:
    """Without extended attributes an overlay mounts, but cannot replace a folder."""
    with suppressed(OSError, because="duplicates are used instead"):
        os.setxattr(folder, "user.squad", b"")
        return True
    return False
