"""The description of a package registry: its names, its manifests and its managers."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from squad_fleet.core.parsers import parse_toml
from squad_fleet.languages.shell import ShellCall

PACKAGE_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,98}[A-Za-z0-9])?"
PACKAGE_VERSION = r"[0-9][A-Za-z0-9.+-]{0,40}"
VERSION_RANGE = r"(?!\.)(?:[\s<>=!~^|,*-]|[vxX0-9][A-Za-z0-9.+*-]{0,40}+){0,40}"
"""The pattern for versions and their operators, which can spell neither an address nor a path."""
ARCHIVE = re.compile(r"\.(?:whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)(?![\w.-])", re.I)
"""The end of a name that a manager would take for a file."""


class DeclaredPackage(NamedTuple):
    """What one entry of a manifest asks for."""

    name: str
    requirement: str | None
    """As the installer takes it. "" needs no download, and None is not from the registry."""


def as_toml(data: Mapping[str, Any], _: str = "") -> str:
    """Write TOML for a manager to read, with every table inline."""

    def pairs(table: Mapping[str, Any]) -> list[str]:
        return [f"{value(key)} = {value(each)}" for key, each in table.items()]

    def value(item: object) -> str:
        if isinstance(item, dict):
            return f"{{{', '.join(pairs(item))}}}"
        if isinstance(item, list):
            return f"[{', '.join(map(value, item))}]"
        return json.dumps(item, ensure_ascii=False, default=str)

    tables = {key: each for key, each in data.items() if isinstance(each, dict)}
    lines = pairs({key: each for key, each in data.items() if key not in tables})
    for key, table in tables.items():
        lines += [f"[{value(key)}]", *pairs(table)]
    return "\n".join([*lines, ""])


@dataclass(frozen=True, kw_only=True)
class ManifestFormat:
    """How to read the dependencies of one kind of file as data."""

    path: str
    """The pattern for the end of its path."""
    tables: Sequence[str]
    """The dotted keys of its tables and lists of dependencies. `*` is any key."""
    read_entry: Callable[[str, Any], DeclaredPackage]
    """Validates an entry, given its key, which is "" in a list, and its value."""
    identity: Sequence[str] = ()
    """The dotted keys of the project's own name and version, which a lock file repeats."""
    load: Callable[[str, str], Any] = parse_toml
    """Parses the text, given the path, or raises BadInput."""
    dump: Callable[[dict[str, Any], str], str] | None = as_toml
    """Writes data in the place of a text. None if no manager reads the file."""
    is_plain_data: bool = False
    """Whether `dump` loses nothing, as it would a comment."""
    if_new: Literal["lock", "install", "ignore"] = "ignore"
    """What can be done for such a file that the trusted commit lacks."""


@dataclass(frozen=True, kw_only=True)
class ManagerCommands:
    """A manager's commands, which run in the manifest's folder and run no package's code."""

    program: str
    manifest: str
    lock_files: Sequence[str]
    needs_lock: bool = False
    """Whether only a project that has its lock file counts as using it."""
    creates_lock: bool = False
    """Whether a project that lacks the lock file needs one with its first package."""
    prelude: str = ""
    """Bash that runs before each command. `$options` is set by then."""
    options: Callable[[str, Sequence[ShellCall]], list[str]] = lambda *_: []
    """Gives `$options`, from the trusted lock file's text and the set-up's calls of `program`."""
    add: str
    """Declares and locks the requirements in `"$@"`."""
    for_development: str = ""
    """The option of `add` for packages that only development needs."""
    lock: str = ""
    """Brings the lock file in line with the manifest, whose new requirements are in `"$@"`."""
    install: str = ""
    """Installs what the manifest declares, unless the registry has an `installer`."""
    mirror_address: str = ""
    """The pattern for what the lock file can do without where it names the mirror `{}`."""


class EnvironmentInstaller(NamedTuple):
    """How packages reach environments that no manager keeps in line with a manifest."""

    choose: str
    """Bash that notes the requirements in `"$@"` and the `$pins` for the tests' environments."""
    install: str
    """Bash that installs all that was noted. Nothing may run after it."""
    pins: Callable[[str], set[str]]
    """Reads a lock file's versions as requirements."""


@dataclass(frozen=True, kw_only=True)
class PackageRegistry:
    """How to validate, declare, lock and install a package from one registry."""

    name: str
    """The prefix that picks it where a project has several, as in `npm:ms`."""
    requirement: str
    """The pattern for a request: a name, as its first group, with an optional version."""
    example: str
    formats: Sequence[ManifestFormat]
    managers: Sequence[ManagerCommands]
    """The first is for a project that shows no sign of another."""
    installer: EnvironmentInstaller | None = None
    mirror_variables: Sequence[str] = ()
    """The variables through which a machine names its mirror."""

    def format_of(self, path: str) -> ManifestFormat | None:
        """Return the format of a file, if it is one of the registry's manifests."""
        return next((f for f in self.formats if re.search(rf"(?:^|/)(?:{f.path})$", path)), None)
