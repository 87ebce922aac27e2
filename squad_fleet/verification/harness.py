"""Tells whether a changed file decides which tests run, or what counts as passing."""

import re
from pathlib import PurePosixPath

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files
from squad_fleet.languages.language import read_manifest_file, searchable_text, table
from squad_fleet.verification.detect import MAKEFILES

_RUNNER_CONFIG = re.compile(
    r"\.?pytest\.(?:ini|toml)|noxfile\.py|(?:site|user)customize\.py|(?:pytest|unittest)\.py"
    r"|(?:jest|vitest|ava)\.(?:config|setup|workspace)\.\w+|\.mocharc.*|mocha\.opts|\.taprc|\.npmrc"
)
# In these files only the matching parts steer a test run.
_STEERING_PARTS = {
    "conftest.py": r"(?:^def pytest_|^collect_ignore|^pytest_plugins|^@.*autouse).*(?:\n\s.*)*"
    r"|\b_?exit\(.*",
    "setup.cfg": r"^\[tool:pytest\].*(?:\n(?!\[).*)*",
    "tox.ini": r"^\[(?:pytest|testenv).*(?:\n(?!\[).*)*",
    "Cargo.toml": r"^ *(?:test|doctest|harness|autotests|default-members) *=.*",
}


def changes_test_config(path: str, before: Files, after: Files, command: str) -> bool:
    name = PurePosixPath(path).name
    if name in ("package.json", "pyproject.toml"):
        return _test_settings(before, path) != _test_settings(after, path)
    if name in _STEERING_PARTS:
        old, new = (
            re.findall(_STEERING_PARTS[name], searchable_text(files, path), re.MULTILINE)
            for files in (before, after)
        )
        return [part.strip() for part in old] != [part.strip() for part in new]
    if name in MAKEFILES or name.endswith(".mk"):
        return bool(re.search(r"\bmake\b", command))
    is_started = rf"(?:^|[;&|]|\b(?:sh|bash|python3?|node) ) *(?:\./)?{re.escape(path)}(?![^\s;&|])"
    return bool(_RUNNER_CONFIG.fullmatch(name) or re.search(is_started, command))


def _test_settings(files: Files, path: str) -> dict[str, object]:
    try:
        data = read_manifest_file(files, path)
    except BadInput:
        return {}
    scripts = table(data, "scripts")
    reached = {"pretest", "test", "posttest"}
    for _ in scripts:
        called = re.findall(r"[\w:-]+", " ".join(str(scripts.get(name)) for name in reached))
        reached |= set(called) & set(scripts)
    settings = {f"scripts.{name}": scripts.get(name) for name in reached}
    settings |= {key: data.get(key) for key in ("jest", "mocha", "ava", "tap")}
    settings["pytest"] = table(data, "tool", "pytest")
    return {key: value for key, value in settings.items() if value}
