"""Rust: crates and workspaces, tested by `cargo test`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from posixpath import dirname

from squad_fleet.languages.adapting import (
    calls_of,
    changed,
    is_users,
    with_flag,
    with_setup,
    without_words,
)
from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.language import (
    Availability,
    Formatter,
    HomeFolder,
    Language,
    LanguageChecks,
    LanguageCommands,
    SetupAction,
    ToolNeeds,
)
from squad_fleet.languages.project import Project, parts_matching
from squad_fleet.languages.rust_registry import REGISTRY
from squad_fleet.languages.rust_reports import parse_cargo_test, parse_nextest
from squad_fleet.languages.shell import ShellCall, calls
from squad_fleet.languages.toolchains import installed_text

_MAX_MANIFESTS = 50
_CARGO = r"cargo(?: \+\S+)?(?: -\S+)*"
_DEPENDENCY = re.compile(r"^\[.*dependencies(?:\.|\]\s*+(?:#.*\s*+)*+[^\[])", re.MULTILINE)
_CHANNEL = re.compile(r"(?:stable|beta|nightly|\d+\.\d+)[\w.-]*")
# Plugins that only run `cargo test` their own way, and the options that they share with it.
_TEST_PLUGINS = ("nextest", "llvm-cov", "tarpaulin")
_SHARED_OPTION = re.compile(
    r" (?:--(?:workspace|all|all-features|no-default-features|all-targets|lib|tests|release|locked)"
    r"|(?:-p|--package|-F|--features|--exclude|--manifest-path)"
    r"[ =](?:\"[^\"]*\"|'[^']*'|\S+))(?!\S)"
)
_DENIES_WARNINGS = re.compile(r"(?:-D ?|--deny[ =])warnings")
_TOOLCHAIN_ACTION = SetupAction("rust", ["toolchain"])


def detect(project: Project) -> list[LanguageCommands]:
    """Find the commands for a crate or a workspace."""
    if not project.has("Cargo.toml"):
        return []
    setup = "cargo fetch" if _has_dependencies(project) else None
    return [LanguageCommands("Cargo.toml", "cargo test --workspace --no-fail-fast", setup)]


def detect_checks(project: Project) -> list[LanguageChecks]:
    """Offer rustfmt and, since it compiles everything again, Clippy only if it is configured."""
    has_clippy = project.has("clippy.toml", ".clippy.toml")
    has_clippy = has_clippy or "lints.clippy" in project.text("Cargo.toml")
    checks = ["cargo fmt --all --check", *["cargo clippy --workspace"] * has_clippy]
    return [LanguageChecks("Cargo.toml", checks)] if project.has("Cargo.toml") else []


def _has_dependencies(project: Project) -> bool:
    manifests = sorted(path for path in project.paths if f"/{path}".endswith("/Cargo.toml"))
    texts = map(project.text, manifests)
    return len(manifests) > _MAX_MANIFESTS or any(map(_DEPENDENCY.search, texts))


def with_tools(commands: list[ProjectCommand], needs: ToolNeeds) -> list[ProjectCommand]:
    """Fetch the crates at set-up, and use an installed toolchain: set-up can add none."""
    top = needs.project
    places = [(top.folder, "Cargo.toml")] + [
        (each.folder, call.option("--manifest-path") or "Cargo.toml")
        for each in commands
        for call in calls_of(each, "cargo")
    ]
    fetches = []
    for folder, manifest in dict.fromkeys(places):
        source = top.at(folder).path(manifest)
        if top.at("").has(source) and _has_dependencies(crate := top.at(dirname(source))):
            fetches.append(ProjectCommand("setup", "cargo fetch", crate.folder, source))
    needed = (each for each in commands if not _installs_a_test_plugin(each, commands))
    fitted = [changed(each, "cargo", lambda call: _fitted(call, top)) for each in needed]
    toolchain = _pinned_toolchain(needs)
    env = {"RUSTUP_TOOLCHAIN": toolchain} if toolchain else {}
    return [_lenient(each).within(env=env) for each in with_setup(fitted, fetches, "cargo")]


def _installs_a_test_plugin(command: ProjectCommand, commands: Sequence[ProjectCommand]) -> bool:
    """Tell whether it would take minutes to compile a plugin that `_fitted` does without."""
    called = {word for each in commands for call in calls_of(each, "cargo") for word in call.words}
    unused = {f"cargo-{name}" for name in _TEST_PLUGINS if name in called}
    is_install = command.text.startswith("cargo install ") and not is_users(command)
    return is_install and not unused.isdisjoint(command.text.split())


def _fitted(call: ShellCall, project: Project) -> ShellCall:
    chosen = [word for word in call.words[1:2] if word.startswith("+")]
    if chosen and not _installed(chosen[0][1:], project):
        call, chosen = call.without(*chosen), []
    action = "".join(call.after(1 + len(chosen)).words[:1])
    if action in _TEST_PLUGINS and not (action == "nextest" and project.program("cargo-nextest")):
        options = "".join(_SHARED_OPTION.findall(call.text.partition(" -- ")[0]))
        call, action = calls(" ".join(["cargo", *chosen, "test"]) + options)[0], "test"
    if action not in ("test", "nextest") or "--no-run" in call.words:
        return call
    # Cargo names a test's file only when it is neither quiet nor verbose.
    return with_flag(without_words(call, "-v+|--verbose|-q|--quiet|--fail-fast"), "--no-fail-fast")


def _lenient(command: ProjectCommand) -> ProjectCommand:
    """Let the manifest's command, which is tried after CI's, survive a new compiler's warnings."""
    if not (command.source.endswith("Cargo.toml") and "RUSTFLAGS" in command.env):
        return command
    flags = _DENIES_WARNINGS.sub("", command.env["RUSTFLAGS"])
    return replace(command, env={**command.env, "RUSTFLAGS": flags})


def _pinned_toolchain(needs: ToolNeeds) -> str | None:
    """Name the installed toolchain that is closest to the pinned one, if any is pinned."""
    project, names = needs.project, ("rust-toolchain.toml", "rust-toolchain")
    files = "\n".join(up.text(name) for up in project.upward() for name in names)
    in_files = re.findall(r"^(?:channel *= *[\"'])?([\w.-]+)[\"']? *(?:#.*)?$", files, re.MULTILINE)
    pin = next(filter(_CHANNEL.fullmatch, [*in_files, needs.pins.get("rust", "")]), "")
    if not pin or (pin == "stable" and not in_files):
        return None
    settings = installed_text(_rustup_home(project), "settings.toml")
    default = "".join(re.findall(r'default_toolchain = "(.*)"', settings))
    return _installed(pin, project) or _installed(pin.partition("-")[0], project) or default


def _installed(pin: str, project: Project) -> str | None:
    names = sorted(folder.name for folder in _rustup_home(project).glob("toolchains/*"))
    return next((name for name in names if re.match(rf"{re.escape(pin)}[.-]", name)), None)


def _rustup_home(project: Project) -> Path:
    return Path(project.env.get("RUSTUP_HOME") or f"{project.env.get('HOME', '')}/.rustup")


def availability(_: str, pin: str, project: Project) -> Availability:
    """Rate a toolchain. The stable one is taken to be the default."""
    if re.match("nightly|beta|miri", pin):
        return Availability.UNUSUAL
    if not re.match(r"\d+\.\d", pin):
        return Availability.DEFAULT
    return Availability.INSTALLED if _installed(pin, project) else Availability.MISSING


def narrow(
    command: ProjectCommand, tests: Sequence[NamedTests], project: Project
) -> ProjectCommand:
    """Name the integration tests of the crate in the command's folder."""
    found = [re.fullmatch(r"tests/([\w-]+)\.rs", command.relative(test.file)) for test in tests]
    is_plain = re.fullmatch(
        r"cargo test(?: --(?:workspace|all|locked|no-fail-fast|\S+-features))*", command.text
    )
    if not (is_plain and all(found)) or re.search(
        r"autotests|\[\[test\]\]", project.text("Cargo.toml")
    ):
        return command
    return command.with_arguments(sorted({f"--test={each[1]}" for each in found if each}))


def _cargo_action(inputs: Mapping[str, str]) -> str:
    return " ".join(f"cargo {inputs.get('command', 'build')} {inputs.get('args', '')}".split())


LANGUAGE = Language(
    suffixes={"rust": [".rs"]},
    documented_suffixes=[".rs"],
    project_files=r"Cargo\.toml",
    detect=detect,
    programs="cargo",
    publishes=f"{_CARGO} (?:publish(?!.* --dry-run)|login|release)",
    ignored=rf"rustup|rustc -[vV]+|{_CARGO} (?:doc|bench|audit|deny|outdated|tree|package|publish"
    r"|miri|fuzz|semver-checks|llvm-cov (?:report|clean)|-[vV]+$)",
    installs=f"{_CARGO} (?:fetch|install(?!.* --path)|update|generate-lockfile)",
    detect_checks=detect_checks,
    formatters=[Formatter(f"{_CARGO} fmt|rustfmt", "--check")],
    missing_check="no such (?:sub)?command|is not installed for the toolchain",
    checks=f"{_CARGO} (?:fmt|clippy|check)|rustfmt",
    builds=f"{_CARGO} (?:build|(?:test|nextest) .*--no-run)",
    tests=f"{_CARGO} (?:test|nextest run|llvm-cov|tarpaulin|hack(?: \\S+)* test)",
    setup_actions={
        "dtolnay/rust-toolchain": SetupAction("rust", ["@", "toolchain"]),
        "actions-rs/toolchain": _TOOLCHAIN_ACTION,
        "actions-rust-lang/setup-rust-toolchain": _TOOLCHAIN_ACTION,
        "hecrj/setup-rust-action": SetupAction("rust", ["rust-version"]),
        "actions-rs/cargo": SetupAction(script=_cargo_action),
        "clechasseur/rs-cargo": SetupAction(script=_cargo_action),
    },
    with_tools=with_tools,
    availability=availability,
    narrow=narrow,
    test_files=r"tests?\.rs|tests/[^/]+\.rs",
    test_suffix="rs",
    # rustfmt closes the module of unit tests in column 1.
    inline_tests=r"^#\[cfg\(test\)\]\s*mod \w+ \{\n.*?^\}$",
    test_config_parts={
        "Cargo.toml": parts_matching(r"^ *(?:test|doctest|harness|autotests|default-members) *=.*")
    },
    output_parsers=[parse_cargo_test, parse_nextest],
    registry=REGISTRY,
    variables=["RUSTUP_TOOLCHAIN", "RUSTFLAGS"],
    certificate_variables=["CARGO_HTTP_CAINFO"],
    after_setup={"CARGO_NET_OFFLINE": "true"},
    prefixes={"CARGO_INSTALL_ROOT": ".local/share/cargo"},
    installations=[HomeFolder(".rustup", {"RUSTUP_HOME": ""})],
    caches=[
        HomeFolder(".cargo/registry", {"CARGO_HOME": "registry"}),
        HomeFolder(".cargo/git", {"CARGO_HOME": "git"}),
    ],
    credentials="""
        credentials.toml local/cargo/config.toml local/cargo/credentials
        local/cargo/credentials.toml
    """.split(),
    output_files=r"[^/]+\.profraw",
    likely_output_folders=["target"],
    manifests=["Cargo.toml"],
)
