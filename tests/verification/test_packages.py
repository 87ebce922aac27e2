import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Folder
from squad_fleet.verification.packages import (
    install_command,
    is_declared,
    read_package,
    stale_locks,
)
from tests.support.repos import write

REGISTRIES = ["pypi", "npm", "go", "cargo"]


@pytest.mark.parametrize(
    ("registry", "typed", "name", "guard"),
    [
        ("pypi", "httpx[http2]==0.28.1", "httpx", "--only-binary :all:"),
        ("npm", "@types/node@^20.1.0", "@types/node", "--ignore-scripts"),
        ("go", "golang.org/x/text@v0.21.0", "golang.org/x/text", "GOPROXY="),
        ("cargo", "serde@1.0", "serde", "cargo fetch"),
    ],
)
def test_a_name_with_a_version_is_installed_without_running_it(registry, typed, name, guard):
    package = read_package(f" {typed} ", [registry])
    assert package.name == name
    assert guard in install_command([package])
    assert f" {shlex.quote(typed)}" in install_command([package])


@pytest.mark.parametrize("registry", REGISTRIES)
@pytest.mark.parametrize(
    "typed",
    [
        *["", ".", "./local", "/abs", "owner/repo", "-e", "--pre", "a b", "a;b", "$(id)", "a\nb"],
        *["local.whl", "local.tgz", "a@1.tgz", "local.zip[x]", "a@file:b", "a@npm:b"],
        *["git+https://example.com/a", "a @ https://example.com/a", "127.0.0.1/a"],
    ],
)
def test_addresses_paths_and_options_are_refused(registry, typed):
    with pytest.raises(BadInput, match="is not a package name"):
        read_package(typed, [registry])


def test_a_project_with_two_registries_must_say_which():
    assert read_package("npm:ms", ["pypi", "npm"]).registry == "npm"
    with pytest.raises(BadInput, match="Begin it with pypi: or npm:"):
        read_package("ms", ["pypi", "npm"])


@given(st.sampled_from(REGISTRIES), st.text("ab1.-/@=:; $'\n", max_size=6))
def test_whatever_is_accepted_is_one_harmless_word(registry, ending):
    try:
        package = read_package(f"a{ending}", [registry])
    except BadInput as error:
        assert "\n" not in str(error)
    else:
        assert set(package.requirement).isdisjoint(":; $'\n")


@pytest.mark.parametrize(
    ("registry", "typed", "files", "declared", "stale"),
    [
        (
            "pypi",
            "Py_Yaml",
            {"requirements.txt": "py-yaml>=6", "uv.lock": "six"},
            True,
            ["uv.lock"],
        ),
        ("pypi", "six", {"requirements.txt": "sixteen", "app.py": "import six"}, False, []),
        ("npm", "@a/b", {"package.json": '"@a/b": "1"', "yarn.lock": '"@a/b@1":'}, True, []),
        ("npm", "ms", {"package-lock.json": '"node_modules/ms": {}'}, False, []),
        ("go", "example.com/m/part", {"go.mod": "require example.com/m v1"}, True, []),
    ],
)
def test_manifests_and_lock_files_are_checked_for_a_new_package(
    tmp_path, registry, typed, files, declared, stale
):
    write(tmp_path, files)
    package, project = read_package(typed, [registry]), Folder(tmp_path)
    assert (is_declared(package, project), stale_locks(package, project)) == (declared, stale)
