"""Fetches the images that were uploaded into an issue, and nothing from anywhere else."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

from squad_fleet.core.files import MEGABYTE
from squad_fleet.core.images import MAX_IMAGE_BYTES, Image
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.retry import retrying
from squad_fleet.github.addresses import PUBLIC_SERVER, same_origin
from squad_fleet.github.client import UNCACHED, GitHub, issue_args
from squad_fleet.github.errors import OutcomeUnknown
from squad_fleet.github.models import Issue

MAX_IMAGES = 10
_PUBLIC_HOSTS = (
    "https://private-user-images.githubusercontent.com",
    "https://user-images.githubusercontent.com",
    "https://github-production-user-asset-6210df.s3.amazonaws.com",
)


@dataclass
class Attachments:
    """The images of an issue, with notes on those that could not be used."""

    body: str
    """The issue's text in which they were found."""
    images: list[Image] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """One sentence for each image that was skipped."""


class _ImageSkipped(Exception):
    """An image is left out, for the reason in the message."""


class _ImageSources(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: dict[str, None] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        if tag == "img" and values.get("class") != "emoji" and (source := values.get("src")):
            self.found[source] = None


def fetch_attachments(github: GitHub, issue: IssueRef) -> Attachments:
    """Download the first images in an issue's body, noting why any is skipped."""
    # Only the rendered body has signed addresses. They expire in minutes, so it is never cached.
    headers = {"accept": "application/vnd.github.full+json"} | UNCACHED
    answer = github.rest.issues.get(*issue_args(issue), headers=headers).json()
    sources = _ImageSources()
    sources.feed(answer.get("body_html") or "")
    attachments = Attachments(Issue.model_validate(answer).body)
    for position, url in enumerate(list(sources.found)[:MAX_IMAGES], 1):
        try:
            attachments.images.append(_fetch_image(github, url))
        except _ImageSkipped as reason:
            attachments.notes.append(f"Image {position} was skipped: {reason}.")
    if len(sources.found) > MAX_IMAGES:
        attachments.notes.append(f"Only the first {MAX_IMAGES} images were read.")
    return attachments


def is_attachment(url: str, server: str) -> bool:
    """Check whether `url` is a place where `server` keeps uploads."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    if not url.isprintable():
        return False
    if same_origin(url, server):
        return parts.path.startswith(("/user-attachments/", "/storage/")) and ".." not in parts.path
    own_hosts = [server.replace("://", f"://{name}.") for name in ("media", "objects-origin")]
    hosts = _PUBLIC_HOSTS if server == PUBLIC_SERVER else own_hosts
    return any(same_origin(url, host) for host in hosts)


def _fetch_image(github: GitHub, url: str) -> Image:
    try:
        data = retrying(lambda: _download(github, url), github.host.clock, attempts=3)
    except OutcomeUnknown as error:
        raise _ImageSkipped("it could not be downloaded") from error
    if image := Image.of(data):
        return image
    raise _ImageSkipped("it is not a PNG, JPEG, GIF or WebP image")


def _download(github: GitHub, url: str) -> bytes:
    for _ in range(3):
        if not is_attachment(url, github.urls.server):
            raise _ImageSkipped("it is not an attachment on GitHub; upload it into the issue")
        with github.sender.download(url) as response:
            if response.has_redirect_location:
                url = urljoin(url, response.headers["location"])
                continue
            if response.is_server_error:
                raise OutcomeUnknown(f"HTTP {response.status_code}")
            if not response.is_success:
                raise _ImageSkipped(f"GitHub answered {response.status_code}")
            data = next(response.iter_bytes(MAX_IMAGE_BYTES + 1), b"")
        if len(data) > MAX_IMAGE_BYTES:
            raise _ImageSkipped(f"it is larger than {MAX_IMAGE_BYTES / MEGABYTE:g} MB")
        return data
    raise _ImageSkipped("it redirects too often")
