from tests.support.shop import CRITERION, ROLES


def test_a_labelled_issue_becomes_a_verified_draft(squad, fake_github, shop, issue, roles, model):
    roles.rest()
    checkout_before = sorted(path.name for path in squad.cwd.iterdir())

    done = squad("run", "--issue", issue.number, "--json")

    assert (done.status, done.json["outcome"]) == (0, "done"), done.stderr
    assert model.finished == ROLES
    (pull,) = shop.pulls
    assert pull.draft
    assert (pull.head, pull.base) == ("fix/issue-1-total-ignores-quantities", "main")
    assert shop.git.run("log", "--format=%s", f"main..{pull.head}").split("\n")[0] == (
        "fix: count every item in the total"
    )
    changed = shop.git.run("diff", "--name-only", "main", pull.head).split()
    assert changed == ["README.md", "shop.py", "test_shop.py"]
    for row in [
        f"| Commit | `{pull.head_sha[:12]}` |",
        "| Result | 2 tests passed. |",
        "| Fails without the change | Yes",
        f"| {CRITERION} | `test_quantities` passed",
        "| Verdict | PASS |",
        "Doc Writer \\$0.0",
        "\nCloses #1\n",
    ]:
        assert row in pull.body
    (status,) = issue.comments
    assert f"**Next:** review [the draft pull request]({pull.url})" in status.body
    assert issue.labels == []
    assert sorted(path.name for path in squad.cwd.iterdir()) == checkout_before

    review = model.requests_of("Reviewer")[0].task
    assert CRITERION in review and "+    return sum(price * count" in review
    assert "2 tests passed" in review
    assert "multiplied" not in review and "Multiply by" not in review

    fake_github.log.clear()
    again = squad("run", "--issue", issue.number, "--json")
    assert again.json == done.json
    assert model.finished == ROLES
    assert [write for write in map(str, fake_github.writes) if "refs/squad/" not in write] == []
