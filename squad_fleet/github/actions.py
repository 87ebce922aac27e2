"""GitHub Actions: starting workflows, and reading why they failed."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from squad_fleet.core.files import MEGABYTE
from squad_fleet.core.repos import same_repo
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Forbidden, NotFound, OutcomeUnknown, Rejected

FAILED_CONCLUSIONS = {"failure", "timed_out", "startup_failure"}
_LOG_TAIL = 2 * MEGABYTE


@dataclass(frozen=True)
class FailedJob:
    name: str
    url: str
    steps: list[str]
    """The names of those that failed."""
    log: str | None
    """The end of the raw log; None if it has expired or cannot be read."""


def dispatch_workflow(
    github: GitHub, repo: str, workflow: str, ref: str, inputs: Mapping[str, str]
) -> None:
    """At least once: a lost answer is sent again, so the job must bear being started twice."""
    path = f"/repos/{repo}/actions/workflows/{quote(workflow, safe='')}/dispatches"
    github.write("POST", path, {"ref": ref, "inputs": dict(inputs)}, repeatable=True)


def failed_runs(github: GitHub, repo: str, commit: str) -> list[int]:
    """The workflows whose latest run on `commit` failed, by the id of that run."""
    runs = github.pages(f"/repos/{repo}/actions/runs", "workflow_runs", head_sha=commit)
    checks = (run for run in runs if _checks_our_code(run, repo))
    latest = {run["workflow_id"]: run for run in sorted(checks, key=lambda run: run["id"])}
    return [run["id"] for run in latest.values() if run["conclusion"] in FAILED_CONCLUSIONS]


def failed_jobs(github: GitHub, repo: str, run: int) -> list[FailedJob]:
    return [
        FailedJob(
            job["name"],
            job.get("html_url") or "",
            [
                step["name"]
                for step in job.get("steps") or []
                if step["conclusion"] in FAILED_CONCLUSIONS
            ],
            _log(github, repo, job["id"]),
        )
        for job in github.pages(f"/repos/{repo}/actions/runs/{run}/jobs", "jobs")
        if job["conclusion"] in FAILED_CONCLUSIONS
    ]


def may_open_pull_requests(github: GitHub, repo: str) -> bool | None:
    """None if the token may not read the setting, which takes an administrator."""
    try:
        settings = github.get(f"/repos/{repo}/actions/permissions/workflow")
    except (Forbidden, NotFound):
        return None
    return bool(settings["can_approve_pull_request_reviews"])


def _checks_our_code(run: Mapping[str, Any], repo: str) -> bool:
    """A review starts our own workflow on the same commit, and a fork can push that commit too."""
    source = (run.get("head_repository") or {}).get("full_name", "")
    return same_repo(source, repo) and not run["event"].startswith("pull_request_review")


def _log(github: GitHub, repo: str, job: int) -> str | None:
    call = github.call("GET", f"/repos/{repo}/actions/jobs/{job}/logs", conditional=False)
    try:
        answer = github.transport.send(call)
        tail = answer.content[-_LOG_TAIL:]
        if answer.has_redirect_location:
            with github.wire.download(answer.headers["location"]) as download:
                if not download.is_success:
                    return None
                for chunk in download.iter_bytes(_LOG_TAIL):
                    tail = (tail + chunk)[-_LOG_TAIL:]
    except (Forbidden, NotFound, OutcomeUnknown):
        return None
    return tail.decode("utf-8-sig", errors="replace")


# SEAM: The names of the secrets that a repository's workflows can use. Values cannot be read.
def secret_names(github: GitHub, repo: str) -> set[str] | None:
    """Its own and its organisation's; None if the token may not list them."""

    def listed(kind: str) -> set[str]:
        return {each["name"] for each in github.pages(f"/repos/{repo}/actions/{kind}", "secrets")}

    try:
        found = listed("secrets")
        with suppress(Rejected, NotFound):  # a person's repository has no organisation
            found |= listed("organization-secrets")
    except (Forbidden, NotFound):
        return None
    return found
