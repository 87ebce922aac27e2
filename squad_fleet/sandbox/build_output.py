"""Tells what tools leave behind from what belongs in a commit, even where nobody ignored it."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

HANDOFFS = re.compile(r"\.contextkit/squad(?:-done-[^/]*)?(?:/|$)", re.IGNORECASE)
_CACHE = re.compile(
    r"(?:^|/)(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.hypothesis|\.nyc_output|\.tox|\.nox"
    r"|[^/]+\.egg-info)/"
    r"|(?:^|/)(?:\.coverage(?:\.[^/]+\.\d+\.\w+)?|\.DS_Store|\.eslintcache|[^/]+\.py[co]"
    r"|[^/]+\.tsbuildinfo)$"
)
_OUTPUT_FILE = re.compile(
    r"(?:^|/)(?:coverage\.(?:xml|json|out|lcov)|cover\.out|lcov\.info|nohup\.out"
    r"|(?:npm|yarn|pnpm)-(?:debug|error)\.log|[^/]+\.(?:o|profraw|gcda|gcno|swp))$"
)
_OUTPUT_FOLDERS = {
    "node_modules",
    "htmlcov",
    ".eggs",
    ".gradle",
    ".next",
    ".turbo",
    ".parcel-cache",
}
# Also ordinary names for source folders, so they count only beside a project's manifest.
_DOUBTFUL_FOLDERS = {"build", "coverage", "dist", "target"}
_MANIFESTS = """
    pyproject.toml setup.py package.json Cargo.toml pom.xml build.gradle build.gradle.kts
    CMakeLists.txt
""".split()
_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg")


def is_cache(path: str) -> bool:
    """Rewritten by any test run, even if somebody once committed it."""
    return bool(_CACHE.search(path))


def is_build_output(root: Path, path: str, tracked: Callable[[str], bool]) -> bool:
    """For a new file. `tracked` tells whether a folder was already in the tree."""
    if is_cache(path) or HANDOFFS.match(path):
        return True
    folders = parent_folders(path)
    if any(_is_output(root / folder) and not tracked(folder) for folder in folders):
        return True
    is_fixture = any(re.search("fixture|testdata|test.data", folder) for folder in folders)
    return bool(_OUTPUT_FILE.search(path)) and not is_fixture


def likely_output_folder(root: Path, path: str, is_source: Callable[[str], bool]) -> str | None:
    """The folder around a new file that is probably build output, but may be source."""
    doubtful = (folder for folder in parent_folders(path) if _is_doubtful(root / folder))
    return next((folder for folder in doubtful if not is_source(folder)), None)


def parent_folders(path: str) -> list[str]:
    """Innermost first."""
    return [str(folder) for folder in PurePosixPath(path).parents[:-1]]


def _is_output(folder: Path) -> bool:
    return folder.name in _OUTPUT_FOLDERS or _holds_any(folder, _MARKERS)


def _is_doubtful(folder: Path) -> bool:
    named = folder.name in _DOUBTFUL_FOLDERS and not _holds_any(folder, ["__init__.py"])
    return named and _holds_any(folder.parent, _MANIFESTS)


def _holds_any(folder: Path, names: Iterable[str]) -> bool:
    return any(os.path.lexists(folder / name) for name in names)
