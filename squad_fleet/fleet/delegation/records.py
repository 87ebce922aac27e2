"""The record that a delegated issue carries. Anyone can write one, so it is only a claim."""

import json
from hashlib import sha256
from typing import Annotated, Literal

from pydantic import AwareDatetime, PlainSerializer, PlainValidator, ValidationError

from squad_fleet.core.escape import Markdown
from squad_fleet.core.models import ForeignFormat, validate
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.templates import render
from squad_fleet.github import comments, markers
from squad_fleet.github.client import GitHub
from squad_fleet.github.markers import Marker

ENVELOPE_KIND = "delegation"
ENVELOPE_VERSION = 1

IssueRefField = Annotated[
    IssueRef, PlainValidator(lambda ref: IssueRef.parse(str(ref))), PlainSerializer(str, str)
]


class OriginAuthorization(ForeignFormat):
    """What a writer did that set the work going. It passes down a chain unchanged."""

    login: str
    how: Literal["label", "command"]
    issue: IssueRefField


class Envelope(ForeignFormat):
    key: str
    """The same for the same request."""
    sender: str
    origin: IssueRefField
    act: OriginAuthorization
    deadline: AwareDatetime
    relay: bool = False
    """This issue asks HQ to pass the work on."""
    to: str = ""
    """For a relay, the repository that the sender has in mind."""
    shareable: bool = True
    """Whether the text may be passed on to a public repository."""

    @property
    def marker(self) -> Marker:
        return Marker(
            ENVELOPE_KIND, self.key, self.model_dump(mode="json", exclude={"key"}), ENVELOPE_VERSION
        )


def read_envelope(body: str) -> Envelope | None:
    """None if there is none, or it is malformed. Raises BadInput for a newer version."""
    if (marker := markers.read(body, ENVELOPE_KIND)) is None:
        return None
    try:
        return Envelope.model_validate(
            marker.no_newer_than(ENVELOPE_VERSION).data | {"key": marker.key}
        )
    except ValidationError:
        return None


def digest(*parts: object) -> str:
    return sha256(json.dumps([str(part) for part in parts]).encode()).hexdigest()[:32]


def text_digest(title: str, body: str) -> str:
    return digest(title.strip(), body.replace("\r\n", "\n").strip())


# SEAM: The comment by which a parent issue confirms a delegation. This is the record that counts.
ACKNOWLEDGEMENT_KIND = "acknowledgement"
ACKNOWLEDGEMENT_VERSION = 1


class Acknowledgement(ForeignFormat):
    child: IssueRefField
    """As it was named when it was opened."""
    request: str
    """The key of the child's envelope."""
    sender: str
    squad: str
    act: OriginAuthorization
    deadline: AwareDatetime
    digest: str
    """Of the title and body that were sent."""
    tracking: bool = False
    """The parent exists only for this delegation, and is closed with it."""
    relay: bool = False
    state: str = "open"
    """As the last poll saw it."""
    news: str = ""
    """A digest of what that poll wrote below."""
    escalated: bool = False

    @property
    def marker(self) -> Marker:
        return Marker(
            ACKNOWLEDGEMENT_KIND,
            str(self.child).casefold(),
            self.model_dump(mode="json"),
            ACKNOWLEDGEMENT_VERSION,
        )


def read_acknowledgement(marker: Marker) -> Acknowledgement:
    """Check the comment's author first."""
    return validate(
        Acknowledgement, marker.no_newer_than(ACKNOWLEDGEMENT_VERSION).data, "An acknowledgement"
    )


def list_acknowledgements(github: GitHub, parent: IssueRef) -> list[Acknowledgement]:
    """Those whose authors count, oldest first."""
    return [
        read_acknowledgement(marker)
        for _, marker in comments.list_marked(
            github, parent, ACKNOWLEDGEMENT_KIND, ACKNOWLEDGEMENT_VERSION
        )
    ]


def write_acknowledgement(
    github: GitHub, parent: IssueRef, acknowledgement: Acknowledgement, news: Markdown | None = None
) -> None:
    """Without `news`, a comment that exists is left as it is."""
    url = github.urls.issue_url(acknowledgement.child)
    text = render("fleet", "acknowledgement", it=acknowledgement, url=url, news=news)
    comments.upsert(github, parent, acknowledgement.marker, text, edit=news is not None)
