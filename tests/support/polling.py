"""Helpers for tests of `squad poll`."""

import json

from squad_fleet.github.markers import text_below
from tests.support.squads import FLEET

DAY = 86_400
STATUS_FILE = ".squad/log/fleet-status.md"


def open_closing_pull(repo, issue, **options):
    """Open a pull request that closes the issue."""
    branch = f"fix/issue-{issue.number}"
    repo.commit({f"{issue.number}.py": "pass\n"}, branch=branch)
    return repo.open_pull(branch, "Fix", f"Closes #{issue.number}", **options)


def poll_states(member):
    """Poll, and list the state of each delegation."""
    return [each["state"] for each in member("poll", "--json").json["delegations"]]


def comment_texts(issue):
    """List the texts of an issue's comments, without their markers."""
    return [text_below(comment.body) for comment in issue.comments]


def issues_titled(member, start):
    """List a squad's issues whose titles start so."""
    return [issue for issue in member.issues if issue.title.startswith(start)]


def make_hq(hq, repos):
    """Make a squad the HQ of these repositories."""
    children = [{"name": repo.partition("/")[2], "repo": repo} for repo in repos]
    hq.write({FLEET: json.dumps({"hq": hq.repo.name, "children": children})})


def writes_of(fake_github, action):
    """List the writes that GitHub gets while `action` runs."""
    fake_github.log.clear()
    action()
    return [str(write) for write in fake_github.writes]
