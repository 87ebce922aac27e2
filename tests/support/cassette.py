"""Records and replays one tool round trip with a Messages server."""

import json
import shutil
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import vcr
from pydantic import BaseModel

from squad_fleet.agent.loop import run_agent
from squad_fleet.agent.model import AgentSpec
from squad_fleet.agent.tools import Tool
from tests.support.agent import Agent

CASSETTE = Path(__file__).parents[1] / "agent" / "cassettes" / "aimock_round_trip.yaml"


class Item(BaseModel):
    item: str


class Stock(BaseModel):
    count: int


def cassette(file, mode):
    """Open a recording that keeps no header that could name a key or an account."""

    def without_headers(request):
        request.headers = {}
        return request

    def with_only_its_type(response):
        headers = response["headers"]
        kept = {name: headers[name] for name in headers if name.lower() == "content-type"}
        return response | {"headers": kept}

    recorder = vcr.VCR(
        before_record_request=without_headers,
        before_record_response=with_only_its_type,
        decode_compressed_response=True,
    )
    recorder.register_matcher("dialogue", lambda one, other: _dialogue(one) == _dialogue(other))
    return recorder.use_cassette(file, record_mode=mode, match_on=["method", "path", "dialogue"])


def _dialogue(request):
    return json.loads(request.body)["messages"]


def assert_round_trip(host):
    """Check that the model calls a tool and hands in what it learned."""
    asked = []
    stock = Tool.of("stock", "Counts an item.", Item, lambda it: asked.append(it.item) or "17 left")
    brief = AgentSpec("Clerk", "You are the Clerk.", "How many of `bolt` are left?", Stock, [stock])
    with closing(Agent(host)) as agent:
        assert run_agent(agent.model, agent.meter, brief) == Stock(count=17)
    assert asked == ["bolt"]
    assert agent.meter.usage.calls == 2


def record(host, file):
    """Record the round trip. `file` is replaced only by one that worked."""
    with TemporaryDirectory() as folder:
        with cassette(Path(folder, file.name), "all"):
            assert_round_trip(host)
        shutil.copy(Path(folder, file.name), file)
