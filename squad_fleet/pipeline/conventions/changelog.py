"""Finds where and in which form a project records the changes that its users can notice."""

import re
from dataclasses import dataclass
from posixpath import basename, normpath

from squad_fleet.core.files import Files
from squad_fleet.core.templates import prompt
from squad_fleet.core.text import in_parts
from squad_fleet.pipeline.conventions.changelog_fragments import FragmentFolder, fragment_folder
from squad_fleet.pipeline.conventions.changelog_generators import is_generated
from squad_fleet.pipeline.conventions.reading import (
    NOT_SHOWN,
    heading_lines,
    plain_paths,
    read_guide,
)

_ROOM_FOR_EXAMPLE = 700
_MAX_CANDIDATES = 10
_MAX_LINES = 50_000
_NAMES = ["changelog", "changes", "history", "news", "releasenotes"]
_CHANGELOG = re.compile(
    r"(?i)(?:(?P<docs>docs?/(?:en/|source/)?|\.github/)"
    r"|(?P<package>(?:packages|crates|libs|apps|plugins|modules|gems)/(?:@[^/]+/)?[^/]+/))?"
    r"(?P<name>change[_-]?log|changes|history|news|release[_-]?notes)"
    r"(?:\.(?:md|markdown|rst|txt|adoc))?"
)
_VERSION = re.compile(r"(?<![\d.])\d{1,9}(?:[.-]\d{1,9}){1,2}")
_UNRELEASED = re.compile(
    r"(?i)\b(?:unreleased|not (?:yet )?released|in development|tb[ad])\b"
    r"|^[\W\dv]*(?:next|upcoming|main|master|head|dev|development|pending)"
    r"(?: release| version| changes)?\W*$"
    r"|\d[.-]?(?:dev\d*|snapshot)\b|-(?:xx|\?\?)"
)
_BARE_HEADING = re.compile(
    r"(?i)(?:[=*]+ )?(?:(?:version|release|(?:noteworthy )?changes in \w+) )?"
    r"(?:v?\d+[.-]\d|\?\.\?|unreleased\b)"
)
_NOT_KEPT = re.compile(
    r"(?i)\A#!|\b(?:no longer|not being) (?:updated|maintained|kept|used)|\b(?:has|have) moved\b"
    r"|\b(?:file|changelog) is (?:deprecated|frozen|archived)|\A\W*(?:upgrade|migration) guide"
)


@dataclass(frozen=True)
class _NewestSection:
    line: int
    is_unreleased: bool
    text: str
    """From its heading to the end of the file."""
    preface: str
    """What stands above the first release."""


@dataclass(frozen=True)
class Changelog:
    """A project's changelog: kept by hand, built from fragments, or generated from commits."""

    files: tuple[str, ...]
    """The project's own first, then those of its packages."""
    is_generated: bool = False
    """Whether a tool writes it from commits, so that a change adds nothing at all."""
    fragments: FragmentFolder | None = None
    newest: _NewestSection | None = None
    example: str = ""
    example_path: str = ""
    fragment_guide: str = ""
    """The README among the fragments."""

    def instruction(self, issue: int | None) -> str:
        """Tell a role where a change's entry goes and what it looks like, or to write none."""
        folder = self.fragments
        suffix = folder.suffix_like(self.example_path) if folder else ""
        return prompt("pipeline", "changelog", log=self, folder=folder, suffix=suffix, issue=issue)

    def holds(self, path: str) -> bool:
        """Tell whether a role may write an entry at this path."""
        path = normpath(path)
        if self.fragments:
            return self.fragments.holds(path)
        return path in self.files and not self.is_generated

    def is_written_by_tool(self, path: str) -> bool:
        """Tell whether this path is a changelog in which an edit would be lost or repeated."""
        return normpath(path) in self.files and (self.is_generated or self.fragments is not None)


def changelog_of(files: Files) -> Changelog | None:
    """Find the project's changelog. A file that only points to other release notes is none."""
    paths = plain_paths(files)
    found = sorted(filter(None, map(_CHANGELOG.fullmatch, paths)), key=_preference)
    of_packages = [it[0] for it in found if it["package"]]
    sections = ((it[0], _newest(read_guide(files, it[0]))) for it in found[:_MAX_CANDIDATES])
    path, newest = next((it for it in sections if it[1]), ("", None))
    if folder := fragment_folder(files, paths):
        built = filter(None, [folder.output if folder.output in paths else path, *of_packages])
        return _with_fragments(files, paths, folder, tuple(dict.fromkeys(built)))
    if not newest:
        return None
    logs = tuple(dict.fromkeys([path, *of_packages]))
    if is_generated(files, paths, newest.preface, newest.text[:5000]):
        return Changelog(logs, is_generated=True)
    return Changelog(logs, newest=newest, example=_beginning(newest.text), example_path=path)


def _preference(found: re.Match[str]) -> tuple[bool, bool, int]:
    name = re.sub("[_-]", "", found["name"].casefold())
    return bool(found["package"]), bool(found["docs"]), _NAMES.index(name)


def _with_fragments(
    files: Files, paths: list[str], folder: FragmentFolder, built: tuple[str, ...]
) -> Changelog:
    inside = [path for path in paths if path.startswith(f"{folder.path}/")]
    texts = {it: read_guide(files, it) for it in [*filter(folder.holds, inside)][-_MAX_CANDIDATES:]}
    usable = [path for path, text in texts.items() if text and not text.startswith(NOT_SHOWN)]
    usable.sort(key=lambda path: len(texts[path]))
    example = usable[(len(usable) - 1) // 2] if usable else ""
    return Changelog(
        built,
        fragments=folder,
        example=_beginning(texts[example]) if example else "",
        example_path=example,
        fragment_guide=next((it for it in inside if basename(it).lower()[:6] == "readme"), ""),
    )


def _newest(text: str) -> _NewestSection | None:
    lines = [line[:1000] for line in text.split("\n", _MAX_LINES)]
    releases = [
        index
        for index in heading_lines(lines)
        if _VERSION.search(lines[index]) or _UNRELEASED.search(lines[index])
    ] or [index for index, line in enumerate(lines) if _BARE_HEADING.match(line)]
    if not releases:
        return None
    if _NOT_KEPT.search(preface := "\n".join(lines[: releases[0]])):
        return None
    start = releases[-1 if _is_oldest_first([lines[index] for index in releases]) else 0]
    below = next((it for it in lines[start + 1 : start + 5] if re.search(r"\w", it)), "")
    says_so_below = re.match(r"(?i)[*_(]*(?:unreleased|not (?:yet )?released)", below)
    is_unreleased = bool(_UNRELEASED.search(lines[start]) or says_so_below)
    return _NewestSection(start + 1, is_unreleased, "\n".join(lines[start:]), preface)


def _is_oldest_first(headings: list[str]) -> bool:
    found = filter(None, map(_VERSION.search, headings))
    versions = [[int(number) for number in re.split("[.-]", it[0])] for it in found]
    is_rising = len(versions) > 1 and versions == sorted(versions) and versions[0] != versions[-1]
    return is_rising and not _UNRELEASED.search(headings[0])


def _beginning(text: str) -> str:
    return in_parts(text[: 2 * _ROOM_FOR_EXAMPLE], _ROOM_FOR_EXAMPLE)[0].strip("\n")
