"""Locks on files and folders. The system drops them when their process dies."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(
    path: Path, when_busy: Callable[[], None] = lambda: None, shared: bool = False
) -> Iterator[int]:
    """Hold the lock on an existing file or folder, and yield its descriptor.

    If another process has it, `when_busy` is called: it may raise, or else we wait. A child that
    inherits the descriptor keeps the lock until it ends. Many can hold a `shared` lock at once.
    """
    handle, kind = os.open(path, os.O_RDONLY), fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        if not _try_lock(handle, kind):
            when_busy()
            fcntl.flock(handle, kind)
        yield handle
    finally:
        os.close(handle)


def refuse_to_wait() -> None:
    """Raise BlockingIOError. It is the `when_busy` for a lock that is not worth waiting for."""
    raise BlockingIOError


def lock_file(path: Path) -> Path:
    """Create an empty file to lock, if it is missing, and return it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return path


def is_unlocked(path: Path) -> bool:
    """Tell whether the file exists and no live process holds its lock."""
    try:
        with path.open() as file:
            return _try_lock(file.fileno(), fcntl.LOCK_SH)
    except OSError:
        return False


def _try_lock(handle: int, kind: int) -> bool:
    try:
        fcntl.flock(handle, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
