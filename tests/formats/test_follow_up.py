"""A pull request whose request was answered, and whose CI failed three times."""

SAMPLE = "follow_up"


def test_nothing_is_worked_on_or_said_again(restored_repo, squad, model):
    pull = restored_repo.pull(2)
    said, head = [comment.body for comment in pull.comments], pull.head_sha
    restored_repo.run_workflow(pull.head, "failure", log="Again")

    done = squad("run", "--issue", 1, "--json").json

    assert (done["outcome"], done["pull_request_url"]) == ("done", pull.url)
    assert ([comment.body for comment in pull.comments], pull.head_sha) == (said, head)
    assert "after 2 attempts" in said[-1]
    assert (model.requests, len(restored_repo.issue(1).comments)) == ([], 1)
