"""Rust: crates and workspaces, tested by `cargo test`."""

import re
from collections.abc import Iterator

from squad_fleet.languages.language import (
    PACKAGE_VERSION,
    HomeFolder,
    Language,
    LanguageCommands,
    PackageRegistry,
)
from squad_fleet.languages.project import Project, parts_matching
from squad_fleet.languages.reports import CaseOutcome, CaseResult

_TARGET = re.compile(
    r"^ +(?:Running (?:unittests \S+|(\S+)) \((?:\S*/)?(\w+)-[0-9a-f]+\)|Doc-tests (\S+))$",
    re.MULTILINE,
)
_RESULT = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b", re.MULTILINE)
_DETAIL = re.compile(r"^---- (.+) stdout ----\n((?:(?!---- |failures:).*\n)*)", re.MULTILINE)
_DOCTEST = re.compile(r"(\S+) - (.*?) ?\(line \d+\).*")
_NOT_COMPILED = re.compile(r"^error: could not compile `", re.MULTILINE)
_OUTCOMES: dict[str, CaseOutcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def detect(project: Project) -> list[LanguageCommands]:
    """Find the commands for a crate or a workspace."""
    test = "cargo test --workspace --no-fail-fast"
    return (
        [LanguageCommands("Cargo.toml", test, "cargo fetch")] if project.has("Cargo.toml") else []
    )


def parse_cargo_test(output: str) -> list[CaseResult] | None:
    """Read what `cargo test` prints."""
    targets = list(_TARGET.finditer(output))
    if not targets:
        errors = output[max(output.find("error"), 0) :]
        return [CaseResult("", (), "unloaded", errors)] if _NOT_COMPILED.search(output) else None
    ends = [target.start() for target in targets[1:]] + [len(output)]
    return [
        case
        for target, end in zip(targets, ends, strict=True)
        for case in _target_cases(target, output[target.end() : end])
    ]


def _target_cases(target: re.Match[str], output: str) -> Iterator[CaseResult]:
    details = dict(_DETAIL.findall(output))
    for title, verdict in _RESULT.findall(output):
        if doctest := _DOCTEST.fullmatch(title):
            # Without its line number, which moves whenever the code above it changes.
            file, name = doctest[1], [doctest[2] or "documentation"]
        else:
            file, name = target[1] or "", title.split("::")
        crate = [] if file else [target[2] or target[3]]
        yield CaseResult(file, (*crate, *name), _OUTCOMES[verdict], details.get(title, ""))


LANGUAGE = Language(
    suffixes={"rust": [".rs"]},
    documented_suffixes=[".rs"],
    project_files=r"Cargo\.toml",
    detect=detect,
    programs="cargo",
    installs="cargo (?:fetch|install)",
    tests="cargo test",
    test_files=r"tests?\.rs",
    test_suffix="rs",
    # rustfmt closes the module of unit tests in column 1.
    inline_tests=r"^#\[cfg\(test\)\]\s*mod \w+ \{\n.*?^\}$",
    test_config_parts={
        "Cargo.toml": parts_matching(r"^ *(?:test|doctest|harness|autotests|default-members) *=.*")
    },
    output_parsers=[parse_cargo_test],
    registry=PackageRegistry(
        name="cargo",
        requirement=rf"([A-Za-z][A-Za-z0-9_-]{{0,63}})(?:@{PACKAGE_VERSION})?",
        example="serde@1.0",
        manifests=r"Cargo\.toml$",
        lock_files=["Cargo.lock"],
        install="cargo add -- {} && cargo fetch",
    ),
    variables=["RUSTUP_TOOLCHAIN", "RUSTFLAGS"],
    certificate_variables=["CARGO_HTTP_CAINFO"],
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
