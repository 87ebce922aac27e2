"""A posted plan, and a request for one that was declined."""

SAMPLE = "plan"


def test_the_plan_is_built_without_paying_for_it_again(restored_repo, squad, roles, model):
    roles.small()

    assert squad("run", "--issue", 3, "--json").json["outcome"] == "done"

    assert model.conversations == ["Developer", "Reviewer"]
    task = model.requests_of("Developer")[0].task
    assert "Multiply by the count." in task and "2\t    return sum(price" in task


def test_the_declined_request_is_not_answered_again(restored_repo, squad, model):
    said = len(restored_repo.issue(1).comments)

    assert squad("run", "--issue", 1, "--json").json["outcome"] == "done"

    assert (len(restored_repo.issue(1).comments), model.requests) == (said, [])
