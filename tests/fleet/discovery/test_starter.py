import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.core.errors import BadInput
from squad_fleet.fleet.discovery.starter import starter_manifest


class Config:
    def __init__(self, source):
        self.source = source

    def read(self, path, limit):
        return self.source.encode() if self.source and path == "squad.config.ts" else None


def starter(source="", paths=()):
    return json.loads(starter_manifest(Config(source), "acme/app", list(paths)))


def test_without_a_block_it_is_named_after_the_repository_and_its_main_languages():
    made = starter("export default {}", ["a.go"] * 20 + ["b.ts"] * 5 + ["c.sh", "README.md"])
    assert (made["name"], made["capabilities"]) == ("app", ["go", "typescript"])
    assert made["contact"] == {"repo": "acme/app"}


def test_a_literal_block_is_taken_whatever_surrounds_it():
    made = starter("""
        // manifest: { name: 'commented out' }
        const hint = "manifest: { name: 'quoted' }";
        export default defineSquad({
          manifest: {
            name: 'platform-squad', /* } */
            description: `It's {ours}`,
            capabilities: ['kubernetes', "helm",],
            contact: { labels: ['squad:platform'] },
            accepts: ['issues', 'prs'] as const,
          },
          agents: [load()],
        });""")
    assert (made["name"], made["description"]) == ("platform-squad", "It's {ours}")
    assert made["contact"] == {"repo": "acme/app", "labels": ["squad:platform"]}
    assert (made["capabilities"], made["accepts"]) == (["kubernetes", "helm"], ["issues", "prs"])


@pytest.mark.parametrize("block", ["{ name: run() }", "{ ...base }", "{ name: `${x}` }", "{ a: 1"])
def test_a_block_that_would_have_to_be_executed_is_refused(block):
    with pytest.raises(BadInput, match="never executed"):
        starter(f"export default {{ manifest: {block}")


@given(st.text("{}'\"`/*\\ \nmanifest:as const", max_size=20))
def test_any_description_survives(text):
    source = f"defineSquad({{ manifest: {{ description: {json.dumps(text)} }} }})"
    assert starter(source)["description"] == text
