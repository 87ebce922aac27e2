from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.core.repos import IssueRef, parse_repo
from squad_fleet.core.text import parse_duration


@pytest.mark.parametrize(
    "typed",
    [
        " acme/my.app ",
        "github.com/acme/my.app",
        "https://github.com/acme/my.app.git",
        "git@github.com:acme/my.app.git",
        "ssh://git@example.com:22/acme/my.app/",
    ],
)
def test_a_repository_is_found_in_any_of_its_addresses(typed):
    assert parse_repo(typed) == "acme/my.app"


@pytest.mark.parametrize("typed", ["app", "acme/..", "a/b/c", "acme/app?x=1", "-x/app", ""])
def test_anything_else_is_not_a_repository(typed):
    with pytest.raises(ValueError, match="owner/name"):
        parse_repo(typed)


@pytest.mark.parametrize(
    "typed", ["7", "#7", "Acme/App#7", "https://github.com/acme/app/issues/7#issuecomment-1"]
)
def test_an_issue_is_the_same_however_it_is_typed(typed):
    assert IssueRef.parse(typed, "acme/app") == IssueRef("acme/app", 7)


@given(st.integers(0, 999), st.integers(0, 59), st.sampled_from(["{}h{}m", " {} Hours {} min"]))
def test_the_parts_of_a_duration_add_up(hours, minutes, form):
    assert parse_duration(form.format(hours, minutes)) == timedelta(hours=hours, minutes=minutes)


@pytest.mark.parametrize("typed", ["", "14", "-1d", "2 moons", "999999999w"])
def test_a_bad_duration_is_named(typed):
    with pytest.raises(ValueError, match=repr(typed)):
        parse_duration(typed)
