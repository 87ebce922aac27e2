"""Tells whether a tool writes the changelog from commits or pull requests."""

import re

from squad_fleet.core.files import Files
from squad_fleet.languages.project import searchable_text

_MAX_SEARCHED_FILES = 60
_OWN_SETTINGS = re.compile(
    r"(?:\.github/|\.config/)?\.?(?:release-please-(?:config|manifest)\.json|release-please\.yml"
    r"|(?:cliff|release-plz|cog)\.toml|versionrc(?:\.\w+)?|chglog/.+|github_changelog_generator"
    r"|auto-changelog|gitchangelog\.rc)"
)
_SHARED_SETTINGS = re.compile(
    r"package\.json|lerna\.json|pyproject\.toml|Cargo\.toml|\.cz\.\w+|\.releaserc(?:\.\w+)?"
    r"|release\.config\.\w+|\.release-it\.\w+|\.github/workflows/[^/]+\.ya?ml"
)
# Not semantic-release alone, nor a preset for commitlint: neither writes a file.
_NAMES_A_GENERATOR = re.compile(
    r"\b(?:changelogen|standard-version|commit-and-tag-version|auto-changelog|release-please"
    r"|release-plz|git-cliff|semantic-release/changelog|python-semantic-release"
    r"|tool\.semantic_release|tiangolo/latest-changes)\b"
    r"|\bconventional-changelog(?:-cli|-action)?(?![\w/-])(?<!cz-conventional-changelog)"
    r'|"conventionalCommits": *true|update_changelog_on_bump\W+true'
)
_SAYS_GENERATED = re.compile(
    r"(?i)\b(?:auto(?:matically)?[- ]?generated|generated (?:automatically|by|with|from)"
    r"|do(?: not|n't) (?:manually )?(?:edit|modify)|standard-version|for commit guidelines)"
)
_ENTRY = re.compile(r"(?m)^ {0,3}[-*] .+")
_GENERATED_ENTRY = re.compile(r"/commits?/[0-9a-f]{7,40}\)\)|\. PR \[#\d+\]\(\S+\) by \[@")
"""As conventional-changelog and latest-changes end theirs."""


def is_generated(files: Files, paths: list[str], preface: str, newest: str) -> bool:
    """Judge by the tools' settings, by what stands above the releases, and by the newest ones."""
    entries = _ENTRY.findall(newest)
    made = sum(bool(_GENERATED_ENTRY.search(entry)) for entry in entries)
    if _SAYS_GENERATED.search(preface) or made > len(entries) * 0.8:
        return True
    if any(map(_OWN_SETTINGS.fullmatch, paths)):
        return True
    shared = sorted(filter(_SHARED_SETTINGS.fullmatch, paths), key=lambda path: "/" in path)
    texts = (searchable_text(files, path) for path in shared[:_MAX_SEARCHED_FILES])
    return any(_NAMES_A_GENERATOR.search(re.sub(r"(?m)^[ \t]*#.*", "", text)) for text in texts)
