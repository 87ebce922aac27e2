"""Attachments and job logs. In a private repository they need a signed URL, not a token."""

import hashlib
import re
import uuid

from markdown_it import MarkdownIt

from squad_fleet.testing.github.exchanges import Exchange, found, not_found
from squad_fleet.testing.github.state.checks import Job
from squad_fleet.testing.github.state.nodes import FakeState
from squad_fleet.testing.github.state.repository import Repo
from squad_fleet.testing.server import HttpRequest, HttpResponse

SIGNED_SECONDS = 300
_ATTACHMENT = r"/(?:user-attachments/assets|storage/user/files)/([0-9a-f-]{36})"
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def signed_url(world: FakeState, path: str) -> str:
    expiry = int(world.now().timestamp()) + SIGNED_SECONDS
    return f"{world.url}{path}?jwt={expiry}.{_signature(world, path, str(expiry))}"


def body_html(repo: Repo, body: str | None) -> str:
    """Only attachments of this repository get a signature."""

    def sign(match: re.Match[str]) -> str:
        own = match[1] in repo.attachments
        return signed_url(repo.world, f"/storage/user/files/{match[1]}") if own else match[0]

    html = _COMMENT.sub("", MarkdownIt().enable("table").render(body or ""))
    return re.sub(re.escape(repo.world.url) + _ATTACHMENT, sign, html).strip()


class DownloadCall:
    def __init__(self, world: FakeState, request: HttpRequest) -> None:
        self._world, self._request = world, request
        self.exchange = Exchange(request.method, request.path)

    def answer(self) -> HttpResponse:
        if match := re.fullmatch(_ATTACHMENT, self._request.path):
            repo = self._world.nodes.get(uuid.UUID(match[1]).int >> 64)
            if isinstance(repo, Repo) and (self._is_signed() or self._is_open(repo)):
                content, media_type = found(repo.attachments.get(match[1]))
                return HttpResponse(200, content, {"Content-Type": media_type})
        if (match := re.fullmatch(r"/job-logs/(\d+)", self._request.path)) and self._is_signed():
            job = self._world.nodes[int(match[1])]
            assert isinstance(job, Job)
            stamp = f"{job.created_at:%Y-%m-%dT%H:%M:%S}.0000000Z"
            log = "".join(f"{stamp} {line}\n" for line in job.log.splitlines())
            return HttpResponse(200, log.encode("utf-8-sig"), {"Content-Type": "text/plain"})
        raise not_found()

    def _is_open(self, repo: Repo) -> bool:
        return not repo.private and self._request.path.startswith("/user-attachments/")

    def _is_signed(self) -> bool:
        expiry, _, signature = self._request.query.get("jwt", "").partition(".")
        genuine = signature == _signature(self._world, self._request.path, expiry)
        return genuine and int(expiry) > self._world.now().timestamp()


def _signature(world: FakeState, path: str, expiry: str) -> str:
    return hashlib.sha256(f"{world.directory}:{path}:{expiry}".encode()).hexdigest()
