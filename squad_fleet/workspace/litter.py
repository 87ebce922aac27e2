"""Tells what tools leave behind from what belongs in a commit, even where nobody ignored it."""

import os
import re
from collections.abc import Callable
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
_OUTPUT_BESIDE_MANIFEST = {"build", "coverage", "dist", "target"}
_MANIFESTS = """
    pyproject.toml setup.py package.json Cargo.toml pom.xml build.gradle build.gradle.kts
    CMakeLists.txt
""".split()
_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg")


def is_cache(path: str) -> bool:
    """Rewritten by any test run, even if somebody once committed it."""
    return bool(_CACHE.search(path))


def is_litter(root: Path, path: str, tracked: Callable[[str], bool]) -> bool:
    """For a new file. `tracked` tells whether the base has a folder, which makes it source."""
    if is_cache(path) or HANDOFFS.match(path):
        return True
    folders = [str(folder) for folder in PurePosixPath(path).parents[:-1]]
    if any(_is_output(root / folder) and not tracked(folder) for folder in folders):
        return True
    is_fixture = any(re.search("fixture|testdata|test.data", folder) for folder in folders)
    return bool(_OUTPUT_FILE.search(path)) and not is_fixture


def _is_output(folder: Path) -> bool:
    signs = [folder / marker for marker in _MARKERS]
    if folder.name in _OUTPUT_BESIDE_MANIFEST and not os.path.lexists(folder / "__init__.py"):
        signs += [folder.parent / manifest for manifest in _MANIFESTS]
    return folder.name in _OUTPUT_FOLDERS or any(map(os.path.lexists, signs))
