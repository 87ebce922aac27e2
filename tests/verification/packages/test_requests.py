import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.core.errors import BadInput
from squad_fleet.verification.packages.requests import mentions, read_request

REGISTRIES = ["pypi", "npm", "go", "cargo"]


@pytest.mark.parametrize(
    ("registry", "typed", "name"),
    [
        ("pypi", "httpx[http2]==0.28.1", "httpx"),
        ("npm", "@types/node@^20.1.0", "@types/node"),
        ("go", "golang.org/x/text@v0.21.0", "golang.org/x/text"),
        ("cargo", "serde@1.0", "serde"),
    ],
)
def test_a_name_may_have_a_version(registry, typed, name):
    request = read_request(f" {typed} ", [registry])
    assert (request.name, request.requirement) == (name, typed)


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
        read_request(typed, [registry])


def test_a_project_with_two_registries_must_say_which():
    assert read_request("npm:ms", ["pypi", "npm"]).registry == "npm"
    with pytest.raises(BadInput, match="Begin it with pypi: or npm:"):
        read_request("ms", ["pypi", "npm"])


@given(st.sampled_from(REGISTRIES), st.text("ab1.-/@=:; $'\n", max_size=6))
def test_whatever_is_accepted_is_one_harmless_word(registry, ending):
    try:
        package = read_request(f"a{ending}", [registry])
    except BadInput as error:
        assert "\n" not in str(error)
    else:
        assert set(package.requirement).isdisjoint(":; $'\n")


@pytest.mark.parametrize(
    ("text", "name", "is_there"),
    [
        ("py-yaml>=6", "Py_Yaml", True),
        ("sixteen", "six", False),
        ('"@a/b@1":', "@a/b", True),
        ('"node_modules/ms": {}', "ms", True),
        ("require example.com/m v1", "example.com/m/part", True),
    ],
)
def test_a_name_is_found_in_any_of_its_spellings(text, name, is_there):
    assert mentions(text, name) == is_there
