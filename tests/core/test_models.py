from typing import Literal

import pytest

from squad_fleet.core.errors import BadInput
from squad_fleet.core.models import StrictModel, validate_stored
from squad_fleet.core.parsers import parse_json, parse_yaml


@pytest.mark.parametrize("reference", ["[{}]", "{{<<: [{}]}}"])
def test_yaml_aliases_cannot_multiply_without_end(reference):
    levels = (
        f"l{n}: &l{n} " + reference.format(", ".join([f"*l{n - 1}"] * 9)) for n in range(1, 12)
    )
    with pytest.raises(BadInput, match="more than 200,000 values"):
        parse_yaml("l0: &l0 {a: 1}\n" + "\n".join(levels), "policy.yml")


@pytest.mark.parametrize("parse", [parse_json, parse_yaml])
@pytest.mark.parametrize("depth", [60, 2000])
def test_deep_nesting_is_refused(parse, depth):
    with pytest.raises(BadInput, match="nested deeper than 50"):
        parse("[" * depth + "]" * depth, "file")


def test_a_yaml_error_names_the_line_in_the_file():
    with pytest.raises(BadInput, match=r"SQUAD\.md, line 12: not valid YAML"):
        parse_yaml("a: 1\nb: 2\nc: d: e\n", "SQUAD.md", first_line=10)


class Stored(StrictModel):
    version: Literal[1] = 1
    count: int


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"version": 2, "renamed": 3}, "a.json is from a newer squad-fleet"),
        ({"version": "one", "count": 3}, "a.json: version"),
        ([], "a.json: the top level"),
    ],
)
def test_a_newer_format_is_told_from_a_damaged_one(data, cause):
    with pytest.raises(BadInput, match=cause):
        validate_stored(Stored, data, "a.json")
