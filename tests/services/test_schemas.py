"""An editor that uses schemas/ must say what `squad validate` says."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from squad_fleet.services.validation import json_schemas
from tests.support.corpus import for_each_corpus
from tests.support.repos import write
from tests.support.squads import manifest, registry

SCHEMAS = Path(__file__).parents[2] / "schemas"
SAMPLES = {
    "manifest": manifest("web", labels=["squad:web"]),
    "registry": registry("../web"),
    "upstream": '{"upstreams": [{"name": "org", "type": "git", "source": "a/b", "ref": "v1"}]}',
    "fleet": '{"hq": "acme/hq", "children": [{"name": "a", "repo": "acme/a", "labels": ["x"]}]}',
}


def damaged(value):
    """Copies with one fault each: a part of another type, an odd or empty text, a missing key."""
    yield from (7, "odd", "", [], {})
    if isinstance(value, list):
        yield from ([part] for part in damaged(value[0])) if value else ()
    elif isinstance(value, dict):
        for key in value:
            yield {name: part for name, part in value.items() if name != key}
            yield from (value | {key: part} for part in damaged(value[key]))


def verdicts(squad, kind, documents):
    """Of each document, on which the schema and the command must agree."""
    schema = Draft202012Validator(json.loads((SCHEMAS / f"{kind}.schema.json").read_text()))
    files = {f"{number}.json": json.dumps(each) for number, each in enumerate(documents)}
    write(squad.cwd, files)
    checked = squad("validate", *files, "--kind", kind, "--json").json["files"]
    for document, finding in zip(documents, checked, strict=True):
        assert schema.is_valid(document) == finding["ok"], (document, finding["problems"])
    return [finding["ok"] for finding in checked]


def test_the_published_schemas_are_those_of_the_models():
    published = {file.name: json.loads(file.read_text()) for file in SCHEMAS.glob("*.json")}
    assert published == json_schemas(), "run script/schemas"


@pytest.mark.parametrize("kind", SAMPLES)
def test_they_agree_on_a_good_file_and_on_each_fault_in_it(squad, kind):
    good = json.loads(SAMPLES[kind])
    ok = verdicts(squad, kind, [good, *damaged(good)])
    assert ok[0] and ok.count(False) > 10


@for_each_corpus()
@pytest.mark.parametrize("kind", ["manifest", "upstream"])
def test_they_agree_on_public_files(squad, kind, corpus):
    real = [json.loads(file.read_bytes()) for file in (corpus / kind).iterdir()]
    assert any(verdicts(squad, kind, real))


@pytest.mark.parametrize(
    ("fleet", "valid"),
    [
        ({"orgs": ["acme"], "max_depth": 3}, True),
        ({"max_depth": 0}, False),
        ({"orgs": "acme"}, False),
        ({"org": ["acme"]}, False),
    ],
)
def test_they_agree_on_the_config(squad, fleet, valid):
    schema = Draft202012Validator(json.loads((SCHEMAS / "config.schema.json").read_text()))
    lines = (f"{key} = {json.dumps(value)}" for key, value in fleet.items())
    write(squad.cwd, {".squad/config.toml": "\n".join(["[fleet]", *lines])})
    assert schema.is_valid({"fleet": fleet}) == (squad("validate").status == 0) == valid
