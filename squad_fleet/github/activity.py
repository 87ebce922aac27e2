"""Tells in a few requests which issues and pull requests have had any activity."""

import json
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import Any

from squad_fleet.core.errors import SquadError
from squad_fleet.github import batch
from squad_fleet.github.client import GitHub

# The counts tell apart what happens within one second of `updatedAt`.
_TALK = "state updatedAt comments(first: 1) { totalCount }"
_PULL = f"""{_TALK} headRefOid reviews(first: 1) {{ totalCount }}
statusCheckRollup {{ contexts(last: 100) {{ nodes {{ ... on CheckRun {{ conclusion }} }} }} }}"""


def activity_fingerprints(
    github: GitHub, repo: str, branches: Mapping[int, str | None]
) -> Iterator[tuple[int, str | None]]:
    """One for each issue, with the pull request from its branch; None where that is unknown.

    It changes with every comment, review, push and finished check.
    """

    def fields(issue: int) -> str:
        pulls = f"pullRequests(headRefName: {json.dumps(branches[issue])}, states: OPEN, first: 5)"
        of_branch = f"{pulls} {{ nodes {{ {_PULL} }} }}" if branches[issue] else ""
        return f"issue(number: {issue}) {{ {_TALK} }} {of_branch}"

    def read(_: int, answer: dict[str, Any]) -> str:
        return sha256(json.dumps(answer, sort_keys=True).encode()).hexdigest()

    question = batch.BatchQuery[int, str](lambda _: repo, fields, read, by_rest=lambda _: "")
    for issue, found in batch.run_batched(github, question, branches):
        yield issue, None if isinstance(found, SquadError) else found or None
