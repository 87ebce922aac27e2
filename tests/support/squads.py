"""Squads on the fake GitHub, each with a project folder in which to run commands."""

import json
from contextlib import contextmanager
from dataclasses import dataclass

from squad_fleet.core.repos import IssueRef
from squad_fleet.github import issues
from squad_fleet.services import fleet
from squad_fleet.services.context import Context
from tests.support.repos import write

MANIFEST = ".squad/manifest.json"
REGISTRY = ".squad/squad-registry.json"
UPSTREAM = ".squad/upstream.json"
FLEET = ".squad/fleet.json"
CONFIG = ".squad/config.toml"


def manifest(name, repo=None, capabilities=("general",), labels=(), accepts=("issues", "prs")):
    """Return the text of a squad's manifest."""
    contact = {"repo": repo or f"acme/{name}", "labels": labels}
    fields = {"name": name, "capabilities": capabilities, "contact": contact, "accepts": accepts}
    return json.dumps(fields, indent=2)


def registry(*paths):
    """Return the text of a registry with these folders or repositories."""
    return json.dumps([{"name": f"peer-{n}", "path": str(path)} for n, path in enumerate(paths)])


@dataclass
class Member:
    """One squad. `member("discover")` runs a command in its folder, with a maintainer's token."""

    squad: object
    repo: object
    folder: object
    env: dict

    def __call__(self, *arguments, env=None):
        return self.squad(*arguments, cwd=self.folder, env=self.env | (env or {}))

    def write(self, files):
        """Write files into its folder."""
        write(self.folder, files)

    def configure(self, **settings):
        """Replace its config with these `[fleet]` settings."""
        lines = (f"{key} = {json.dumps(value)}" for key, value in settings.items())
        self.write({CONFIG: "\n".join(["[fleet]", *lines])})

    @contextmanager
    def open_context(self, env=None):
        with Context(self.squad.host(cwd=self.folder, env=self.env | (env or {}))) as context:
            yield context

    def read(self, context, issue):
        """Fetch one of its issues as the product sees it."""
        return issues.get(context.github, IssueRef(self.repo.name, issue.number))

    @property
    def issues(self):
        """The issues of its repository."""
        return self.repo.issues


class Squads:
    """A factory of squads, each with all the others in its registry."""

    def __init__(self, fake_github, squad, directory):
        self._fake_github, self._squad, self._directory = fake_github, squad, directory
        self._members = []

    def add(self, name, *, private=False, **fields):
        """Create the squad `acme/<name>`, with these fields in its manifest."""
        files = {MANIFEST: manifest(name, **fields)}
        repo = self._fake_github.create_repo(f"acme/{name}", files, private=private)
        env = self._fake_github.environment(repo, self._fake_github.personal_token())
        self._members.append(added := Member(self._squad, repo, self._directory / name, env))
        added.write(files)
        for member in self._members:
            others = (other.repo.name for other in self._members if other is not member)
            member.write({REGISTRY: registry(*others)})
        return added

    def __call__(self, *names):
        return [self.add(name) for name in names]


def may_start(member, number=1, env=None):
    """Return the product's answer to whether a delegated issue may start unattended."""
    with member.open_context(env) as context:
        return fleet.may_start(context, member.read(context, member.repo.issue(number)))
