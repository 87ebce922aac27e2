import json
import tomllib

import pytest

from squad_fleet.verification.packages.declarations import Manifest, ManifestEdit, merged_text
from squad_fleet.verification.packages.requests import REGISTRIES
from tests.support.repos import make_repo


def edit_of(path, before, after):
    (registry,) = (each for each in REGISTRIES.values() if each.format_of(path))
    kind = registry.format_of(path)
    return ManifestEdit(registry, Manifest(kind, path, before), Manifest(kind, path, after))


def package(**dependencies):
    return json.dumps({"dependencies": dependencies})


@pytest.mark.parametrize(
    ("path", "text", "requirements"),
    [
        ("web/package.json", package(a=">=1.2 <2 || 3.x", b="workspace:*"), ["a@>=1.2 <2 || 3.x"]),
        ("pyproject.toml", "dependency-groups.t = ['a[b] >=1', {include-group='u'}]", ["a[b]>=1"]),
        (
            "pyproject.toml",
            "[tool.poetry.dependencies]\npython='^3.9'\na='^0.2.1'\nb={version='~1.4'}\nc='*'",
            ["a>=0.2.1,==0.2.*", "b>=1.4,==1.4.*", "c"],
        ),
        ("Pipfile", "[dev-packages]\na = '==1'", ["a==1"]),
        ("requirements/dev.txt", "-r a.txt\na==1 \\\n  --hash=sha256:0\nb  # why", ["a==1", "b"]),
        ("setup.cfg", "[options]\ninstall_requires =\n  a>=1\n  b", ["a>=1", "b"]),
        ("tox.ini", "[testenv]\ndeps =\n  a\n  old: b<1", ["a"]),
        ("setup.py", "NEEDS = ['a']\nsetup(name='n', install_requires=NEEDS)", ["a"]),
        ("Cargo.toml", "dependencies = {a = {version='1', features=['f']}}", ["a@1"]),
        ("go.mod", "require (\n\tx.org/a v1.0.0 // indirect\n)\n", ["x.org/a@v1.0.0"]),
    ],
)
def test_new_dependencies_are_read_as_data(path, text, requirements):
    edit = edit_of(path, "", text)
    assert [sorted(each) for each in edit.requirements] == [sorted(each) for each in requirements]
    assert edit.refused == []


NOT_VERSIONS = ["file:..", "../a", "..", "o/r", "npm:b@1", "https://a.test/a", "1.tgz", "a" * 99]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        *(("package.json", package(a=each)) for each in [*NOT_VERSIONS, {"version": "1"}]),
        ("package.json", package(**{"-a": "1"})),
        *(
            ("requirements.txt", each)
            for each in ["-i http://a.test", "./a", "a.whl", "a @ file:a"]
        ),
        ("pyproject.toml", "project.dependencies = ['a']\ntool.uv.sources.a = {path = 'a'}"),
        ("pyproject.toml", "tool.poetry.dependencies.a = {version = '1', source = 'own'}"),
        ("Cargo.toml", "dependencies.a = {version = '1', git = 'https://a.test'}"),
        ("go.mod", "require ../a v1.0.0"),
    ],
)
def test_what_is_not_from_the_registry_reaches_no_manager(path, text):
    edit = edit_of(path, "", text)
    assert edit.refused and edit.requirements == []
    assert Manifest(edit.after.format, path, edit.for_installing()).entries == {}


def test_only_the_dependencies_and_the_version_are_carried_over():
    before = 'build-system.requires = ["safe"]\n[project]\nversion = "1"\ndependencies = ["a", "b"]'
    after = before.replace("safe", "own").replace('"b"', '"c"').replace('"1"', '"2"')
    edit = edit_of("pyproject.toml", before, after)
    assert tomllib.loads(edit.for_locking()) == tomllib.loads(after.replace("own", "safe"))
    assert tomllib.loads(edit.for_installing())["project"]["dependencies"] == ["a", "b", "c"]


def test_edits_of_one_list_are_merged_unless_they_contradict(tmp_path, open_workspace):
    store = open_workspace(make_repo(tmp_path / "repo", {"a": ""})).store
    kind = REGISTRIES["pypi"].format_of("pyproject.toml")

    def listing(*names):
        lines = "".join(f'  "{name}",\n' for name in names)
        return Manifest(kind, "pyproject.toml", f"[project]  # ours\ndependencies = [\n{lines}]\n")

    base, theirs = listing("a"), listing("a", "c>=2")
    assert merged_text(store, base, listing("a", "b"), theirs) == listing("a", "b", "c>=2").text
    assert merged_text(store, base, listing("a", "c<2"), theirs) is None
