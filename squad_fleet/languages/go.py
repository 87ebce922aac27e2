"""Go: modules, tested by `go test`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from pydantic import BaseModel, ValidationError

from squad_fleet.core.files import Files
from squad_fleet.languages.language import (
    PACKAGE_NAME,
    PACKAGE_VERSION,
    HomeFolder,
    Language,
    LanguageCommands,
    PackageRegistry,
    Project,
    with_arguments,
)
from squad_fleet.languages.reports import CaseOutcome, CaseResult

_ALL_PACKAGES = re.compile(r"(go test(?: -\S+)*) \./\.\.\.")
_RUNNING = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)(?:\t| (\[(?:build|setup) failed\]))")
_OUTCOMES: dict[str, CaseOutcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


def detect(project: Project) -> LanguageCommands | None:
    """Find the commands for a module in the project's top folder."""
    setup = "go mod download" if project.has("go.sum") else None
    return LanguageCommands("go test ./...", setup) if project.has("go.mod") else None


def narrow(command: str, tests: Sequence[str], files: Files) -> str | None:
    """Replace `./...` with the packages that hold `tests`."""
    if not (found := _ALL_PACKAGES.fullmatch(command)):
        return command
    packages = {PurePosixPath(path).parent for path in files.paths() if path.endswith(".go")}
    wanted = packages & {PurePosixPath(path).parent for path in tests}
    return with_arguments(found[1], sorted(f"./{package}" for package in wanted))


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
    detect=detect,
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
