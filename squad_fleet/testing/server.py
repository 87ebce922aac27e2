"""A small threaded HTTP server on the loopback interface, which both fakes run on."""

import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import Self
from urllib.parse import parse_qsl, urlsplit

from squad_fleet.core.log import suppressed

LOOPBACK = "127.0.0.1"


class Hangup(Exception):
    """The error that a handler or a streamed body raises to drop the connection."""


@dataclass(frozen=True)
class HttpRequest:
    """A request as a handler receives it, with its whole body read."""

    method: str
    path: str
    """As sent: still percent-encoded, without the query."""
    query: dict[str, str]
    headers: dict[str, str]
    """Names are in lower case."""
    body: bytes


@dataclass
class HttpResponse:
    """What a handler answers."""

    status: int
    body: bytes | Iterable[bytes] = b""
    """An iterable is streamed, a chunk for each item."""
    headers: dict[str, str] = field(default_factory=dict)


Handler = Callable[[HttpRequest], HttpResponse]


class LoopbackServer:
    """A server that listens on a free port from the moment that it is made."""

    def __init__(self, handler: Handler) -> None:
        self._handler = handler
        self._listener = socket.create_server((LOOPBACK, 0))
        self._connections: set[socket.socket] = set()
        self._closing = False
        self.url = f"http://{LOOPBACK}:{self._listener.getsockname()[1]}"
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop listening and drop every open connection, without waiting for handlers."""
        if self._closing:
            return
        self._closing = True
        # A last connection wakes the acceptor on every platform.
        with suppressed(OSError, because="the acceptor has already stopped"):
            socket.create_connection(self._listener.getsockname()).close()
        self._acceptor.join()
        for connection in self._connections.copy():
            with suppressed(OSError, because="the connection is already closed"):
                connection.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        while not self._closing:
            connection, _ = self._listener.accept()
            self._connections.add(connection)
            threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with connection, suppressed(Hangup, ConnectionError, because="one side hung up"):
            _ConnectionHandler(connection, self._handler)
        self._connections.discard(connection)


class _ConnectionHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, connection: socket.socket, handler: Handler) -> None:
        self._handler = handler
        super().__init__(connection, (LOOPBACK, 0), None)  # type: ignore[arg-type]

    def _answer(self) -> None:
        target = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        query = dict(parse_qsl(target.query))
        request = HttpRequest(self.command, target.path, query, headers, self._body())
        self._send(self._handler(request))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _answer

    def _body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") == "chunked":
            return b"".join(self._chunks())
        return self._read(int(self.headers.get("Content-Length", 0)))

    def _chunks(self) -> Iterator[bytes]:
        while size := int(self.rfile.readline() or b"0", 16):
            yield self._read(size + 2)[:-2]
        self._read(2)

    def _read(self, size: int) -> bytes:
        data = self.rfile.read(size)
        if len(data) < size:
            raise Hangup
        return data

    def _send(self, response: HttpResponse) -> None:
        self.send_response_only(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        if isinstance(response.body, bytes):
            self.send_header("Content-Length", str(len(response.body)))
            self.end_headers()
            self.wfile.write(response.body)
            return
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in filter(None, response.body):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")
