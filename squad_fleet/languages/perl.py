"""Perl: distributions, tested by `prove` or by the harness behind `make test`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from squad_fleet.languages.adapting import changed, with_flag, with_test_files
from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.language import Language, LanguageCommands, SetupAction, ToolNeeds
from squad_fleet.languages.project import Project
from squad_fleet.languages.reports import CaseOutcome, CaseResult, failure_outcome
from squad_fleet.languages.shell import ShellCall
from squad_fleet.languages.tap import HARNESS_SUMMARY

_MANIFESTS = ("cpanfile", "Makefile.PL", "Build.PL", "dist.ini")
_FILE = re.compile(r"^(?:\[[\d:]+\] )?(\S+\.t) \.+ ?", re.MULTILINE)
_POINT = re.compile(r"^(not )?ok \d+(?: -)? ?(.*?)(?: ?# *((?i:skip|todo)).*)?$", re.MULTILINE)
_FILE_PASSED = re.compile(r"^ok(?: +\d+ ms.*)?$", re.MULTILINE)


def detect(project: Project) -> list[LanguageCommands]:
    """Find the commands for a distribution."""
    source = next(filter(project.has, _MANIFESTS), None)
    if not source or not any(re.fullmatch(r"t/.*\.t", path) for path in project.paths):
        return []
    can_install = source != "dist.ini" and project.program("cpanm")
    setup = "cpanm --notest --installdeps ." if can_install else None
    if any(path.endswith(".xs") for path in project.paths) and project.has("Makefile.PL"):
        return [LanguageCommands(source, "prove -br", setup, "perl Makefile.PL && make")]
    return [LanguageCommands(source, "prove -lr", setup)]


def with_tools(commands: list[ProjectCommand], _: ToolNeeds) -> list[ProjectCommand]:
    """Keep modules in the home directory, and have `prove` name each test."""
    verbose = (changed(c, "prove", _verbose) for c in commands)
    env = {"PERL5LIB": "~/perl5/lib/perl5"}
    local = ('PERL_CPANM_OPT="-l $HOME/perl5 ${PERL_CPANM_OPT-}"',)
    return [replace(c, prelude=c.prelude + local).within(["~/perl5/bin"], env) for c in verbose]


def _verbose(call: ShellCall) -> ShellCall:
    # Unless the streams are merged, a file's errors come before its name.
    return with_flag(with_flag(call, "-v"), "--merge")


def narrow(command: ProjectCommand, tests: Sequence[NamedTests], _: Project) -> ProjectCommand:
    """Name the files to `prove`."""
    return with_test_files(command, tests, r"prove(?: -[lbrv]+| --merge)*")


def parse_prove(output: str) -> list[CaseResult] | None:
    """Read what Perl's harness prints: each test if it is verbose, or else each file."""
    if not (summary := HARNESS_SUMMARY.search(output)):
        return None
    parts = _FILE.split(output[: summary.start()].partition("\nTest Summary Report\n")[0])[1:]
    files = zip(parts[::2], parts[1::2], strict=True)
    return [case for file, printed in files for case in _file_cases(file, printed)]


def _file_cases(file: str, printed: str) -> Iterator[CaseResult]:
    points, seen = list(_POINT.finditer(printed)), Counter[str]()
    for point in points:
        # Tests need no names, and may share one.
        seen[title := point[2] or "test"] += 1
        name = title if point[2] and seen[title] == 1 else f"{title} {seen[title]}"
        outcome: CaseOutcome = "skipped" if point[3] else "failed" if point[1] else "passed"
        yield CaseResult(file, (name,), outcome, printed if outcome == "failed" else "")
    if printed.startswith("skipped:"):
        yield CaseResult(file, (), "skipped")
    elif not _FILE_PASSED.search(printed):
        if not any(point[1] and not point[3] for point in points):
            yield CaseResult(file, (), failure_outcome(printed), printed)
    elif not points:
        yield CaseResult(file, (), "passed")


LANGUAGE = Language(
    suffixes={"perl": [".pm"]},
    project_files=r"cpanfile|(?:Makefile|Build)\.PL|dist\.ini",
    detect=detect,
    programs="prove|cpanm|cpm",
    publishes="dzil release|cpan-upload",
    ignored="perl -[vV]|cover",
    installs="cpanm|cpm install|carton install",
    checks="perlcritic|perltidy",
    tests="prove",
    setup_actions={"shogo82148/actions-setup-perl": SetupAction("perl", ["perl-version"])},
    with_tools=with_tools,
    test_files=r"[^/]+\.t",
    test_suffix="t",
    test_helpers=r"t/lib/.*",
    assertions=r"^(?:ok|is|isnt|is_deeply|like|unlike|cmp_ok|isa_ok)\b ?[($]",
    interpreters="perl",
    narrow=narrow,
    output_parsers=[parse_prove],
    in_etc=["perl"],
    downloads=[".cpanm"],
    output_files=r"MYMETA\.(?:json|yml)|pm_to_blib",
    output_folders=["blib"],
)
