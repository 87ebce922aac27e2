import pytest

from tests.support.repos import write
from tests.support.squads import FLEET, MANIFEST, manifest

pytestmark = pytest.mark.contract


def test_a_delegation_is_polled_to_its_end_over_rest(squad, emulated_github):
    hq = emulated_github.create_repo("hq")
    api = emulated_github.create_repo("api", {MANIFEST: manifest("api", "maintainer/api")})
    write(squad.cwd, {FLEET: '{"children": [{"name": "api", "repo": "maintainer/api"}]}'})
    squad.env |= emulated_github.environment("maintainer/hq")

    def poll():
        result = squad("poll", "--json")
        assert result.status == 0, result.stderr
        return [each["state"] for each in result.json["delegations"]], result.json["requests"]

    assert squad("delegate", "api", "Add an endpoint").status == 0
    assert poll()[0] == ["open"]
    assert poll()[1]["writes"] == 0

    api.create_git_ref("refs/heads/work", api.get_branch("main").commit.sha)
    api.create_file("endpoint.py", "feat: add an endpoint", "pass\n", branch="work")
    pull = api.create_pull("main", "work", title="Add an endpoint", body="Closes #1")
    assert poll()[0] == ["in_review"]
    assert "waiting for review" in hq.get_issue(2).body

    pull.merge()
    api.get_issue(1).edit(state="closed", state_reason="completed")
    assert poll()[0] == ["completed"]
    (comment,) = hq.get_issue(1).get_comments()
    assert "Merged: [maintainer/api#2]" in comment.body
    assert hq.get_issue(1).state == "closed"
