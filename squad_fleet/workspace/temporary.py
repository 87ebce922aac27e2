"""A private folder that is removed even if its run is killed: the next run does it."""

import fcntl
import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

_PREFIX = "squad-work-"
_CLAIMED = ".claimed"
# The marker goes last, so that an interrupted removal is taken up again.
_REMOVE = 'rm -rf "$1"/* || { chmod -R u+rwX "$1"; rm -rf "$1"/*; } && rm -rf "$1"'
_PATIENCE_SECONDS = 1


@contextmanager
def temporary_folder(parent: Path) -> Iterator[Path]:
    for abandoned in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # locked, so its run is alive
            if (abandoned / _CLAIMED).stat().st_uid == os.getuid():
                _remove(abandoned, _lock(abandoned))
    folder = Path(mkdtemp(prefix=_PREFIX, dir=parent))
    lock = _lock(folder)
    try:
        (folder / _CLAIMED).touch()
        yield folder
    finally:
        _remove(folder, lock)


def _lock(folder: Path) -> int:
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(handle)
        raise
    return handle


def _remove(folder: Path, lock: int) -> None:
    """Deleting large copies can take minutes on some disks, so it goes on without us."""
    removal = subprocess.Popen(
        ["/bin/sh", "-c", _REMOVE, "remove", folder],
        env={"PATH": os.defpath},
        cwd="/",
        stdin=lock,  # it keeps the lock until it is done
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    os.close(lock)
    waiting = threading.Thread(target=removal.wait, daemon=True)
    waiting.start()
    waiting.join(_PATIENCE_SECONDS)
