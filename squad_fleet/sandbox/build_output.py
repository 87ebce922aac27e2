"""What tools leave behind, told from what belongs in a commit even where nobody ignored it."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from squad_fleet.languages.catalog import either, gather
from squad_fleet.sandbox.disk import parent_folders

HANDOFFS = re.compile(r"\.contextkit/squad(?:-done-[^/]*)?(?:/|$)", re.IGNORECASE)
"""The pipeline's handoff files, which never belong in a commit."""
CACHE_TAG = "CACHEDIR.TAG"

_CACHE = re.compile(
    rf"(?:^|/){either(lambda language: language.build_output.cache_folders)}/"
    rf"|(?:^|/)(?:\.DS_Store|{either(lambda language: language.build_output.cache_files)})$"
)
_OUTPUT_FILE = re.compile(
    r"(?:^|/)(?:coverage\.(?:xml|json|out|lcov)|lcov\.info|nohup\.out|[^/]+\.swp"
    rf"|{either(lambda language: language.build_output.files)})$"
)
_OUTPUT_FOLDERS = gather(lambda language: language.build_output.folders)
_MARKERS = [CACHE_TAG, *gather(lambda language: language.build_output.markers)]
# Also ordinary names for source folders, so they count only beside a project's manifest.
_LIKELY_FOLDERS = ["build", "coverage", "dist"]
_LIKELY_FOLDERS += gather(lambda language: language.build_output.likely_folders)
_MANIFESTS = gather(lambda language: language.build_output.manifests)
_PACKAGE_MARKERS = gather(lambda language: language.package_markers)


def is_cache(path: str) -> bool:
    """Tell whether any test run rewrites this file, even if somebody once committed it."""
    return bool(_CACHE.search(path))


def is_build_output(root: Path, path: str, tracked: Callable[[str], bool]) -> bool:
    """Tell whether a new file is certainly a tool's output.

    `tracked` tells whether a folder was already in the tree.
    """
    if is_cache(path) or HANDOFFS.match(path):
        return True
    folders = parent_folders(path)
    if any(_is_output(root / folder) and not tracked(folder) for folder in folders):
        return True
    is_fixture = any(re.search("fixture|testdata|test.data", folder) for folder in folders)
    return bool(_OUTPUT_FILE.search(path)) and not is_fixture


def likely_output_folder(root: Path, path: str, is_source: Callable[[str], bool]) -> str | None:
    """Find the folder around a new file that is probably output, but may be source."""
    likely = (folder for folder in parent_folders(path) if _is_likely_output(root / folder))
    return next((folder for folder in likely if not is_source(folder)), None)


def _is_output(folder: Path) -> bool:
    return folder.name in _OUTPUT_FOLDERS or _holds_any(folder, _MARKERS)


def _is_likely_output(folder: Path) -> bool:
    named = folder.name in _LIKELY_FOLDERS and not _holds_any(folder, _PACKAGE_MARKERS)
    return named and _holds_any(folder.parent, _MANIFESTS)


def _holds_any(folder: Path, names: Iterable[str]) -> bool:
    return any(os.path.lexists(folder / name) for name in names)
