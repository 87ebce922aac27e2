"""Loopback fronts that pass Bedrock's and Vertex's dialects on to the scripted model."""

import base64
import json
import re
import struct
import zlib
from urllib.parse import unquote

from squad_fleet.testing.model.service import KEY
from squad_fleet.testing.server import HttpRequest, HttpResponse


def forward(model, http, /, **fields):
    body = json.loads(http.body) | fields
    body.pop("anthropic_version", None)
    headers = {"authorization": f"Bearer {KEY}"}
    return model.handle(HttpRequest("POST", "/v1/messages", {}, headers, json.dumps(body).encode()))


def vertex(model, http):
    return forward(model, http, model=re.search("/models/(.+):streamRawPredict", http.path)[1])


def bedrock(model, http):
    name = re.fullmatch("/model/(.+)/invoke-with-response-stream", http.path)[1]
    events = forward(model, http, model=unquote(name), stream=True).body
    frames = (_frame(event.partition(b"data: ")[2].strip()) for event in events)
    return HttpResponse(200, frames, {"Content-Type": "application/vnd.amazon.eventstream"})


def _frame(event):
    """One message of AWS's binary event stream."""
    payload = json.dumps({"bytes": base64.b64encode(event).decode()}).encode()
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value
        for name, value in [(b":event-type", b"chunk"), (b":message-type", b"event")]
    )
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))
