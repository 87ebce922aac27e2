"""Finds the folder in which a project keeps a file for each unreleased change, and its rules."""

import configparser
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from posixpath import join, normpath, splitext
from typing import Any

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files
from squad_fleet.core.log import suppressed
from squad_fleet.core.parsers import parse_yaml
from squad_fleet.languages.project import read_manifest_file, searchable_text, table

_MAX_KINDS = 30
_MAX_PACKAGES = 15
_PACKAGE_MANIFEST = re.compile(
    r"(?:(?!node_modules/|_*fixtures?_*/|examples?/|_*tests?_*/)[^/]+/){0,3}package\.json"
)
_PROSE = r"\.(?:md|rst|txt)"
_NO_FRAGMENT = re.compile(
    r"(?i)[._].*|(?:readme|agents|claude|index|header|config|cmakelists)\.\w+|readme"
    r"|(?:requirements|constraints)[\w-]*\.txt|(?:\w+[._])?(?:template|tpl)\.\w+"
)
_PLAIN_FOLDER = re.compile(
    r"(?i)((?:docs?/)?(?:(?:changelog|changes|news)\.d|newsfragments|changelogs?/unreleased))/"
)
_TOWNCRIER_KINDS = ["feature", "bugfix", "doc", "removal", "misc"]
_SCRIV_KINDS = ["Removed", "Added", "Changed", "Deprecated", "Fixed", "Security"]
_RENO_KINDS = ["features", "issues", "upgrade", "deprecations", "security", "fixes", "other"]


@dataclass(frozen=True)
class FragmentFolder:
    """Where fragments go, and what they are called."""

    tool: str
    path: str
    names: str
    """The pattern for a fragment's path below the folder."""
    suffix: str = ""
    """What a new fragment ends in, if none is there to show it."""
    kinds: list[str] = field(default_factory=list)
    """The types, categories or sections among which a fragment chooses."""
    keys: list[str] = field(default_factory=list)
    """What else it must state."""
    packages: list[str] = field(default_factory=list)
    """The packages among which it chooses, if they are few."""
    output: str = ""
    """The changelog that the tool writes, if its settings name one."""

    def suffix_like(self, example: str) -> str:
        """Tell what a new fragment ends in. Where the example ends in its kind, nothing follows."""
        suffix = splitext(example)[1] if example else self.suffix
        return suffix if re.fullmatch(rf"{_PROSE}|\.yaml", suffix) else ""

    def holds(self, path: str) -> bool:
        """Tell whether a path is, or would be, a fragment."""
        below = path.removeprefix(f"{self.path}/")
        is_named = below != path and re.fullmatch(self.names, below)
        return bool(is_named) and not _NO_FRAGMENT.fullmatch(path.rpartition("/")[2])


def fragment_folder(files: Files, paths: list[str]) -> FragmentFolder | None:
    """Ask each tool in turn. One whose settings are broken is passed over."""
    for find in (_towncrier, _changesets, _scriv, _reno, _changie, _plain):
        with suppressed(BadInput, configparser.Error, because="the changelog only guides a role"):
            if (folder := find(files, paths)) and folder.path.partition("/")[0] not in {"", ".."}:
                return folder
    return None


def _towncrier(files: Files, paths: list[str]) -> FragmentFolder | None:
    found = (_tool_table(files, name, "towncrier") for name in ("towncrier.toml", "pyproject.toml"))
    if (settings := next((it for it in found if it is not None), None)) is None:
        return None
    package = [_text(settings, "package_dir"), *_text(settings, "package").split(".")]
    declared = [
        _text(it, "directory") or _text(it, "name").lower() for it in _tables(settings, "type")
    ]
    kinds = _listed([*declared, *table(settings.get("fragment"))]) or _TOWNCRIER_KINDS
    output = _text(settings, "filename") or "NEWS.rst"
    return FragmentFolder(
        "towncrier",
        normpath(_text(settings, "directory") or join(*package, "newsfragments")),
        rf".+\.(?:{'|'.join(map(re.escape, kinds))})(?:\.\d+)?(?:{_PROSE})?",
        ".md" if splitext(output)[1] == ".md" else ".rst",
        kinds,
        output=normpath(output),
    )


def _changesets(files: Files, paths: list[str]) -> FragmentFolder | None:
    if not searchable_text(files, ".changeset/config.json"):
        return None
    manifests = list(filter(_PACKAGE_MANIFEST.fullmatch, paths))
    packages: list[str] = []
    with suppressed(BadInput, because="a role can look the names up"):
        read = (
            read_manifest_file(files, it) for it in manifests if len(manifests) <= _MAX_PACKAGES
        )
        packages = _listed(_text(it, "name") for it in read if not it.get("private"))
    return FragmentFolder("changesets", ".changeset", r"[^/]+\.md", ".md", packages=packages)


def _scriv(files: Files, paths: list[str]) -> FragmentFolder | None:
    settings = _tool_table(files, "pyproject.toml", "scriv")
    for name in ("setup.cfg", "tox.ini", "changelog.d/scriv.ini"):
        if "scriv]" in (text := searchable_text(files, name)):
            ini = configparser.ConfigParser(interpolation=None, strict=False)
            ini.read_string(text)
            for section in filter(ini.has_section, ("scriv", "tool.scriv")):
                settings = (settings or {}) | dict(ini[section])
    if settings is None:
        return None
    suffix = ".md" if "md" in _text(settings, "format").lower() else ".rst"
    kinds = settings.get("categories", _SCRIV_KINDS)
    return FragmentFolder(
        "scriv",
        normpath(_text(settings, "fragment_directory") or "changelog.d"),
        r"[^/]+\.(?:md|rst)",
        suffix,
        _listed(kinds if isinstance(kinds, list) else re.split(r"[,\n]", str(kinds))),
        output=_text(settings, "changelog") or _text(settings, "output_file"),
    )


def _reno(files: Files, paths: list[str]) -> FragmentFolder | None:
    settings = _yaml_table(files, "releasenotes/config.yaml", "reno.yaml")
    folder = normpath(join("releasenotes", _text(settings or {}, "notesdir") or "notes"))
    has_notes = any(it.startswith(f"{folder}/") and it.endswith(".yaml") for it in paths)
    if settings is None and not has_notes:
        return None
    sections = (settings or {}).get("sections")
    pairs = sections if isinstance(sections, list) else []
    kinds = _listed(pair[0] for pair in pairs if isinstance(pair, list) and pair)
    return FragmentFolder("reno", folder, r".+\.yaml", ".yaml", kinds or _RENO_KINDS)


def _changie(files: Files, paths: list[str]) -> FragmentFolder | None:
    if (settings := _yaml_table(files, ".changie.yaml", ".changie.yml")) is None:
        return None
    top, below = _text(settings, "changesDir"), _text(settings, "unreleasedDir")
    custom = (it for it in _tables(settings, "custom") if not it.get("optional"))
    keys = [key for key in ("project", "component") if settings.get(f"{key}s")]
    return FragmentFolder(
        "changie",
        normpath(join(top or ".changes", below or "unreleased")),
        r"[^/]+\.yaml",
        ".yaml",
        _listed(_text(it, "key") or _text(it, "label") for it in _tables(settings, "kinds")),
        keys=_listed([*keys, *(f"custom.{_text(it, 'key')}" for it in custom)]),
        output=_text(settings, "changelogPath"),
    )


def _plain(files: Files, paths: list[str]) -> FragmentFolder | None:
    folder = next(filter(None, map(_PLAIN_FOLDER.match, paths)), None)
    kinds = "|".join([*_TOWNCRIER_KINDS, *map(str.lower, _SCRIV_KINDS)])
    names = rf".+(?:{_PROSE}|\.(?:{kinds}))|(?:issue|pull|pr)-\d+"
    return FragmentFolder("", folder[1], names, ".md") if folder else None


def _tool_table(files: Files, path: str, tool: str) -> dict[str, Any] | None:
    if tool not in searchable_text(files, path):
        return None
    tools = table(read_manifest_file(files, path).get("tool"))
    return table(tools[tool]) if tool in tools else None


def _yaml_table(files: Files, *paths: str) -> dict[str, Any] | None:
    for path in paths:
        if text := searchable_text(files, path):
            return table(parse_yaml(text, path))
    return None


def _tables(settings: dict[str, Any], key: str) -> list[dict[str, Any]]:
    value = settings.get(key)
    return list(map(table, value)) if isinstance(value, list) else []


def _text(settings: dict[str, Any], key: str) -> str:
    value = settings.get(key)
    return value.strip() if isinstance(value, str) and len(value) < 200 else ""


def _listed(values: Iterable[object]) -> list[str]:
    return [name for value in values if (name := str(value).strip()[:100])][:_MAX_KINDS]
