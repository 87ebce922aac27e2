"""The record that a delegated issue carries. Anyone can write one, so it is only a claim."""

import json
from hashlib import sha256
from typing import Annotated, Literal

from pydantic import AwareDatetime, PlainSerializer, PlainValidator, ValidationError

from squad_fleet.core.models import ForeignFormat
from squad_fleet.core.repos import IssueRef
from squad_fleet.github import markers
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
