import json

import pytest

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Folder
from squad_fleet.languages.project import Project
from squad_fleet.verification.project.sources import CommandSources
from squad_fleet.verification.project.suite import in_turn
from squad_fleet.verification.settings import CheckSettings
from tests.support.repos import write

NODE = {"package.json": json.dumps({"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}})}


@pytest.fixture
def found(tmp_path):
    def find(files, programs=(), **settings):
        write(tmp_path / "project", files)
        for name in programs:
            write(tmp_path / "bin", {name: ""})
            (tmp_path / "bin" / name).chmod(0o755)
        root = tmp_path / "project"
        project = Project(Folder(root), root, {"PATH": f"{tmp_path}/bin"})
        suites = [ways[0] for ways in CommandSources(CheckSettings(**settings), project).projects]
        return in_turn(suites, "test") or None, in_turn(suites, "setup") or None

    return find


@pytest.mark.parametrize(
    ("files", "programs", "test", "setup"),
    [
        ({"README.md": ""}, [], None, None),
        (
            NODE | {"go.mod": "", "node_modules/a": ""},
            ["node"],
            "npm test && go test ./...",
            "go test -exec=true ./... || true",
        ),
    ],
)
def test_the_commands_follow_from_the_projects_files(found, files, programs, test, setup):
    assert found(files, programs) == (test, setup)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"test": "make ci"}, ("make ci", "cargo fetch")),
        ({"test": "make ci", "setup": ""}, ("make ci", None)),
        ({"test": " ", "setup": "make deps"}, (None, "make deps")),
    ],
)
def test_the_config_wins_over_detection(found, settings, expected):
    assert found({"Cargo.toml": "[dependencies]\nlog = '0.4'"}, **settings) == expected


def test_a_broken_manifest_is_named_rather_than_read_as_no_tests(found):
    with pytest.raises(BadInput, match=r"package\.json is not valid JSON"):
        found({"package.json": "{"})
