"""C and C++, built by CMake, Meson or autotools."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from squad_fleet.languages.adapting import as_commands, changed, is_users, with_flag, with_setup
from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.languages.language import (
    Formatter,
    Language,
    LanguageCommands,
    SetupAction,
    ToolNeeds,
)
from squad_fleet.languages.project import Project, parts_matching
from squad_fleet.languages.reports import CaseOutcome, CaseResult
from squad_fleet.languages.shell import ShellCall

_MAX_BUILD_FILES = 60
_SUFFIX = "(?:c|cc|cpp|cxx)"
_CMAKE_FILE = r"(?:.*/)?CMakeLists\.txt|.*\.cmake"
_TEST_OPTION = re.compile(r"^\s*(?:option|OPTION)\s*\(\s*((?:\w+_)?(?i:tests?|testing))\b", re.M)
_OPTIONAL_TESTS = re.compile(r"FUZZ|CUDA|INSTALL|SYSTEM|EXTERNAL|DISABLE|SKIP|NO_|PERF|BENCH", re.I)
_DOWNLOADS = r"FetchContent_(?:MakeAvailable|Populate)|CPMAddPackage"
_BOOTSTRAP = re.compile(r"(?:sh )?(?:\./)?bootstrap\b")
_CONFIGURES = re.compile(r"cmake(?! (?:--build|--install|--workflow|-E|-P)\b)")
_CTEST_RESULT = re.compile(r"^ *\d+/\d+ Test +#\d+: (.+?) \.*(?:\*\*\*| {3})(\w.*) sec$", re.M)
_CTEST_NEXT = re.compile(r"^(?: +Start +\d+: |\d+% tests passed)", re.MULTILINE)
_CTEST_OUTCOMES: dict[str, CaseOutcome] = {
    "Passed": "passed",
    "Skipped": "skipped",
    "Not Run (Disabled)": "skipped",
    "Not Run": "unloaded",
}
_AUTOMAKE_RESULT = re.compile(r"^(PASS|XFAIL|SKIP|FAIL|XPASS|ERROR): (.+)$", re.MULTILINE)
_AUTOMAKE_OUTCOMES: dict[str, CaseOutcome] = {
    "PASS": "passed",
    "XFAIL": "skipped",
    "SKIP": "skipped",
}


def detect(project: Project) -> list[LanguageCommands]:
    """Find the commands for each build system that declares tests."""
    return list(_ways(project))


def _ways(project: Project) -> Iterator[LanguageCommands]:
    cmake = _build_files(project, _CMAKE_FILE) if _is_top(project, "CMakeLists.txt") else ""
    if re.search(r"(?i)\b(?:add_test|\w+_discover_tests|gtest_add_tests) *\(", cmake):
        options = dict.fromkeys(_TEST_OPTION.findall(project.text("CMakeLists.txt")))
        on = "".join(f" -D{name}=ON" for name in options if not _OPTIONAL_TESTS.search(name))
        build = f"cmake -B build{on} && cmake --build build -j 4"
        yield LanguageCommands("CMakeLists.txt", "ctest --test-dir build", build=build)
    meson = (
        _build_files(project, r"(?:.*/)?meson\.build") if _is_top(project, "meson.build") else ""
    )
    if re.search(r"\btest *\(", meson):
        yield LanguageCommands("meson.build", "meson test -C build", build="meson setup build")
    automake = _build_files(project, r"(?:.*/)?Makefile\.am") if project.has("configure.ac") else ""
    if re.search(r"\bTESTS\b", automake):
        build = "autoreconf -i && ./configure && make -j 4"
        yield LanguageCommands("configure.ac", "make -k check", build=build)


def _is_top(project: Project, name: str) -> bool:
    """Tell the build file of a project from that of one of its folders."""
    return bool(re.search(r"(?im)^\s*project *\(", project.text(name)))


def _build_files(project: Project, pattern: str) -> str:
    paths = sorted(filter(re.compile(pattern).fullmatch, project.paths), key=lambda p: (len(p), p))
    return "\n".join(map(project.text, paths[:_MAX_BUILD_FILES]))


def with_tools(commands: list[ProjectCommand], needs: ToolNeeds) -> list[ProjectCommand]:
    """Fetch at set-up what configuring would download, and generate the build on every tree."""
    project = needs.project
    if not project.program("ninja"):
        commands = [changed(each, "cmake", _with_default_generator) for each in commands]
    if project.has("configure.ac"):  # a `bootstrap` script only runs autoreconf
        commands = [
            replace(each, kind="build")
            if _BOOTSTRAP.match(each.text) and not is_users(each)
            else each
            for each in commands
        ]
    if any(re.fullmatch(r"subprojects/[^/]+\.wrap", path) for path in project.paths):
        source = project.path("meson.build")
        download = ProjectCommand("setup", "meson subprojects download", project.folder, source)
        commands = with_setup(commands, [download], "meson")
    if re.search(_DOWNLOADS, _build_files(project, _CMAKE_FILE), re.IGNORECASE):
        found = as_commands(commands, "cmake", needs)
        fetches = [each for each in found if _CONFIGURES.match(each.text)]
        commands = [changed(each, "cmake", _disconnected) for each in commands]
        commands = [changed(each, "mkdir", lambda c: with_flag(c, "-p")) for each in commands]
        commands = with_setup(commands, fetches, "cmake")
    return commands


def _with_default_generator(call: ShellCall) -> ShellCall:
    return call.without("-G", "Ninja") if call.option("-G") == "Ninja" else call.without("-GNinja")


def _disconnected(call: ShellCall) -> ShellCall:
    is_configure = _CONFIGURES.match(call.line)
    return call.with_options("-DFETCHCONTENT_FULLY_DISCONNECTED=ON") if is_configure else call


def parse_ctest(output: str) -> list[CaseResult] | None:
    """Read what CTest prints, also when `make test` starts it."""
    results = list(_CTEST_RESULT.finditer(output))
    ends = [*(result.start() for result in results), len(output)][1:]
    cases = []
    for result, end in zip(results, ends, strict=True):
        known = (outcome for word, outcome in _CTEST_OUTCOMES.items() if result[2].startswith(word))
        detail = _CTEST_NEXT.split(output[result.end() : end], maxsplit=1)[0]
        cases.append(CaseResult("", (result[1],), next(known, "failed"), detail))
    return cases if cases or "No tests were found!!!" in output else None


def parse_automake(output: str) -> list[CaseResult] | None:
    """Read what the test harness of Automake prints."""
    if not re.search(
        r"^(?:# TOTAL: \d+|All \d+ tests passed|\d+ of \d+ tests failed)", output, re.M
    ):
        return None
    return [
        CaseResult("", (name,), _AUTOMAKE_OUTCOMES.get(verdict, "failed"))
        for verdict, name in _AUTOMAKE_RESULT.findall(output)
    ]


def _meson_action(inputs: Mapping[str, str]) -> str:
    folder = inputs.get("directory", "build")
    action = {"test": "test", "build": "compile"}.get(inputs.get("action", "build"))
    setup = f"meson setup {folder} {inputs.get('setup-options', '')}".strip()
    return f"{setup}\nmeson {action} -C {folder}" if action else ""


LANGUAGE = Language(
    suffixes={"c": [".c"], "cpp": [".cc", ".cpp"]},
    project_files=r"CMakeLists\.txt|meson\.build|configure\.ac",
    detect=detect,
    programs="cmake|ctest|meson|autoreconf|configure",
    ignored=r"cpack|lcov|genhtml|gcovr?|doxygen|ccache -\S+|meson dist",
    installs="conan (?:install|profile)|vcpkg install|meson subprojects download",
    formatters=[
        Formatter(r"clang-format(?:-\d+)?", "-[ni]|--?(?:dry-run|Werror|output-re.*)", "-i")
    ],
    checks=r"clang-(?:format|tidy)\S*|cppcheck|cpplint",
    builds=r"(?:cmake|meson|ninja)(?!.* (?:--workflow|(?:test|check)$)| test\b).*",
    tests=r"ctest|cmake|meson|ninja",
    setup_actions={
        "jwlawson/actions-setup-cmake": SetupAction("cmake", ["cmake-version"]),
        "lukka/get-cmake": SetupAction("cmake"),
        "bsfishy/meson-build": SetupAction(script=_meson_action),
    },
    with_tools=with_tools,
    test_files=rf"(?:test[_-][^/]*|[^/]*(?:[_.-](?:unit)?tests?|Tests?)|(?!\w*(?:la|con|pro|at|fas|shor|grea)test)\w*tests?)\.{_SUFFIX}",
    test_suffix=_SUFFIX,
    test_config_parts={
        "CMakeLists.txt": parts_matching(r"\b(?:WILL_FAIL|DISABLED|SKIP_RE\w+)\b.*")
    },
    assertions=r"\b(?:TEST_)?(?:ASSERT|EXPECT|REQUIRE|CHECK)\w* *\(|\bBOOST_(?:CHECK|TEST|REQUIRE)",
    hook="export CTEST_OUTPUT_ON_FAILURE=1; report_files+=('*/meson-logs/testlog*.junit.xml')",
    output_parsers=[parse_ctest, parse_automake],
    output_files=r"[^/]+\.(?:o|lo|gcda|gcno|trs)",
    output_folders=["CMakeFiles", "autom4te.cache", ".deps", ".libs"],
    output_markers=["CMakeCache.txt", "meson-private"],
    manifests=["CMakeLists.txt", "meson.build"],
)
