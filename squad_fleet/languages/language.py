"""The description of a language, which each language's module fills in.

Every field is optional. Patterns are regular expressions unless they are called globs.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from squad_fleet.core.files import Files
from squad_fleet.core.host import Host
from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.project import Project
from squad_fleet.languages.registry import PackageRegistry
from squad_fleet.languages.reports import ReportParser
from squad_fleet.languages.shell import ShellCall, calls

PLAIN_WORDS = re.compile(r"[\w ./:=@,+-]+")
"""Text in which a shell finds nothing to expand, redirect or chain."""


@dataclass(frozen=True, kw_only=True)
class LanguageConventions:
    """A language's names and patterns. They apply to every project, whatever it is written in."""

    suffixes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The suffixes of source files, by the capability that a squad's manifest names for them."""
    documented_suffixes: Sequence[str] = ()
    """The suffixes of files that some projects describe in a `.md` file of the same name."""
    project_files: str = ""
    """The pattern for the name of a file that makes its folder a project."""
    package_markers: Sequence[str] = ()
    """Files that only mark their folder as a package of source code."""

    # Calls in a CI script. Each pattern matches whole words at the start of `ShellCall.line`. They
    # are tried in this order; a call that none matches is judged by its name, or else is a build.
    publishes: str = ""
    """The pattern for a call that publishes or deploys. Its whole step is passed over."""
    ignored: str = ""
    """The pattern for a call that the tests do not need, such as a coverage report."""
    installs: str = ""
    """The pattern for a call that fetches dependencies, and so gets the network."""
    checks: str = ""
    """The pattern for a linter, a formatter or a type checker."""
    builds: str = ""
    """The pattern for a call that runs no test, though `tests` or its words may suggest so."""
    tests: str = ""
    """The pattern for a test runner."""
    launchers: str = ""
    """The pattern for the words, options included, that only start the call after them."""
    setup_actions: Mapping[str, "SetupAction"] = field(default_factory=dict)
    """The GitHub Actions that we can stand in for, by lower-case `owner/name`."""

    # Checks.
    formatters: Sequence["Formatter"] = ()
    """The checks that can mend the layout of code, and leave its meaning alone."""
    missing_check: str = ""
    """The pattern for a message that means that a check's own tool is not there."""
    missing_import: str = ""
    """The pattern for a finding that only says that a package is not installed."""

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
    during_setup: Mapping[str, str] = field(default_factory=dict)
    """Variables to set for set-up only."""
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
    build_folders: Mapping[str, str] = field(default_factory=dict)
    """By a manifest's glob, the folder beside it that set-up must not hand on to a build."""
    output_markers: Sequence[str] = ()
    """Files that mark a folder as output, whatever its name."""
    git_excludes: Sequence[str] = ()
    """Gitignore lines that keep `git status` short in a work copy."""


@dataclass(frozen=True, kw_only=True)
class Language(LanguageConventions):
    """All that squad knows about one language: its conventions, and how to drive its tools."""

    detect: Callable[[Project], Sequence["LanguageCommands"]] = lambda _: ()
    """Lists ways to test the project in one folder, best first, without running anything."""
    detect_checks: Callable[[Project], Sequence["LanguageChecks"]] = lambda _: ()
    """Lists the checks that the manifests in one folder offer, for when CI shows none."""
    programs: str = ""
    """The pattern for the name of a program that shows that commands need this language."""
    task: Callable[[ShellCall, Mapping[str, str], Project], "ProjectTask | None"] = lambda *_: None
    """Finds the project's own task that a call starts, given the call's variables and folder."""
    with_tools: Callable[[list[ProjectCommand], "ToolNeeds"], list[ProjectCommand]] = (
        lambda commands, _: commands
    )
    """Adds the set-up and the PATH for the pinned tools, and fits commands to a closed network."""
    date_variables: Mapping[str, str] = field(default_factory=dict)
    """The variables that have its managers ignore what was released after the time `{}`."""
    availability: Callable[[str, str, Project], "Availability"] = lambda *_: Availability.DEFAULT
    """Rates a version of a tool from `setup_actions`, by which a row of a matrix is chosen."""
    narrow: Callable[[ProjectCommand, Sequence[NamedTests], Project], ProjectCommand] = (
        lambda command, *_: command
    )
    """Limits a test command to some existing tests, or leaves it as it is if that is unsafe."""
    hook: str = ""
    """Bash that runs first and has runners name each test, or write to `$SQUAD_REPORTS/`.

    It finds the files of `languages/hooks/` in `$hooks/`, without a final `.txt`. It may add to
    the array `report_files` the globs of reports that runners write into the project.
    """
    output_parsers: Sequence[ReportParser] = ()
    """Readers of what the test command printed, unless `report_parsers` found a report."""
    fallback_parsers: Sequence[ReportParser] = ()
    """More of those, for when no report names a test."""
    report_parsers: Sequence[ReportParser] = ()
    """Readers of each report file. JUnit XML is built in."""
    inline_tests: str = ""
    """The pattern for tests inside a source file. `.` spans lines and `^` starts one."""
    tests_per_folder: bool = False
    """Whether a source file is tested by all the tests in its folder."""
    registry: PackageRegistry | None = None
    registry_settings: Callable[[Host], Iterable[tuple[str, str]]] = lambda _: ()
    """Reads the user's registry settings as variables, since their files may also hold tokens."""

    @property
    def name(self) -> str:
        """The first capability in `suffixes`, or "" for a tool that serves any language."""
        return next(iter(self.suffixes), "")

    def takes(self, path: str) -> bool:
        """Tell whether the file has the suffix that this language's runner takes."""
        return bool(self.test_suffix and re.search(rf"\.(?:{self.test_suffix})$", path))


class LanguageCommands(NamedTuple):
    """One way to test a project in one language, as shell commands that run in its folder."""

    source: str
    """The file in that folder from which they follow."""
    test: str | None
    setup: str | None = None
    build: str | None = None
    guessed: bool = False
    """Whether no manifest backs them. They then count only if no other language has tests."""


class LanguageChecks(NamedTuple):
    """Checks that a manifest offers, as shell commands that run in its folder."""

    source: str
    checks: Sequence[str]
    setup: str | None = None
    """What installs their tools, unless the tests' set-up does."""
    beside_ci: bool = False
    """Whether they run even where CI has checks, if none of those calls the same tool."""


class Formatter(NamedTuple):
    """How a call that checks the layout of code becomes one that mends it."""

    calls: str
    """The pattern for its first words."""
    checking: str = "(?!)"
    """The pattern for the words to drop."""
    writing: str = ""
    """The words to put after the first."""
    with_plugin: str = ""
    """For a linter, the pattern in its project's manifest without which it has no layout rules.

    Its status 1 only says that other findings remain.
    """


class ProjectTask(NamedTuple):
    """Something that a project has named and a task runner starts, such as a package script."""

    name: str
    script: str = ""
    """The shell commands behind it, as far as they can be read."""
    parts: Sequence["TaskPart"] = ()
    """The same, if they can be run in its place."""
    arguments: Sequence[str] = ()
    """What those get as `$0`, `$1` and so on, as a shell takes them."""
    keep_going: str = ""
    """For want of `parts`, a way to make the call `{}` go on after a failure, and yet fail."""
    shell: str = "bash -c"
    """The words that run a quoted script with the task's own tools."""


class TaskPart(NamedTuple):
    """Shell commands that a task runs in a shell of their own."""

    project: Project
    text: str
    opening: str = ""
    """The lines that give that shell its folder and its variables."""
    goes_on: bool = False
    """Whether that shell passes over a line that fails, unless the text has it stop."""


class SetupAction(NamedTuple):
    """A GitHub Action that installs a tool, or that runs what a shell could run."""

    tool: str = ""
    version_inputs: Sequence[str] = ()
    """The inputs that choose the tool's version. One that ends in `file` names a file.

    `@` stands for the action's own reference.
    """
    script: Callable[[Mapping[str, str]], str] = lambda _: ""
    """Gives the shell commands for whatever else it does, from its inputs."""
    other_inputs: Mapping[str, str] = {}
    """By input, another tool whose version it chooses."""


class ToolNeeds(NamedTuple):
    """What decides which tools some commands need."""

    project: Project
    pins: Mapping[str, str]
    """By tool, the version that CI installs, or "" for any. Under `<tool>-file`, a file of it."""
    calls: Sequence[ShellCall]
    """Every call that the commands make, also behind launchers and inside the project's tasks."""
    reached: Callable[[ProjectCommand], Iterable[ShellCall]] = lambda each: calls(each.text)
    """Lists those of one command."""


class Availability(IntEnum):
    """How readily this machine has a version of a tool."""

    DEFAULT = 0
    INSTALLED = 1
    MISSING = 2
    UNUSUAL = 3
    """A preview, or another implementation."""


class HomeFolder(NamedTuple):
    """A folder in the home directory, unless an environment variable moves it."""

    path: str
    moved_by: Mapping[str, str] = {}
    """Each such variable, with the folder's path below its value. The first that is set wins."""

    def locate(self, host: Host) -> Path:
        """Return where the user has it."""
        return self.within(host.home, host.env)

    def within(self, home: Path, env: Mapping[str, str]) -> Path:
        """Return where it is, given a home directory and an environment."""
        moved = (Path(env[name], below) for name, below in self.moved_by.items() if env.get(name))
        return next(moved, home / self.path)
