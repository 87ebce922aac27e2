"""A private folder that is removed even if its run is killed: the next run does it."""

import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from squad_fleet.core.locks import locked
from squad_fleet.core.log import suppressed

_PREFIX = "squad-work-"
_CLAIMED = ".claimed"
# The marker goes last, so that an interrupted removal is taken up again.
_REMOVE = 'rm -rf "$1"/* || { chmod -R u+rwX "$1"; rm -rf "$1"/*; } && rm -rf "$1"'
_PATIENCE_SECONDS = 1


@contextmanager
def temporary_folder(parent: Path) -> Iterator[Path]:
    for abandoned in parent.glob(f"{_PREFIX}*"):
        with suppressed(OSError, because="it is not ours, or its run is alive"):
            if not abandoned.is_symlink() and (abandoned / _CLAIMED).stat().st_uid == os.getuid():
                with locked(abandoned, when_busy=_refuse_to_wait) as lock:
                    _remove(abandoned, lock)
    folder = Path(mkdtemp(prefix=_PREFIX, dir=parent))
    with locked(folder) as lock:
        try:
            (folder / _CLAIMED).touch()
            yield folder
        finally:
            _remove(folder, lock)


def _refuse_to_wait() -> None:
    raise BlockingIOError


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
    waiting = threading.Thread(target=removal.wait, daemon=True)
    waiting.start()
    waiting.join(_PATIENCE_SECONDS)
