"""Go: modules, tested by `go test`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from posixpath import dirname

from pydantic import BaseModel, ValidationError

from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.language import (
    PACKAGE_NAME,
    PACKAGE_VERSION,
    HomeFolder,
    Language,
    LanguageCommands,
    PackageRegistry,
)
from squad_fleet.languages.project import Project
from squad_fleet.languages.reports import CaseOutcome, CaseResult

_ALL_PACKAGES = re.compile(r"(go test(?: -\S+)*) \./\.\.\.")
_RUNNING = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)(?:\t| (\[(?:build|setup) failed\]))")
_OUTCOMES: dict[str, CaseOutcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


def detect(project: Project) -> list[LanguageCommands]:
    """Find the commands for a module."""
    setup = "go mod download" if project.has("go.sum") else None
    return [LanguageCommands("go.mod", "go test ./...", setup)] if project.has("go.mod") else []


def narrow(command: ProjectCommand, tests: Sequence[NamedTests], _: Project) -> ProjectCommand:
    """Replace `./...` with the packages that hold `tests`."""
    if not (found := _ALL_PACKAGES.fullmatch(command.text)):
        return command
    packages = {f"./{command.relative(dirname(test.file))}" for test in tests}
    return replace(command, text=found[1]).with_arguments(sorted(packages))


def parse_go_test(output: str) -> list[CaseResult] | None:
    """Read what `go test -v` or `go test -json` prints."""
    cases: list[CaseResult] = []
    results: dict[str, CaseOutcome] = {}
    printed: dict[str, list[str]] = defaultdict(list)
    running, is_go = "", False
    for line in _as_text(output).split("\n"):
        if started := _RUNNING.fullmatch(line):
            running = started[1]
        elif result := _RESULT.search(line):
            running = result[2]
            results[running] = _OUTCOMES[result[1]]
        elif package := _PACKAGE.match(line):
            cases += _package_cases(package, results, printed)
            results, printed, running, is_go = {}, defaultdict(list), "", True
        else:
            printed[running].append(line)
    return cases if is_go else None


def _package_cases(
    package: re.Match[str], results: dict[str, CaseOutcome], printed: dict[str, list[str]]
) -> list[CaseResult]:
    verdict, path, build_failed = package.groups()
    cases = [
        CaseResult("", (path, *name.split("/")), outcome, "\n".join(printed[name]))
        for name, outcome in results.items()
    ]
    if verdict == "FAIL" and "failed" not in results.values():
        detail = "\n".join(line for lines in printed.values() for line in lines)
        cases.append(CaseResult("", (path,), "unloaded" if build_failed else "failed", detail))
    return cases


def _as_text(output: str) -> str:
    """Turn `-json` events, in which packages take turns, into what `-v` prints."""
    by_package: dict[str, list[str]] = defaultdict(list)
    for line in output.split("\n"):
        package, text = _read_event(line) if '"Action":' in line else ("", f"{line}\n")
        by_package[package].append(text)
    return "".join(text for texts in by_package.values() for text in texts)


class _GoTestEvent(BaseModel):
    Package: str = ""
    Output: str = ""


def _read_event(line: str) -> tuple[str, str]:
    try:
        event = _GoTestEvent.model_validate_json(line)
    except ValidationError:
        return "", ""
    return event.Package, event.Output


LANGUAGE = Language(
    suffixes={"go": [".go"]},
    documented_suffixes=[".go"],
    project_files=r"go\.mod",
    detect=detect,
    programs="go",
    installs="go (?:mod download|get|install)",
    tests="go test",
    test_files=r"[^/]*_test\.go",
    test_suffix="go",
    tests_per_folder=True,
    assertions=r"\brequire\.[A-Z]|\bt\.(?:Error|Fatal)",
    narrow=narrow,
    hook='export GOFLAGS="-v ${GOFLAGS-}"',
    output_parsers=[parse_go_test],
    registry=PackageRegistry(
        name="go",
        requirement=rf"([a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]+(?:/{PACKAGE_NAME})+)"
        rf"(?:@v{PACKAGE_VERSION})?",
        example="golang.org/x/text@v0.21.0",
        manifests=r"go\.mod$",
        lock_files=["go.sum"],
        # The proxy only: without it, Go would call the host that the name begins with.
        install='proxy=$(go env GOPROXY) && GOPROXY="${{proxy%%[,|]*}}" go get {}'
        " && go mod download",
    ),
    variables=["GOFLAGS", "GOTOOLCHAIN"],
    root_variables=["GOROOT"],
    network_variables=["GOPROXY", "GOSUMDB", "GONOSUMDB", "GOPRIVATE", "GONOPROXY"],
    beside_bin={"gofmt": ["api", "go.env", "misc", "pkg", "src", "VERSION"]},
    caches=[HomeFolder("go/pkg/mod", {"GOMODCACHE": "", "GOPATH": "pkg/mod"})],
    downloads=[".cache/go-build"],
    output_files=r"cover\.out",
)
