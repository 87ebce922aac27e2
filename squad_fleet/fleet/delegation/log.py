"""The orchestration log, where bradygaster/squad's users look for what a squad set going."""

from pathlib import Path

from squad_fleet.core.escape import Markdown
from squad_fleet.core.files import write_file
from squad_fleet.core.templates import render
from squad_fleet.core.text import slug
from squad_fleet.fleet.delegation.sending import SentDelegation

LOG_FOLDER = ".squad/orchestration-log"


def log_delegation(root: Path, delegated: SentDelegation) -> None:
    """Named after the issue alone, so that a repeated command adds no second entry."""
    issue = delegated.issue
    file = (
        root / LOG_FOLDER / f"{issue.created_at:%Y-%m-%dT%H-%M-%SZ}-{slug(str(issue.ref), 150)}.md"
    )
    if not file.exists():
        urls = {"url": Markdown(issue.url), "origin_url": Markdown(delegated.origin_url)}
        title = "Work for a private squad" if delegated.withheld else issue.title
        write_file(file, render("fleet", "log", issue=issue, title=title, **urls) + "\n")
