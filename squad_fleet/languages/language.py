"""The description of a language, which each language's module fills in, and helpers for that.

Every field is optional. Patterns are regular expressions unless they are called globs.
"""

import re
import shlex
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MAX_FILE_BYTES, Files, decode_lossy
from squad_fleet.core.host import Host
from squad_fleet.core.log import suppressed
from squad_fleet.core.parsers import parse_json, parse_toml
from squad_fleet.languages.reports import ReportParser

PLAIN_WORDS = re.compile(r"[\w ./:=@,+-]+")
"""Text in which a shell finds nothing to expand, redirect or chain."""
# Building blocks for `PackageRegistry.requirement`.
PACKAGE_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,98}[A-Za-z0-9])?"
PACKAGE_VERSION = r"[0-9][A-Za-z0-9.+-]{0,40}"


@dataclass(frozen=True, kw_only=True)
class LanguageConventions:
    """A language's names and patterns. They apply to every project, whatever it is written in."""

    suffixes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The suffixes of source files, by the capability that a squad's manifest names for them."""
    documented_suffixes: Sequence[str] = ()
    """The suffixes of files that some projects describe in a `.md` file of the same name."""
    package_markers: Sequence[str] = ()
    """Files that only mark their folder as a package of source code."""

    # Tests and their runners.
    test_files: str = ""
    """The pattern for the name of a file of tests."""
    test_suffix: str = ""
    """The pattern for what follows the last dot in a file that the runner takes."""
    test_helpers: str = ""
    """The pattern for the name of a file that supports tests, in any folder."""
    test_config: str = ""
    """The pattern for the name of a file in which any edit changes how tests run."""
    test_config_parts: Mapping[str, Callable[[Files, str], object]] = field(default_factory=dict)
    """By file name, a reader of the only parts of that file that change how tests run."""
    assertions: str = ""
    """The pattern for an assertion that lacks the word `assert`."""
    interpreters: str = ""
    """The pattern for a program that runs the file named after it."""
    not_started: str = ""
    """The pattern for a message that means that the runner never got to the tests."""
    error_noise: str = ""
    """The pattern for the start of a line that mentions an error without explaining it."""

    # What the tools need in a sandbox, beyond `/usr` and the folders on PATH.
    variables: Sequence[str] = ()
    """The user's environment variables that every sandbox inherits."""
    root_variables: Sequence[str] = ()
    """More of those, each naming an installation that has a `bin` folder."""
    network_variables: Sequence[str] = ()
    """More of those, for sandboxes with network. Credentials are stripped from their values."""
    certificate_variables: Sequence[str] = ()
    """More of those for the network, each naming a file of certificates to show."""
    after_setup: Mapping[str, str] = field(default_factory=dict)
    """Variables to set for roles and tests, but not for set-up."""
    in_etc: Sequence[str] = ()
    """Globs for what to show of `/etc`."""
    in_home: Sequence[str] = ()
    """Globs for what to show of the user's home directory."""
    beside_bin: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By program, globs for what to show beside the `bin` folder that holds it."""
    installations: Sequence["HomeFolder"] = ()
    """Folders of toolchains, shown where their manager looks by default."""
    versions: Sequence["HomeFolder"] = ()
    """The same, shown one version at a time so that set-up can install another beside them."""
    prefixes: Mapping[str, str] = field(default_factory=dict)
    """By variable, a folder of the home directory for set-up to install programs in."""
    caches: Sequence["HomeFolder"] = ()
    """The user's own stores of packages, which sandboxes get unless set-up has made its own."""
    downloads: Sequence[str] = ()
    """Folders of the home directory that only set-up needs. They are never cached."""
    credentials: Sequence[str] = ()
    """Files to blank out in any folder that is shown."""

    # Dependencies that are installed inside a project. Work copies share them.
    dependency_folders: Sequence[str] = ()
    """Names that only ever hold dependencies."""
    likely_dependency_folders: Sequence[str] = ()
    """Globs for folders that hold dependencies if git ignores them."""
    dependency_markers: Sequence[str] = ()
    """Files that mark a folder of dependencies, whatever its name."""
    generated: Sequence[str] = ()
    """Globs for what installing generates among the source files."""
    on_path: Sequence[str] = ()
    """Folders of dependencies whose `bin` comes first on PATH."""

    # What the tools leave behind. It stays out of commits even if nobody ignored it.
    rewritten: str = ""
    """The pattern for a name that any test run rewrites: `/` ends a folder's, `$` a file's."""
    output_files: str = ""
    """The pattern for the name of a file that is output, unless it is a fixture."""
    output_folders: Sequence[str] = ()
    """Names that only ever hold output."""
    likely_output_folders: Sequence[str] = ()
    """Names that hold output if they are beside a manifest, but are also used for source."""
    manifests: Sequence[str] = ()
    """The files that count as a manifest there."""
    output_markers: Sequence[str] = ()
    """Files that mark a folder as output, whatever its name."""
    git_excludes: Sequence[str] = ()
    """Gitignore lines that keep `git status` short in a work copy."""


@dataclass(frozen=True, kw_only=True)
class Language(LanguageConventions):
    """All that squad knows about one language: its conventions, and how to drive its tools."""

    detect: Callable[["Project"], "LanguageCommands | None"] = lambda _: None
    """Finds the commands without running anything. None if the project lacks this language."""
    narrow: Callable[[str, Sequence[str], Files], str | None] = lambda command, _, __: command
    """Limits a command to some test files: unchanged if that is unsafe, None if none exists."""
    script: Callable[[str, Files], str] = lambda _, __: ""
    """Finds the project's own script that a command starts, such as that of `npm test`."""
    hook: str = ""
    """Bash that runs first and has runners name each test, or write to `$SQUAD_REPORTS/`.

    It finds the files of `languages/hooks/` in `$hooks/`, without a final `.txt`.
    """
    output_parsers: Sequence[ReportParser] = ()
    """Readers of what the test command printed."""
    report_parsers: Sequence[ReportParser] = ()
    """Readers of each report file. JUnit XML is built in."""
    inline_tests: str = ""
    """The pattern for tests inside a source file. `.` spans lines and `^` starts one."""
    tests_per_folder: bool = False
    """Whether a source file is tested by all the tests in its folder."""
    registry: "PackageRegistry | None" = None
    registry_settings: Callable[[Host], Iterable[tuple[str, str]]] = lambda _: ()
    """Reads the user's registry settings as variables, since their files may also hold tokens."""

    def takes(self, path: str) -> bool:
        """Tell whether the file has the suffix that this language's runner takes."""
        return bool(self.test_suffix and re.search(rf"\.(?:{self.test_suffix})$", path))


class LanguageCommands(NamedTuple):
    """The shell commands that test a project's code in one language, and install what it needs."""

    test: str | None
    setup: str | None
    guessed: bool = False
    """Whether no manifest backs them. They then count only if no other language is found."""


class PackageRegistry(NamedTuple):
    """How to validate and install a package that the Developer asks for."""

    name: str
    """The prefix that picks it where a project has several, as in `npm:ms`."""
    requirement: str
    """The pattern for a name, as its first group, with an optional version."""
    example: str
    manifests: str
    """The pattern for the path of a file that declares packages."""
    lock_files: Sequence[str]
    install: str
    """The shell command, as a format string for the quoted requirements. It runs none of them."""


class HomeFolder(NamedTuple):
    """A folder in the home directory, unless an environment variable moves it."""

    path: str
    moved_by: Mapping[str, str] = {}
    """Each such variable, with the folder's path below its value. The first that is set wins."""

    def locate(self, host: Host) -> Path:
        """Return where the user has it."""
        env = host.env
        moved = (Path(env[name], below) for name, below in self.moved_by.items() if env.get(name))
        return next(moved, host.home / self.path)


@dataclass(frozen=True)
class Project:
    """What detection may look at: committed files, the checkout and the installed programs."""

    files: Files
    """The files of the base commit."""
    root: Path
    """The checkout, where dependencies may be installed already."""
    search_path: str | None
    """The value of PATH."""

    @cached_property
    def paths(self) -> frozenset[str]:
        """The path of every committed file."""
        return frozenset(self.files.paths())

    def has(self, *paths: str) -> bool:
        """Tell whether any of these files is committed."""
        return not self.paths.isdisjoint(paths)

    def text(self, path: str) -> str:
        """Read a committed file as `searchable_text` does."""
        return searchable_text(self.files, path)

    def program(self, name: str) -> Path | None:
        """Find an installed program on the search path."""
        found = shutil.which(name, path=self.search_path or "")
        return Path(found) if found else None


def searchable_text(files: Files, path: str, limit: int = MAX_FILE_BYTES) -> str:
    """Read a file in any encoding. One that is missing or too large reads as empty."""
    with suppressed(BadInput, because="the file is only searched"):
        return decode_lossy(files.read(path, limit) or b"")
    return ""


def read_manifest_file(files: Files, path: str) -> dict[str, Any]:
    """Parse a JSON or TOML file. A missing one is empty, and a broken one raises BadInput."""
    text = searchable_text(files, path)
    parse = parse_json if path.endswith(".json") else parse_toml
    return table(parse(text, path)) if text.strip() else {}


def manifest_or_empty(files: Files, path: str) -> dict[str, Any]:
    """Parse a JSON or TOML file that a change may have broken, in which case it is empty."""
    with suppressed(BadInput, because="the test run will show a broken manifest"):
        return read_manifest_file(files, path)
    return {}


def table(data: Any, *keys: str) -> dict[str, Any]:
    """Return the table under these nested keys, or an empty one if anything else is there."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def parts_matching(pattern: str) -> Callable[[Files, str], list[str]]:
    """Make a reader for `test_config_parts` that finds every match of `pattern`."""
    return lambda files, path: [
        part.strip() for part in re.findall(pattern, searchable_text(files, path), re.MULTILINE)
    ]


def settings_as_variables(
    prefix: str, pattern: str, files: Iterable[Path]
) -> Iterator[tuple[str, str]]:
    """Read the keys and values that `pattern` finds in config files, as `PREFIX_KEY` variables."""
    for file in files:
        with suppressed(OSError, because="a package manager's config file is optional"):
            text = decode_lossy(file.read_bytes())
            for key, value in re.findall(pattern, text, re.MULTILINE | re.IGNORECASE):
                yield f"{prefix}_{key.upper().replace('-', '_')}", value


def existing(paths: Sequence[str], files: Files) -> list[str]:
    """Keep the paths that `files` has, spelled so that no command takes one for an option."""
    present = set(files.paths())
    return [f"./{path}" if path.startswith("-") else path for path in paths if path in present]


def with_arguments(command: str, arguments: Sequence[str]) -> str | None:
    """Append quoted arguments to a command. With none there is nothing to run, so return None."""
    return f"{command} {shlex.join(arguments)}" if arguments else None
