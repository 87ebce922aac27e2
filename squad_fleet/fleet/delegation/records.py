"""The comment by which a parent issue confirms a delegation. This is the record that counts."""

from pydantic import AwareDatetime

from squad_fleet.core.escape import Markdown
from squad_fleet.core.models import ForeignFormat, validate
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.templates import render
from squad_fleet.fleet.delegation.envelope import IssueRefField, OriginAuthorization
from squad_fleet.github import comments
from squad_fleet.github.client import GitHub
from squad_fleet.github.markers import Marker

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
