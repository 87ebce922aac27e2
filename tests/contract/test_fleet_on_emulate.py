import pytest

from tests.support.squads import MANIFEST, manifest

pytestmark = pytest.mark.contract


def test_discover_and_delegate_work_against_a_server_that_we_did_not_write(squad, emulated_github):
    app, platform = (
        emulated_github.create_repo(
            name, {MANIFEST: manifest(name, f"maintainer/{name}", labels=[name])}
        )
        for name in ("app", "platform")
    )
    emulated_github.create_repo("no-squad")
    parent = app.create_issue("Monitor logins")
    squad.env |= emulated_github.environment(app.full_name)

    found = squad("discover", "--org", "maintainer", "--json").json
    assert ([each["name"] for each in found["squads"]], found["problems"]) == (
        ["app", "platform"],
        [],
    )

    assert squad("registry", "add", "platform", platform.full_name).status == 0
    for created in (True, False):
        result = squad("delegate", "platform", "Add metrics", "--from", parent.number, "--json")
        assert (result.status, result.json["created"]) == (0, created)
    (child,) = platform.get_issues()
    assert child.title == "[cross-squad] Add metrics"
    assert {"squad:cross-squad", "platform"} <= {label.name for label in child.labels}
    (acknowledgement,) = parent.get_comments()
    assert child.html_url in acknowledgement.body
    assert [label.name for label in parent.get_labels()] == ["squad:delegated"]

    back = ["delegate", "app", "You do it", "--from", child.number, "--org", "maintainer"]
    refused = squad(*back, env={"GITHUB_REPOSITORY": platform.full_name})
    assert refused.status == 3
    assert "app → platform → app" in refused.stderr
