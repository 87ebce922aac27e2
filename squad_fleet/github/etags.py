"""Keeps responses between runs, so that asking again is free. Losing it costs only requests."""

import json
import re
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import httpx

from squad_fleet.core.files import MEGABYTE, write_file
from squad_fleet.core.log import suppressed
from squad_fleet.core.secrets import Secrets

MAX_BYTES = 100 * MEGABYTE
_BLOCK = 4096
# For a private repository GitHub puts short-lived tokens in these two places.
_EMBEDDED_TOKEN = re.compile(rb'("temp_clone_token":\s*"|"download_url":\s*"[^"?]*\?token=)[^"]+')


@dataclass(frozen=True)
class CachedResponse:
    """A stored response, which holds if GitHub answers 304 to its ETag."""

    etag: str
    """The one to send with the present token."""
    link: str
    body: bytes


class ETagCache:
    """A bounded folder of responses, one file each, that never holds a token."""

    def __init__(self, cache_dir: Path, secrets: Secrets, max_bytes: int = MAX_BYTES) -> None:
        self._folder = cache_dir / "etags-v1"
        self._secrets = secrets
        self._max_bytes = max_bytes
        self._room = 0

    def find(self, url: str, accept: str, authorization: str) -> CachedResponse | None:
        """Return the stored response to this request, unless there is none or it is damaged."""
        file = self._file(url, accept)
        with suppressed(OSError, ValueError, because="the response is fetched again"):
            if not file.exists():
                return None
            checksum, head, body = file.read_bytes().split(b"\n", 2)
            if checksum.decode() != _digest(head + body):
                raise ValueError("a cached response is damaged")
            token_digest, etag, link = json.loads(head)
            file.touch()
            if token_digest != _token_digest(authorization):
                # An ETag is bound to its token. GitHub derives it so; a miss costs one request.
                etag = f'"{_digest(f"{accept}:{authorization}:".encode() + body)}"'
            return CachedResponse(etag, link, body)
        return None

    def keep(self, url: str, accept: str, authorization: str, response: httpx.Response) -> None:
        """Store a response, unless it has no ETag or holds a secret."""
        body = _EMBEDDED_TOKEN.sub(rb"\1", response.content)
        if "etag" not in response.headers or self._secrets.find(body.decode(errors="replace")):
            return
        link = response.headers.get("link", "")
        head = json.dumps([_token_digest(authorization), response.headers["etag"], link]).encode()
        with suppressed(OSError, because="the cache only saves requests"):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._make_room(len(body) + _BLOCK)
            entry = b"\n".join([_digest(head + body).encode(), head, body])
            write_file(self._file(url, accept), entry)

    def _file(self, url: str, accept: str) -> Path:
        return self._folder / _digest(f"{accept} {url}".encode())

    def _make_room(self, size: int) -> None:
        """Drop the least recently used entries, down to three quarters of the bound."""
        if size > self._room:
            entries = [(file.stat(), file) for file in self._folder.iterdir()]
            used = 0
            for status, file in sorted(entries, key=lambda entry: -entry[0].st_mtime):
                used += status.st_size + _BLOCK
                if used > self._max_bytes * 3 / 4:
                    file.unlink(missing_ok=True)
            self._room = self._max_bytes // 4
        self._room -= size


def _token_digest(authorization: str) -> str:
    return _digest(authorization.encode())[:16]


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()
