"""The loop against a running aimock. With RECORD=1, this also replaces the cassette."""

import json
import os
import re
import subprocess

import pytest

from tests.support.cassette import CASSETTE, assert_round_trip, record
from tests.support.tools import package, program

pytestmark = pytest.mark.contract

RECORD = os.environ.get("RECORD") == "1"  # read on import, before the environment is cleaned
ANSWERS = [
    ({"toolResultContains": "17 left"}, "submit_result", {"count": 17}),
    (
        {"userMessage": "bolt", "toolName": "stock", "hasToolResult": False},
        "stock",
        {"item": "bolt"},
    ),
]


@pytest.fixture
def aimock(tmp_path):
    """The address of a running aimock that knows `ANSWERS`."""
    fixtures = [
        {"match": match, "response": {"toolCalls": [{"name": name, "arguments": arguments}]}}
        for match, name, arguments in ANSWERS
    ]
    (tmp_path / "fixtures.json").write_text(json.dumps({"fixtures": fixtures}))
    command = [program("node"), package("@copilotkit/aimock") / "dist/cli.js", "--strict"]
    command += ["-h", "127.0.0.1", "-p", "0", "-f", tmp_path / "fixtures.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
            yield next(filter(None, addresses))[0]
        finally:
            server.kill()


def test_a_tool_round_trip_with_aimock(squad, aimock, tmp_path):
    host = squad.host(env={"ANTHROPIC_API_KEY": "dummy-key", "ANTHROPIC_BASE_URL": aimock})
    assert_round_trip(host)

    recording = CASSETTE if RECORD else tmp_path / CASSETTE.name
    record(host, recording)
    assert "dummy-key" not in recording.read_text()
