"""What the tests of polling do and look at."""

import json

from squad_fleet.github.markers import text_below
from tests.support.squads import FLEET

DAY = 86_400
STATUS_FILE = ".squad/log/fleet-status.md"


def propose(repo, issue, **options):
    branch = f"fix/issue-{issue.number}"
    repo.commit({f"{issue.number}.py": "pass\n"}, branch=branch)
    return repo.open_pull(branch, "Fix", f"Closes #{issue.number}", **options)


def states(member):
    return [each["state"] for each in member("poll", "--json").json["delegations"]]


def said(issue):
    return [text_below(comment.body) for comment in issue.comments]


def titled(member, start):
    return [issue for issue in member.issues if issue.title.startswith(start)]


def lead(hq, repos):
    children = [{"name": repo.partition("/")[2], "repo": repo} for repo in repos]
    hq.write({FLEET: json.dumps({"hq": hq.repo.name, "children": children})})


def writes_of(fake_github, action):
    fake_github.log.clear()
    action()
    return [str(write) for write in fake_github.writes]
