"""Go: modules, tested by `go test`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from posixpath import dirname

from pydantic import BaseModel, ValidationError

from squad_fleet.languages.adapting import changed, only_call, with_setup
from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.go_registry import REGISTRY
from squad_fleet.languages.language import (
    Formatter,
    HomeFolder,
    Language,
    LanguageChecks,
    LanguageCommands,
    SetupAction,
    ToolNeeds,
)
from squad_fleet.languages.project import Project
from squad_fleet.languages.reports import CaseOutcome, CaseResult
from squad_fleet.languages.shell import ShellCall
from squad_fleet.languages.toolchains import (
    Toolchains,
    in_tool_cache,
    installation_of,
    installed_text,
    pinned_version,
    version_in,
)

_DOWNLOAD = "go mod download"
_COMPILE = "go test{} -exec=true ./... || true"
"""Fills Go's build cache and runs no test. Every run would otherwise compile Go's own library."""
_VET = "go vet ./... || true"
"""The same for what vet learns of the library and the dependencies."""
_RUNNING = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)(?:\t| (\[(?:build|setup) failed\]))")
_OUTCOMES: dict[str, CaseOutcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


def detect(project: Project) -> list[LanguageCommands]:
    """Find the commands for a module."""
    setup = _DOWNLOAD if _has_downloads(project) else None
    return [LanguageCommands("go.mod", "go test ./...", setup)] if project.has("go.mod") else []


def detect_checks(project: Project) -> list[LanguageChecks]:
    """Offer the checks that come with Go."""
    checks = ["! gofmt -l . 2>&1 | grep -v ^vendor/", "go vet ./..."]
    return [LanguageChecks("go.mod", checks)] if project.has("go.mod") else []


def _has_downloads(project: Project) -> bool:
    """Tell whether the module needs other modules, or a newer Go than the one on PATH."""
    wanted = re.findall(r"^(?:go|toolchain) +(\S+)", project.text("go.mod"), re.MULTILINE)
    installed = _toolchains(project).default
    is_newer = bool(installed) and any(version_in(each) > installed for each in wanted)
    return is_newer or (project.has("go.sum") and not project.has("vendor/modules.txt"))


def with_tools(commands: list[ProjectCommand], needs: ToolNeeds) -> list[ProjectCommand]:
    """Download and compile each module's needs at set-up, and choose the pinned Go."""
    project = needs.project
    tests = (project.at(each.folder) for each in commands if each.kind != "setup")
    nearest = ([up for up in here.upward() if up.has("go.mod")][:1] for here in [project, *tests])
    modules = {each.folder: each for found in nearest for each in found}
    has_cgo = _has_cgo(project)
    race = " -race" * (has_cgo and any("-race" in call.words for call in needs.calls))
    checks = (call for each in commands if each.kind == "check" for call in needs.reached(each))
    vets = any(call.begins_with("go vet") for call in checks)
    setup = [
        ProjectCommand("setup", text, folder, module.path("go.mod"))
        for folder, module in modules.items()
        for text in [*[_DOWNLOAD] * _has_downloads(module), _COMPILE.format(race), *[_VET] * vets]
    ]
    commands = [changed(each, "gotestsum", _as_go_test) for each in commands]
    commands = [changed(each, "go", lambda call: call.without("-failfast")) for each in commands]
    if not has_cgo:
        commands = [changed(each, "go", lambda call: call.without("-race")) for each in commands]
    home = _toolchains(project).instead(pinned_version(needs, "go", ".go-version"))
    path, env = ([f"{home}/bin"], {"GOROOT": str(home)}) if home else ([], {})
    # CI's own GOPATH would put the modules where set-up does not keep them.
    return [
        replace(each, env={k: v for k, v in each.env.items() if k != "GOPATH"}).within(path, env)
        for each in with_setup(commands, setup, "go")
    ]


def _as_go_test(call: ShellCall) -> ShellCall:
    if "--raw-command" in call.words:
        return call
    passed = call.after(call.words.index("--") + 1).written if "--" in call.words else ()
    packages = (call.option("--packages") or "").split()
    return ShellCall(("go", "test", *((*passed, *packages) or ("./...",))))


def _has_cgo(project: Project) -> bool:
    """Tell whether Go can compile C, which its race detector needs."""
    built = installed_text(installation_of(project, "go"), "src/internal/buildcfg/zbootstrap.go")
    return 'CGO_ENABLED = "0"' not in built and any(map(project.program, ("gcc", "clang")))


def _toolchains(project: Project) -> Toolchains:
    default = version_in(installed_text(installation_of(project, "go"), "VERSION"))
    return Toolchains(default, in_tool_cache(project, "go"))


def narrow(command: ProjectCommand, tests: Sequence[NamedTests], _: Project) -> ProjectCommand:
    """Replace `./...` with the packages that hold `tests`, and name the tests if all have names."""
    call = only_call(command, "go")
    if not call or call.words[1:2] != ("test",) or call.words[-1] != "./...":
        return command
    packages = sorted({f"./{command.relative(dirname(test.file))}" for test in tests})
    names = sorted({"".join(test.name[:1]).partition("/")[0] for test in tests})
    is_named = all(re.fullmatch(r"Test\w+", name) for name in names) and not call.option("-run")
    chosen = ["-run", f"^({'|'.join(names)})$"] if is_named else []
    text = command.text.removesuffix(call.written[-1]).rstrip()
    return replace(command, text=text).with_arguments([*chosen, *packages])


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
    programs="go|gotestsum",
    publishes="goreleaser(?! check)",
    ignored=r"go (?:env|list|mod (?:tidy|verify)|tool cover)|go test .*-(?:fuzz|bench)\b.*"
    r"|goveralls|govulncheck",
    installs=r"go (?:mod download|get|install(?: -\S+)* \w+\.\S+)",
    detect_checks=detect_checks,
    formatters=[Formatter("gofmt|gofumpt", "-[dlw]", "-w"), Formatter("go fmt")],
    checks=r"go (?:vet|fmt)|gofmt|gofumpt|goimports|golangci-lint|golint|staticcheck|revive",
    builds="go (?:build|generate|install|test -c)",
    tests=r"go test|(?:go (?:run|tool) \S*)?(?:gotestsum|ginkgo)\S*|richgo test",
    setup_actions={"actions/setup-go": SetupAction("go", ["go-version", "go-version-file"])},
    with_tools=with_tools,
    availability=lambda _, pin, project: _toolchains(project).rate(pin),
    test_files=r"[^/]*_test\.go",
    test_suffix="go",
    tests_per_folder=True,
    assertions=r"\brequire\.[A-Z]|\bt\.(?:Error|Fatal)",
    narrow=narrow,
    hook='export GOFLAGS="-v ${GOFLAGS-}" GOTESTSUM_JSONFILE=$SQUAD_REPORTS/go.json',
    report_parsers=[lambda report: parse_go_test(report) if report[:8] == '{"Time":' else None],
    output_parsers=[parse_go_test],
    registry=REGISTRY,
    variables=["GOFLAGS", "GOTOOLCHAIN"],
    root_variables=["GOROOT"],
    network_variables=["GOPROXY", "GOSUMDB", "GONOSUMDB", "GOPRIVATE", "GONOPROXY"],
    beside_bin={"gofmt": ["api", "go.env", "misc", "pkg", "src", "VERSION"]},
    prefixes={"GOPATH": "go"},
    caches=[HomeFolder("go/pkg/mod", {"GOMODCACHE": "", "GOPATH": "pkg/mod"})],
    output_files=r"cover\.out",
    manifests=["go.mod"],
)
