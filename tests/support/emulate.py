"""Starts `emulate`, a GitHub REST server from npm. It has no git, GraphQL or ETags."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from tests.support.pygithub import pygithub
from tests.support.tools import package, program

PEOPLE = ("maintainer", "stranger")


@dataclass(frozen=True)
class Emulated:
    """A running `emulate` server."""

    url: str

    def person(self, login="maintainer"):
        """Return a PyGithub client that is signed in as that person."""
        return pygithub(self.url, _token(login))

    def create_repo(self, name, files=None):
        """Create `maintainer/<name>`, and return it as a PyGithub repository."""
        repo = self.person().get_user().create_repo(name, auto_init=True)
        for path, content in (files or {}).items():
            repo.create_file(path, f"chore: add {path}", content)
        return repo

    def environment(self, repo, login="maintainer"):
        """Return the variables that point `squad` at this server."""
        return {
            "GITHUB_API_URL": self.url,
            "GITHUB_GRAPHQL_URL": f"{self.url}/graphql",
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_REPOSITORY": repo,
            "GITHUB_TOKEN": _token(login),
        }


@contextmanager
def emulate(directory):
    """Run the server on a free loopback port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, seed, log = f"http://127.0.0.1:{port}", directory / "seed.json", directory / "emulate.log"
    tokens = {_token(login): {"login": login, "scopes": ["repo", "user"]} for login in PEOPLE}
    users = [{"login": login} for login in PEOPLE]
    seed.write_text(json.dumps({"tokens": tokens, "github": {"users": users}}))
    command = [program("node"), package("emulate") / "dist/index.js", "start", "--service=github"]
    command += ["--host=127.0.0.1", f"--port={port}", f"--base-url={url}", f"--seed={seed}"]
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, cwd=directory, env={"HOME": directory}, stdout=output, stderr=output
        ) as process,
    ):
        try:
            assert _starts_listening(process, port), log.read_text()
            yield Emulated(url)
        finally:
            process.kill()


def _token(login):
    return f"dummy-token-of-{login}"


def _starts_listening(process, port):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return True
        time.sleep(0.05)
    return False
