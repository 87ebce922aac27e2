"""A tool round trip with a Messages server that we did not write.

The cassette was recorded from aimock, not from Claude. docs/models.md says how to record it again.
"""

import json
from contextlib import closing
from pathlib import Path

import vcr
from pydantic import BaseModel

from squad_fleet.agent.brief import Brief
from squad_fleet.agent.loop import converse
from squad_fleet.agent.tools import Tool
from tests.support.model_fixtures import Agent

CASSETTE = Path(__file__).parent / "cassettes" / "aimock_round_trip.yaml"


class Item(BaseModel):
    item: str


class Stock(BaseModel):
    count: int


def cassette(file, mode):
    """Keeps no request headers, so no key."""

    def without_headers(request):
        request.headers = {}
        return request

    recorder = vcr.VCR(before_record_request=without_headers, decode_compressed_response=True)
    recorder.register_matcher("dialogue", lambda one, other: _dialogue(one) == _dialogue(other))
    return recorder.use_cassette(file, record_mode=mode, match_on=["method", "path", "dialogue"])


def _dialogue(request):
    return json.loads(request.body)["messages"]


def assert_round_trip(host):
    asked = []
    stock = Tool.of("stock", "Counts an item.", Item, lambda it: asked.append(it.item) or "17 left")
    brief = Brief("Clerk", "You are the Clerk.", "How many of `bolt` are left?", Stock, [stock])
    with closing(Agent(host)) as agent:
        assert converse(agent.model, agent.meter, brief) == Stock(count=17)
    assert asked == ["bolt"]
    assert agent.meter.usage.calls == 2


def test_the_recorded_round_trip_replays(squad, model):
    with cassette(CASSETTE, "none") as tape:
        assert_round_trip(squad.host())
    assert tape.all_played
    assert model.requests == []
