"""Matches paths against globs with `**` and braces, in a time that no glob can blow up."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

MAX_GLOBS = 200
MAX_GLOB_LENGTH = 500

_BRACES = re.compile(r"\{([^{}]*)\}")
_CHARACTER = re.compile(r"(\[[^\[\]]+\])|\\?(.)", re.DOTALL)
_ANY_FOLDERS = "(?:[^/]+/)*"


class PathGlobs:
    """A list of globs, from the top of a tree. One that starts with `!` takes paths out.

    `*` stays within a folder, and a folder's plain name stands for all that it holds. Globs past
    the limits, braces expanded, match nothing.
    """

    def __init__(self, globs: Iterable[str]) -> None:
        expanded = _expanded([glob for glob in globs if len(glob) <= MAX_GLOB_LENGTH])
        self._unwanted = [_parts(glob[1:]) for glob in expanded if glob.startswith("!")]
        self._wanted = [_parts(glob) for glob in expanded if not glob.startswith("!")]
        if self._unwanted and not self._wanted:
            self._wanted = [["**"]]

    @property
    def matches_everything(self) -> bool:
        """Whether every file matches."""
        return not self._unwanted and any(it in (["**"], ["**", "*"]) for it in self._wanted)

    def matches(self, path: str) -> bool:
        """Tell whether a file matches."""
        return bool(self._files.fullmatch(f"{path}/"))

    def names_folder(self, folder: str) -> bool:
        """Tell whether a glob is about this folder, as `src/**/*.py` is about `src`."""
        return bool(self._folders.fullmatch(f"{folder}/"))

    @cached_property
    def _files(self) -> re.Pattern[str]:
        return self._compile(self._wanted)

    @cached_property
    def _folders(self) -> re.Pattern[str]:
        above = (parts if parts[-1] == "**" else parts[:-1] for parts in self._wanted)
        return self._compile([parts for parts in above if set(parts) - {"*", "**"}])

    def _compile(self, wanted: Sequence[list[str]]) -> re.Pattern[str]:
        yes, no = ("|".join(map(_path_pattern, it)) or "(?!)" for it in (wanted, self._unwanted))
        return re.compile(rf"(?!(?:{no})\Z)(?:{yes})")


def _expanded(globs: list[str]) -> list[str]:
    done: dict[str, None] = {}
    pending = globs[::-1]
    for _ in range(10 * MAX_GLOBS):
        if not pending or len(done) == MAX_GLOBS:
            break
        if braces := _BRACES.search(glob := pending.pop()):
            before, after = glob[: braces.start()], glob[braces.end() :]
            pending += [before + choice.strip() + after for choice in braces[1].split(",")[::-1]]
        elif glob:
            done[glob] = None
    return list(done)


def _parts(glob: str) -> list[str]:
    if "/" not in glob:  # as typed on Windows
        glob = re.sub(r"\\(?![][()])", "/", glob)
    parts = [part for part in glob.split("/") if part not in {"", "."}]
    if parts and re.fullmatch(r"\*\*[^*]+", parts[-1]):  # `**.py`, as workflows write it
        parts[-1:] = ["**", parts[-1][1:]]
    may_be_folder = not parts or "*" not in parts[-1] or glob.endswith("/")
    return [*parts, "**"] if may_be_folder else parts


def _path_pattern(parts: list[str]) -> str:
    runs = [""]
    for part in parts:
        if part == "**":
            runs.append("")
        else:
            pieces = [_CHARACTER.sub(_character_pattern, it) for it in re.split(r"\*+", part)]
            runs[-1] += _with_gaps(pieces, "[^/]*") + "/"
    return _with_gaps(runs, _ANY_FOLDERS)


def _character_pattern(found: re.Match[str]) -> str:
    if choices := found[1]:  # or a name with brackets, such as the route `[id]`
        return f"(?:{re.escape(choices)}|(?!/){fnmatch.translate(choices)[:-2]})"
    return "[^/]" if found[0] == "?" else re.escape(found[2])


def _with_gaps(pieces: list[str], gap: str) -> str:
    """Join patterns by a wildcard. An inner one keeps its first match, so nothing is retried."""
    if len(pieces) == 1:
        return pieces[0]
    first, *inner, last = pieces
    return first + "".join(f"(?>{gap}?{piece})" for piece in inner) + gap + last
