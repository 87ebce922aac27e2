"""The user's account, as commands in a sandbox find it."""

import os
import pwd
from pathlib import Path

from squad_fleet.core.log import suppressed
from squad_fleet.sandbox.disk import is_readable

_SYSTEM_FILE = Path("/etc/passwd")


def login_variables() -> dict[str, str]:
    """Return the variables that logging in sets."""
    name = "squad"
    with suppressed(KeyError, because="a container's user may have no name"):
        name = pwd.getpwuid(os.getuid()).pw_name
    shell = "/bin/bash" if is_readable("/bin/bash") else "/bin/sh"
    return {"USER": name, "LOGNAME": name, "SHELL": shell}


def passwd_file(home: Path) -> bytes:
    """Build an `/etc/passwd` that begins with the user, whose home directory is `home`.

    The JVM takes it from there and not from HOME, and a directory service is out of reach.
    """
    login = login_variables()
    ours = f"{login['USER']}:x:{os.getuid()}:{os.getgid()}::{home}:{login['SHELL']}\n"
    return os.fsencode(ours) + (_SYSTEM_FILE.read_bytes() if is_readable(_SYSTEM_FILE) else b"")
