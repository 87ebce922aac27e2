"""What services other than Actions say about a commit: their check runs and commit statuses."""

from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

from squad_fleet.core.log import suppressed
from squad_fleet.github.actions import FAILED_CONCLUSIONS
from squad_fleet.github.client import GitHub, repo_args
from squad_fleet.github.errors import Forbidden, Malformed, NotFound

FAILED_STATES = {"failure", "error"}
_ACTIONS = "github-actions"
_LEVELS = {"failure": 0, "warning": 1}
_MOST_ANNOTATIONS_READ = 300


@dataclass(frozen=True)
class ServiceCheck:
    """A check run or a commit status. All of its text is the service's own."""

    name: str
    has_failed: bool
    is_pending: bool
    url: str
    headline: str
    """A check run's title, or a status's description. It is plain text."""
    details: str = ""
    """A check run's summary and text, in Markdown."""
    annotated_run: int | None = None
    """The id of the check run, if it has annotations."""

    @classmethod
    def of_run(cls, run: dict[str, Any]) -> Self | None:
        """Read a check run, from the API or an event. Those of Actions give None."""
        if (run.get("app") or {}).get("slug") == _ACTIONS:
            return None
        output = run.get("output") or {}
        return cls(
            run.get("name") or "",
            run.get("conclusion") in FAILED_CONCLUSIONS,
            run.get("status") in {"queued", "in_progress"},
            run.get("html_url") or "",
            output.get("title") or "",
            "\n\n".join(filter(None, [output.get("summary"), output.get("text")])),
            run.get("id") if output.get("annotations_count") else None,
        )

    @classmethod
    def of_status(cls, status: dict[str, Any]) -> Self:
        """Read a commit status, from the API or an event."""
        return cls(
            status.get("context") or "",
            status.get("state") in FAILED_STATES,
            status.get("state") == "pending",
            status.get("target_url") or "",
            status.get("description") or "",
        )


def on_commit(github: GitHub, repo: str, commit: str) -> list[ServiceCheck]:
    """Fetch each check's latest state, leaving out the kinds that the token may not read."""
    where, found = (*repo_args(repo), commit), list[ServiceCheck | None]()
    with suppressed(Forbidden, NotFound, Malformed, because="check runs need `checks: read`"):
        runs = github.paginate_field("check_runs", github.rest.checks.list_for_ref, *where)
        found += map(ServiceCheck.of_run, runs)
    with suppressed(Forbidden, NotFound, Malformed, because="statuses need `statuses: read`"):
        endpoint = github.rest.repos.get_combined_status_for_ref
        found += map(ServiceCheck.of_status, github.paginate_field("statuses", endpoint, *where))
    return list(filter(None, found))


def annotations(github: GitHub, repo: str, check: ServiceCheck) -> list[str]:
    """Fetch a check's annotations as `path:line: level: message`, failures first."""
    if check.annotated_run is None:
        return []
    found = []
    with suppressed(Forbidden, NotFound, because="the check goes without its annotations"):
        endpoint = github.rest.checks.list_annotations
        listed = github.paginate(endpoint, *repo_args(repo), check.annotated_run)
        found = list(islice(listed, _MOST_ANNOTATIONS_READ))
    found.sort(key=lambda each: _LEVELS.get(each.get("annotation_level"), len(_LEVELS)))
    return [
        f"{each['path']}:{each['start_line']}: "
        + ": ".join(filter(None, map(each.get, ("annotation_level", "title", "message"))))
        for each in found
    ]
