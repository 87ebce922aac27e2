from dataclasses import FrozenInstanceError

import pytest

from tests.support.repos import write

CONFIG = ".squad/config.toml"


def test_the_trusted_context_leaves_the_first_one_as_it_was(squad, make_github_repo, open_context):
    make_github_repo({CONFIG: "budget = 1"})
    write(squad.cwd, {CONFIG: "budget = 9\ntrusted_bots = ['mine[bot]']"})
    with open_context() as context:
        trusted = context.trusted()
        assert (trusted.config.budget, trusted.github.settings.trusted_bots) == (1, [])
        assert (context.config.budget, context.github.settings.trusted_bots) == (9, ["mine[bot]"])
        assert trusted is context.trusted() is trusted.trusted()
        assert trusted.workspace is context.workspace and trusted.spent is context.spent
        with pytest.raises(FrozenInstanceError):
            context.works_here = True


def test_a_poll_keeps_its_reserve_when_the_default_branch_has_another_config(
    squad, fake_github, make_github_repo
):
    repo = make_github_repo({CONFIG: "budget = 1"})
    write(squad.cwd, {CONFIG: "budget = 2"})
    for number in range(20):
        repo.open_issue(f"Task {number}").label("squad-ready")
    token, reserve = squad.env["GITHUB_TOKEN"], 200
    fake_github.limits.set_remaining(token, reserve + 35)
    result = squad("poll", "--work")
    assert "Using the config on main" in result.stderr
    assert fake_github.limits.remaining(token) == reserve
    assert result.status == 4 and "down to the reserve" in result.stderr


def test_a_poll_with_nothing_to_start_does_not_fetch_the_default_branch(
    squad, fake_github, make_github_repo
):
    make_github_repo({CONFIG: "budget = 1"})
    write(squad.cwd, {CONFIG: "budget = 2"})
    fake_github.log.clear()
    assert squad("poll").status == 0
    assert not [each for each in fake_github.log if not (each.route or "graphql" in each.path)]
    assert "Using the config" not in squad("poll", "--work").stderr
