"""Where workflows find the Action. It gets a write token, so its name is never guessed."""

import json
import re
from importlib.metadata import distributions
from urllib.parse import urlsplit

from squad_fleet.core.errors import BadInput
from squad_fleet.core.repos import parse_repo

_ACTION = re.compile(r"\w[\w.-]*(?:/[\w.-]+)+@\w[\w./+-]*|\./[\w./-]*", re.ASCII)


def typed_action(typed: str) -> str:
    if not _ACTION.fullmatch(typed.strip()):
        raise BadInput(
            f"--action is {typed!r}. Write OWNER/REPO@REF, where REF is best a full commit id."
        )
    return typed.strip()


def installed_action(server: str) -> str | None:
    """The very commit that is running, if it was installed from a repository on `server`."""
    package = next(iter(distributions(name="squad-fleet")), None)
    source = json.loads((package and package.read_text("direct_url.json")) or "{}")
    url, commit = urlsplit(source.get("url", "")), source.get("vcs_info", {}).get("commit_id")
    if not commit or url.hostname != urlsplit(server).hostname:
        return None
    try:
        return f"{parse_repo(url.path.strip('/'))}@{commit}"
    except ValueError:
        return None
