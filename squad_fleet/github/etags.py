"""Remembers answers between runs, so that asking again is free. Losing it costs only requests."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import httpx

from squad_fleet.core.files import MEGABYTE, write_file
from squad_fleet.core.secrets import Secrets

MAX_BYTES = 100 * MEGABYTE
_BLOCK = 4096
# For a private repository GitHub puts short-lived tokens in these two places.
_EMBEDDED_TOKEN = re.compile(rb'("temp_clone_token":\s*"|"download_url":\s*"[^"?]*\?token=)[^"]+')


@dataclass(frozen=True)
class CachedResponse:
    etag: str
    """The one to send with the present token."""
    link: str
    body: bytes


class ETagCache:
    def __init__(self, cache_dir: Path, secrets: Secrets, max_bytes: int = MAX_BYTES) -> None:
        self._folder = cache_dir / "etags-v1"
        self._secrets = secrets
        self._max_bytes = max_bytes
        self._room = 0

    def find(self, url: str, accept: str, authorization: str) -> CachedResponse | None:
        file = self._file(url, accept)
        try:
            checksum, head, body = file.read_bytes().split(b"\n", 2)
            if checksum.decode() != _digest(head + body):
                return None
            holder, etag, link = json.loads(head)
            file.touch()
        except (OSError, ValueError):
            return None
        if holder != _digest(authorization.encode())[:16]:
            # An ETag is bound to its token. GitHub derives it like this; a miss costs one request.
            etag = f'"{_digest(f"{accept}:{authorization}:".encode() + body)}"'
        return CachedResponse(etag, link, body)

    def keep(self, url: str, accept: str, authorization: str, response: httpx.Response) -> None:
        body = _EMBEDDED_TOKEN.sub(rb"\1", response.content)
        if "etag" not in response.headers or self._secrets.find(body.decode(errors="replace")):
            return
        holder = _digest(authorization.encode())[:16]
        link = response.headers.get("link", "")
        head = json.dumps([holder, response.headers["etag"], link]).encode()
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._make_room(len(body) + _BLOCK)
            entry = b"\n".join([_digest(head + body).encode(), head, body])
            write_file(self._file(url, accept), entry)

    def _file(self, url: str, accept: str) -> Path:
        return self._folder / _digest(f"{accept} {url}".encode())

    def _make_room(self, size: int) -> None:
        """Drops the least recently used entries, down to three quarters of the bound."""
        if size > self._room:
            entries = [(file.stat(), file) for file in self._folder.iterdir()]
            used = 0
            for status, file in sorted(entries, key=lambda entry: -entry[0].st_mtime):
                used += status.st_size + _BLOCK
                if used > self._max_bytes * 3 / 4:
                    file.unlink(missing_ok=True)
            self._room = self._max_bytes // 4
        self._room -= size


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()
