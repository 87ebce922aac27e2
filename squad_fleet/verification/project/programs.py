"""The calls and the names whose purpose is known: those of any project, and each language's."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from pathlib import PurePosixPath
from typing import Literal

from squad_fleet.languages.catalog import ALL
from squad_fleet.languages.commands import CommandKind
from squad_fleet.languages.language import Formatter
from squad_fleet.languages.shell import ShellCall

Purpose = CommandKind | Literal["publish", "root", "ignored"]

_MAX_LAUNCHERS = 10
_MAX_WRAPPER_WORDS = 12


def _call_pattern(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{'|'.join(patterns)})(?= |$)", re.DOTALL)


_LAUNCHER = _call_pattern(
    r"(?:time|exec|nice|nohup|setsid|stdbuf|env|xvfb-run|timeout|xargs|command(?! -[vV]))"
    r"(?: -[uI] \S+| -\S+| \w+=\S*| \d+[smh]?)*",
    ALL.launchers,
)
_AS_ROOT = _call_pattern("sudo|su|doas|pkexec")
_PUBLISHES = _call_pattern(
    r"git(?: -[Cc] \S+)* push|gh (?:release|pr|issue|api|workflow)|ssh|scp|aws|gcloud|az|gsutil"
    r"|(?:docker|podman)(?: compose| image| manifest)? (?:push|login)|docker .*--push|kubectl"
    r"|helm (?:push|install|upgrade)|(?:terraform|tofu) (?:apply|destroy)|fly(?:ctl)?|heroku"
    r"|netlify|vercel|firebase deploy"
    r"|curl(?!.*(?:localhost|127\.0\.0\.1))(?: \S+)*? (?:-X ?P(?:OST|UT)|-[TdF]|--upload-file)",
    ALL.publishes,
)
_KNOWN_CALLS: dict[Purpose, re.Pattern[str]] = {
    "root": _call_pattern(
        r"apt(?:-get)?|add-apt-repository|dpkg|dnf|yum|apk|pacman|snap|brew|systemctl|service"
        r"|sysctl|docker(?:-compose)?|podman"
    ),
    "ignored": _call_pattern(
        r"echo|printf|ls|tree|cat|pwd|env|printenv|which|type|command|date|uname|df|du|free|nproc"
        r"|head|tail|grep|wc|sort|cut|tr|tee|jq|file|true|false|:|exit|set|sleep|trap|wait|kill"
        r"|codecov|coveralls|cc-test-reporter|git (?:status|diff|log|fetch|submodule|checkout)"
        r"|(?:node|npm|yarn|pnpm|ruby|php) -v",
        ALL.ignored,
    ),
    "setup": _call_pattern(ALL.installs),
    "check": _call_pattern("shellcheck|actionlint|codespell|typos|yamllint", ALL.checks),
    "build": _call_pattern(ALL.builds),
}
_ONLY_ASKS = _call_pattern(r"\S+ (?:--version|version|--help|-V)$")
_VERSION_SUFFIX = re.compile(r"([\w-]+)@\S+")  # as in `npx tool@2`
_FIXES = re.compile(
    r"(?!.* --(?:check|diff|exit-non-zero-on-fix|dry-run|list-different|test))"
    r"(?:(?:black|isort|oxfmt|(?:ruff|dprint) f\w+t|(?:cargo|go) fmt)(?!.* -c\b)"
    r"|.* --(?:fix|write)(?: |$))"
)
_IGNORED_TOOL = _call_pattern(ALL.ignored)
_TEST_RUNNER = _call_pattern(ALL.tests)
# Their arguments are data, so `cp test.env .env` is no test.
_UTILITY = re.compile(
    r"cd|cp|mv|rm|ln|mkdir|touch|chmod|tar|unzip|sed|awk|find|diff|test|curl|wget|git|create\w+"
    r"|cc|gcc|clang|[gc]\+\+|clang\+\+|source|\."
)
_NAMES: dict[Purpose, str] = {
    "publish": r"^(?!.*\b(?:migrat\w+|prisma|db)\b)(?:release|.*\b(?:publish|deploy)\b)",
    "build": r"^(?:build|compile|gen|generate|prepare|make|create)\b(?!.*\bdocs?\b)",
    "check": r"\b(?:\w*lint\w*|format\w*|fmt|style|types?|typ(?:ings?|echeck)|dts|mypy|pep8"
    r"|flakes?8?)\b",
    "setup": r"^(?:install|deps|dependencies|setup|bootstrap|init)\b",
    "test": r"^(?:run ?)?(?:unit ?)?(?:tests?|specs?)\b|(?:(?<!la)tests?|\bspecs?|\bunit)$",
    "ignored": r"\b(?:docs?|bench\w*|upload|report|codecov|coveralls|storybook|size|audit)\b",
}
# A step's name is free prose, so only the plainest ones count.
_STEP_NAMES: dict[Purpose, str] = {
    "publish": r"(?!.*\b(?:migrat\w+|prisma|db|database|local\w*)\b)(?:deploy|publish)\b.*"
    r"|release(?: to .*)?",
    "check": r"(?:run )?(?:lint(?:ers?|ing)?|type ?check(?:s|ing)?|(?:style|format) checks?"
    r"|check (?:code )?(?:format(?:ting)?|style|types))",
    "test": r"(?:run )?(?:the |all )?(?:unit )?(?:tests?|test suite|specs)",
}


@lru_cache(maxsize=4096)
def with_launched(call: ShellCall) -> tuple[ShellCall, ...]:
    """List a call and those that it only launches, as `uv run` does."""
    found = [call]
    while len(found) < _MAX_LAUNCHERS and (launcher := _LAUNCHER.match(call.line)):
        ends = accumulate(len(word) + 1 for word in (call.program, *call.words[1:-1]))
        count = next((n for n, end in enumerate(ends, 1) if end > launcher.end()), 0)
        if not count or len(call.words) == 1:
            break
        found.append(call := call.after(count))
    if versioned := _VERSION_SUFFIX.fullmatch(call.words[0]):
        found.append(ShellCall((versioned[1], *call.written[1:])))
    return tuple(found)


def formatter_of(call: ShellCall, manifests: str = "") -> Formatter | None:
    """Find the formatter that a call starts. A linter is one only if `manifests` make it so."""
    started = with_launched(call)[-1]
    found = (each for each in ALL.formatters if started.begins_with(each.calls))
    usable = (each for each in found if re.search(each.with_plugin, manifests))
    return None if _ONLY_ASKS.match(started.line) else next(usable, None)


def as_writing(call: ShellCall, manifests: str = "") -> ShellCall | None:
    """Turn the call of a formatter into one that mends what it checks. Any other gives None."""
    if not (formatter := formatter_of(call, manifests)):
        return None
    started = with_launched(call)[-1]
    named = (started.split(formatter.calls) or [started])[0]
    start = len(call.written) - len(started.written) + 1
    end = start + len(named.written) - 1
    first, rest = (
        [word for word in words if not re.fullmatch(formatter.checking, word.strip("'\""))]
        for words in (call.written[start:end], call.written[end:])
    )
    return ShellCall((*call.written[:start], *first, *formatter.writing.split(), *rest))


def is_sudo(call: ShellCall) -> bool:
    """Tell whether a call asks to become root."""
    return bool(_AS_ROOT.match(call.line))


def is_test_runner(call: ShellCall) -> bool:
    """Tell whether a call is that of a test runner which some language knows."""
    return bool(_TEST_RUNNER.match(call.line))


def is_ignored_tool(call: ShellCall) -> bool:
    """Tell whether a call is one of a tool that only reports, or only rewrites files."""
    return bool(_IGNORED_TOOL.match(call.line) or _FIXES.match(call.line))


def known_purpose(call: ShellCall) -> Purpose | None:
    """Look a call up in the tables. A check that only rewrites files is ignored."""
    if _ONLY_ASKS.match(call.line):
        return "ignored"
    if _PUBLISHES.match(call.line):
        return "publish"
    found = next((each for each, known in _KNOWN_CALLS.items() if known.match(call.line)), None)
    return "ignored" if found == "check" and _FIXES.match(call.line) else found


def guessed_purpose(call: ShellCall) -> Purpose:
    """Judge an unknown program by its name, by its first operands, and by what it may wrap."""
    if any(" " in found[0] for each in wrapped(call) if (found := _PUBLISHES.match(each.line))):
        return "publish"
    if _UTILITY.fullmatch(call.words[0]):
        return "build"
    names = list(_names_in(call))
    if "publish" in map(named_purpose, names[:2]):
        return "publish"
    if "test" in map(named_purpose, names):
        return "test"
    return "check" if any(re.fullmatch(r"(?:run.)?lint", name) for name in names) else "build"


def wrapped(call: ShellCall) -> list[ShellCall]:
    """List the calls that an unknown program may start, as `retry 3 ...` does."""
    if call.program != "find" and _UTILITY.fullmatch(call.words[0]):
        return []
    return [call.after(count) for count in range(1, min(len(call.words), _MAX_WRAPPER_WORDS))]


@lru_cache(maxsize=4096)
def named_purpose(name: str) -> Purpose | None:
    """Tell what the name of a task or a script suggests."""
    words = _words(name)
    return next((purpose for purpose, found in _NAMES.items() if re.search(found, words)), None)


def step_purpose(name: str) -> Purpose | None:
    """Tell what the name of a workflow's step says outright."""
    words = _words(name)
    return next((each for each, found in _STEP_NAMES.items() if re.fullmatch(found, words)), None)


def is_plain_build(call: ShellCall) -> bool:
    """Tell whether the tables or the words of a call say that it builds."""
    call = with_launched(call)[-1]
    return known_purpose(call) == "build" or "build" in map(named_purpose, _names_in(call))


def is_unknown(call: ShellCall) -> bool:
    """Tell whether a call counts as a build only because nothing is known of it."""
    return not (is_plain_build(call) or known_purpose(call) or _UTILITY.fullmatch(call.words[0]))


def _words(name: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", name[:200].lower()))


def _names_in(call: ShellCall) -> Iterator[str]:
    """Yield what may name the work of an unknown program: itself, and its first operands."""
    yield PurePosixPath(call.words[0]).stem
    for word in call.words[1:3]:
        if word.startswith("-"):
            return
        yield PurePosixPath(word).stem
