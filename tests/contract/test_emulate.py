import pytest

from tests.support.pygithub import pygithub

pytestmark = pytest.mark.contract


def issue_lifecycle(repo):
    """What a client can observe of one issue's life."""
    issue = repo.create_issue("Bug", "It fails", labels=["bug"])
    issue.create_comment("Seen here too").edit("Seen here, too")
    issue.add_to_labels("urgent")
    issue.remove_from_labels("bug")
    issue.edit(state="closed", state_reason="not_planned")
    (seen,) = repo.get_issues(state="closed", labels=["urgent"])
    return {
        "open": list(repo.get_issues()),
        "issue": (seen.number, seen.user.login, seen.state_reason, seen.comments),
        "labels": [label.name for label in seen.labels],
        "comments": [comment.body for comment in seen.get_comments()],
        "events": [event.event for event in seen.get_events()][-3:],
        "file": repo.get_contents("docs/a.md").decoded_content,
    }


def test_the_simulator_tells_the_same_story_as_emulate(fake_github, emulated_github):
    fake_github.observers.clear()  # PyGithub adds labels in a form that the description has dropped
    files = {"docs/a.md": "Text\n"}
    fake_github.create_repo("acme/app", files)
    ours = pygithub(fake_github.api_url, fake_github.personal_token()).get_repo("acme/app")
    assert issue_lifecycle(ours) == issue_lifecycle(emulated_github.create_repo("app", files))
