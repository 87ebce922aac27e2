"""Requests to discover the squads of a large organisation, beside a plain PyGithub loop."""

import json
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from github import UnknownObjectException

from benchmarks.figure import Figure
from squad_fleet.testing.clock import SimulatedClock
from squad_fleet.testing.github.service import FakeGitHub
from tests.support.cli import Squad, clean_environment
from tests.support.pygithub import pygithub
from tests.support.squads import MANIFEST, manifest

REPOSITORIES = 1000
ONE_SQUAD_IN = 4
PYGITHUB_PAUSE = 0.25  # its default, without which it meets the secondary limit


def measure() -> list[Figure]:
    """Count the requests of `squad discover --org`, and those of the plain loop."""
    clock = SimulatedClock(datetime(2026, 6, 1, tzinfo=UTC))
    with tempfile.TemporaryDirectory() as scratch, FakeGitHub(Path(scratch), clock) as fake_github:
        fake_github.latency = 0.05
        names = [f"service-{number}" for number in range(REPOSITORIES)]
        squads = set(names[::ONE_SQUAD_IN])
        for name in names:
            files = {MANIFEST: manifest(name)} if name in squads else None
            repo = fake_github.create_repo(f"acme/{name}", files)
        env = clean_environment(scratch) | fake_github.environment(
            repo, fake_github.personal_token()
        )

        start = clock.now()
        found = Squad(Path(scratch), env, clock)("discover", "--org", "acme", "--json").json
        ours, middle = len(fake_github.log), clock.now()
        by_loop = plain_loop(fake_github)
        theirs, end = len(fake_github.log) - ours, clock.now()

    assert {squad["name"] for squad in found["squads"]} == by_loop == squads, found["problems"]
    slower = (end - middle) / (middle - start)
    beside = f"PyGithub loop: {theirs} requests, {slower:.1f}× the simulated time"
    case = f"Discovery in an organisation of {REPOSITORIES:,}"
    return [Figure(case, ours, "requests", at_most=50, beside=beside)]


def plain_loop(fake_github: FakeGitHub) -> set[str]:
    """Find the squads by asking each repository for its manifest."""
    names = set()
    client = pygithub(fake_github.api_url, fake_github.personal_token())
    client.per_page = 100
    for repo in client.get_organization("acme").get_repos():
        fake_github.state.clock.sleep(PYGITHUB_PAUSE)
        with suppress(UnknownObjectException):
            names.add(json.loads(repo.get_contents(MANIFEST).decoded_content)["name"])
    return names
