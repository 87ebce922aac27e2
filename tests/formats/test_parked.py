"""An issue that waits for a declined delegation, and one that no machine can take."""

from squad_fleet.testing.model.steps import http_error

SAMPLE = "parked"


def test_the_issue_waits_until_its_child_is_completed(
    restored_repo, fake_github, squad, roles, model
):
    assert "acme/lines#1 (lines) is declined" in squad("run", "--issue", 1, "--json").json["reason"]
    assert (len(restored_repo.issue(1).comments), model.requests) == (3, [])

    (child,) = fake_github.repo("acme/lines").issues
    child.reopen()
    child.close("completed")
    roles.architect(http_error(400))  # no need to go further
    squad("run", "--issue", 1)

    assert model.conversations == ["Architect"]
    assert "acme/lines#1" in model.requests[0].task and "completed" in model.requests[0].task


def test_the_lack_of_a_machine_is_not_told_twice(restored_repo, runner):
    issue = restored_repo.issue(2)
    issue.unlabel("squad-ready")
    issue.label("squad-ready")

    (job,) = runner.drain()

    assert "No capable machine" in job.stdout + job.stderr
    assert ["No capable machine" in comment.body for comment in issue.comments] == [True]
