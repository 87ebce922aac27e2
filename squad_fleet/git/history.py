"""A commit's recent ancestors, from which a repository's habits are learned."""

import re
from dataclasses import dataclass

from squad_fleet.git.command import split_nul
from squad_fleet.git.store import SQUAD_IDENTITY, ObjectStore

RECENT_COMMITS = 100
"""How far back the roles can look with `git log` and `git blame`, and we for habits."""
_BOT = re.compile(
    rf"\b(?:ro)?bot\b|dependabot|renovate|github.actions|^{SQUAD_IDENTITY.name}$", re.I
)


@dataclass(frozen=True)
class LoggedCommit:
    """The text of a commit."""

    subject: str
    body: str


def recent_commits(store: ObjectStore, commit: str) -> list[str]:
    """List the ids of the last commits up to this one, as far as the store has them."""
    return store.git.text("rev-list", f"--max-count={RECENT_COMMITS}", commit).split()


def recent_commits_by_people(store: ObjectStore, commit: str) -> list[LoggedCommit]:
    """Read those of the recent commits that are neither merges nor a bot's, newest first."""
    # Merges are counted, so that a clone which was deepened gives the same as a whole one.
    options = ("-z", f"--max-count={RECENT_COMMITS}", "--format=%P%n%an%n%cn%n%s%n%b")
    records = split_nul(store.git.run("log", *options, store.commit_id(commit)))
    return [
        LoggedCommit(subject, body)
        for parents, author, committer, subject, body in (it.split("\n", 4) for it in records)
        if " " not in parents and not _BOT.search(author) and committer != SQUAD_IDENTITY.name
    ]
