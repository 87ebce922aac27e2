import json

import pytest

from squad_fleet.core.files import Folder
from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.project import Project
from squad_fleet.verification.change import ChangeUnderTest, related_tests
from squad_fleet.verification.narrowing import narrowed
from squad_fleet.verification.project.suite import Suite, in_turn
from tests.support.repos import write


@pytest.fixture
def files(tmp_path_factory):
    def folder(contents):
        root = tmp_path_factory.mktemp("files")
        write(root, contents)
        return Folder(root)

    return folder


def scripts(**named):
    return json.dumps({"scripts": {"test": "npm run unit", "unit": "jest"} | named})


@pytest.mark.parametrize(
    ("path", "before", "after", "steers"),
    [
        ("package.json", scripts(), scripts(test="exit 0"), True),
        ("package.json", scripts(), scripts(unit="jest -t easy"), True),
        ("package.json", scripts(), scripts(pretest="rm a.test.js"), True),
        ("package.json", scripts(), scripts(docs="typedoc"), False),
        ("pyproject.toml", "", "[tool.pytest.ini_options]\naddopts = '-k easy'", True),
        ("pyproject.toml", "", "[project]\ndependencies = ['six']", False),
        ("setup.cfg", "[tool:pytest]\n", "[tool:pytest]\naddopts = -k easy\n", True),
        ("setup.cfg", "[tool:pytest]\n", "[tool:pytest]\n[flake8]\nselect = E\n", False),
        ("tests/conftest.py", "", "collect_ignore = ['test_hard.py']", True),
        ("tests/conftest.py", "", "@pytest.fixture\ndef user():\n    return 1", False),
        ("Cargo.toml", "[lib]", "[lib]\ntest = false", True),
        ("vitest.config.ts", "", "export default {}", True),
        ("script/check", "pytest", "true", True),
        ("Makefile", "", "docs:", False),
        ("src/check", "", "changed", False),
    ],
)
def test_only_edits_that_steer_the_tests_are_pointed_out(files, path, before, after, steers):
    change = ChangeUnderTest(
        [path], files({path: before}), files({path: after}), "./script/check src/check"
    )
    assert change.test_config == ([path] if steers else [])


def test_rust_unit_tests_are_moved_onto_the_old_code(files):
    source = (
        "fn {}() {{}}\n#[cfg(test)]\nmod tests {{\n    fn {}() {{\n    }}\n}}\nfn last() {{}}\n"
    )
    before = files({"src/lib.rs": source.format("old_code", "old_test")})
    after = files({"src/lib.rs": source.format("new_code", "new_test")})
    moved = ChangeUnderTest(["src/lib.rs"], before, after, "").inline_tests_moved(before, after)
    words = ["old_code", "new_test", "last", "new_code", "old_test"]
    assert [word for word in words if word.encode() in moved["src/lib.rs"]] == words[:3]


def test_assertions_that_move_to_another_file_are_not_lost(files):
    before = files({"test_a.py": "assert one\nassert two\n"})
    after = files({"test_a.py": "assert one\n", "test_b.py": "assert two\n"})
    assert (
        ChangeUnderTest(["test_a.py", "test_b.py"], before, after, "").with_fewer_assertions() == []
    )
    assert ChangeUnderTest(["test_a.py"], before, after, "").with_fewer_assertions() == [
        "test_a.py"
    ]


PROJECT = dict.fromkeys(["tests/test_a.py", "tests/conftest.py", "a/a_test.go", "a.test.js"], "")


@pytest.mark.parametrize(
    ("command", "tests", "expected"),
    [
        ("uv run pytest -q tests", ["tests/test_a.py"], "uv run pytest -q tests/test_a.py"),
        ("pytest", ["tests/test_deleted.py"], None),
        ("pytest", ["tests/test_a.py", "tests/conftest.py"], "pytest"),
        ("pytest unit", ["tests/test_a.py"], "pytest unit"),
        ("pytest --ignore tests", ["tests/test_a.py"], "pytest --ignore tests"),
        ("pytest && ruff check", ["tests/test_a.py"], "pytest && ruff check"),
        ("pytest", ["tests/test_$(id).py"], "pytest"),
        ("go test -race ./...", ["a/a_test.go"], "go test -race ./a"),
        ("make test", ["tests/test_a.py"], "make test"),
    ],
)
def test_a_command_is_narrowed_only_where_that_is_safe(files, command, tests, expected):
    project = files(PROJECT)
    suite = Suite("", (ProjectCommand("test", command),))
    suites = narrowed([suite], list(map(NamedTests, tests)), Project(project, project.root, {}))
    assert (in_turn(suites, "test") or None) == expected


def test_a_source_file_brings_the_tests_that_are_named_after_it(files):
    project = files(dict.fromkeys(["tests/test_cart.py", "tests/test_user.py", "cart.py"], ""))
    assert related_tests(["cart.py"], project) == ["tests/test_cart.py"]
