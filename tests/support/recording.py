"""Keeps one request of each shape that the tests send to GitHub, for the contract tests."""

import hashlib
import json
import os
import re
from pathlib import Path

RECORDED = Path(__file__).parents[2] / ".recorded"


def keep(exchanges, folder=RECORDED):
    """Write a file for each shape, put in place whole, so that parallel workers cannot collide."""
    folder.mkdir(exist_ok=True)
    for exchange in exchanges:
        if not exchange.route or exchange.unknown:
            continue
        request = {name: getattr(exchange, name) for name in ("method", "route", "query", "json")}
        file = folder / f"{hashlib.sha256(_shape(request).encode()).hexdigest()[:16]}.json"
        if not file.exists():
            draft = file.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps(request))
            draft.replace(file)


def recorded(folder=RECORDED):
    """List the requests that were kept. There must be some."""
    requests = [json.loads(file.read_text()) for file in sorted(folder.glob("*.json"))]
    assert requests, "no requests were recorded; run script/test first"
    return requests


def _shape(request):
    if request["route"] == "/graphql":
        lines = re.sub(r'"[^"]*"|\d+', "", request["json"]["query"]).splitlines()
        return repr([sorted(set(lines)), _outline(request["json"].get("variables"))])
    return repr(
        [request["method"], request["route"], *map(_outline, (request["query"], request["json"]))]
    )


def _outline(value):
    """Reduce a value to its shape. Single words stay, since a field may allow only some."""
    if isinstance(value, dict):
        return sorted((key, repr(_outline(item))) for key, item in value.items())
    if isinstance(value, list):
        return sorted({repr(_outline(item)) for item in value})
    if isinstance(value, str) and re.fullmatch(r"[A-Za-z_-]{0,20}|\d{6}", value):
        return value
    return type(value)
