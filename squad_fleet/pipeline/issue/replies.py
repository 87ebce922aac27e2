"""What we say back: one answer for each request, in the place where it was made."""

from contextlib import suppress
from dataclasses import dataclass

from squad_fleet.core.repos import IssueRef
from squad_fleet.core.templates import render
from squad_fleet.github import comments, reviews
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import NotFound
from squad_fleet.github.markers import Marker
from squad_fleet.pipeline.report import RunReport
from squad_fleet.pipeline.run import ChangeRequest

REPLY = "reply"


@dataclass(frozen=True)
class Replies:
    github: GitHub
    issue: IssueRef
    pull: IssueRef | None

    def answer(
        self, request: ChangeRequest, text: str, report: RunReport, commit: str | None
    ) -> None:
        body = render(
            "pipeline", "reply", request=request, text=text, outcome=report.outcome, commit=commit
        )
        marker, said = Marker(REPLY, request.key), self.github.host.secrets.redact(body)
        if self.pull and isinstance(request.place, int):
            with suppress(NotFound):  # the thread was deleted meanwhile
                reviews.reply(self.github, self.pull, request.place, marker, said)
        else:
            where = self.pull if self.pull and request.place == "pull" else self.issue
            comments.upsert(self.github, where, marker, said, edit=False)

    def give_up_on_ci(self, rounds: int) -> None:
        text = render("pipeline", "ci_given_up", rounds=rounds)
        comments.upsert(self.github, self.pull or self.issue, Marker("ci"), text, edit=False)
