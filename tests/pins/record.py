"""A pytest plugin that writes down each test's output, model and GitHub requests, and pushes."""

import hashlib
import json
import os
import re
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

_HEADERS = ("accept", "content-type", "x-github-api-version", "user-agent")
_NOISE = {
    r"127\.0\.0\.1(:|%3A)\d+": "HOST",
    r"/tmp/pytest-of-\w+/pytest-\d+/(popen-gw\d+/)?[\w-]+": "TMP",
    r"/tmp/[\w.-]+": "TMP",
    r"toolu_\w+": "toolu",
    r'"signature": "\w+"': "signature",
    r"\b\d+\.\d+ ?(s|ms|seconds)\b": "TIME",
    re.escape(str(Path.cwd())): "PROJECT",
}
_FOLDER = Path(os.environ["PINS"])
_PUBLIC = re.compile(r"\[(public|Leep-GH__Lee-s-squad|Azure__go-shuttle)\]")
_events = []


class _Tee:
    def __init__(self, stream):
        self.stream, self.data = stream, b""

    def read(self, size):
        data = self.stream.read(size)
        self.data += data
        return data

    def __getattr__(self, name):
        return getattr(self.stream, name)


def _record_requests():
    parse, send = BaseHTTPRequestHandler.parse_request, BaseHTTPRequestHandler.send_response_only

    def parse_request(self):
        parsed = parse(self)
        self.rfile = _Tee(getattr(self.rfile, "stream", self.rfile))
        return parsed

    def send_response_only(self, code, message=None):
        _events.append(_describe(self, getattr(self.rfile, "data", b"")))
        send(self, code, message)

    BaseHTTPRequestHandler.parse_request = parse_request
    BaseHTTPRequestHandler.send_response_only = send_response_only


def _describe(request, body):
    line = f"{request.command} {request.path}"
    if ".git/" in request.path:
        pushed = re.findall(rb"([0-9a-f]{40}) (refs/[\w./-]+)", body[:2000])
        # A state ref's commits hold random ids; a branch's commit id is a promise.
        refs = [ref + b" " + sha if b"/heads/" in ref else ref for sha, ref in pushed]
        return f"{line} {refs}"
    if "/v1/" not in request.path:
        line += f" {[request.headers.get(name) for name in _HEADERS]}"
        line += " conditional" * ("if-none-match" in request.headers)
    try:
        document = json.loads(body)
    except ValueError:
        return f"{line} {len(body)} bytes"
    return line + "\n" + json.dumps(document, indent=1, sort_keys="/v1/" not in request.path)


def _record_commands():
    from tests.support import cli, repos

    repos.GIT_ENVIRONMENT.setdefault("GIT_AUTHOR_DATE", "2026-05-01T09:00:00Z")
    repos.GIT_ENVIRONMENT.setdefault("GIT_COMMITTER_DATE", "2026-05-01T09:00:00Z")
    run = cli.Squad.__call__

    def call(self, *arguments, **options):
        done = run(self, *arguments, **options)
        typed = " ".join(map(str, arguments))
        _events.append(f"$ squad {typed} -> {done.status}\n{done.stdout}\n--\n{done.stderr}")
        return done

    cli.Squad.__call__ = call


def pytest_configure():
    _record_requests()
    _record_commands()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    _events.clear()
    result = yield
    events = [event[:200_000].replace("\\n", "\n") for event in _events]
    for noise, name in _NOISE.items():
        events = [re.sub(noise, name, event) for event in events]
    if events:
        _FOLDER.mkdir(exist_ok=True)
        key = hashlib.sha256(
            _PUBLIC.sub("", item.name).replace("-public]", "]").encode()
        ).hexdigest()[:8]
        (_FOLDER / f"{item.originalname[:150]}-{key}.json").write_text(json.dumps(events))
    return result
