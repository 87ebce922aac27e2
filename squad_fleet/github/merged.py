"""What a merged pull request brought."""

from itertools import islice

from squad_fleet.core.repos import IssueRef
from squad_fleet.core.text import head_and_tail, shorten
from squad_fleet.github import pulls
from squad_fleet.github.client import GitHub
from squad_fleet.github.visible import visible_line, visible_text

_MOST_FILES = 30


def describe_changes(github: GitHub, ref: IssueRef, limit: int) -> str:
    """Its title, description and changes, in about `limit` characters."""
    pull = github.get(pulls.path(ref))
    files = list(islice(github.pages(f"{pulls.path(ref)}/files"), _MOST_FILES))
    share = limit * 3 // 4 // max(len(files), 1)
    parts = [
        f"{ref}: {visible_line(pull['title'])}",
        head_and_tail(visible_text(pull["body"] or ""), limit // 4),
        *(shorten(f"--- {file['filename']}\n{file.get('patch', '')}", share) for file in files),
    ]
    return "\n\n".join(filter(None, parts))
