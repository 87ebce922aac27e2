import httpx
import pytest


def open_issue(api):
    return api.post("issues", json={"title": "Bug"})


def test_a_failure_strikes_once_and_before_the_write(fake_github, repo, bot):
    fake_github.when("POST .*/issues$").fail()
    assert [open_issue(bot).status_code for _ in range(2)] == [502, 201]
    assert len(repo.issues) == 1


def test_a_lost_answer_leaves_the_write_applied(fake_github, repo, bot):
    fake_github.on_write(1).lose_answer()
    with pytest.raises(httpx.RemoteProtocolError):
        open_issue(bot)
    assert len(repo.issues) == 1
    assert [(str(write), write.status) for write in fake_github.writes] == [
        ("POST /repos/acme/app/issues", 0)
    ]


def test_reads_do_not_count_towards_the_numbered_write(fake_github, repo, bot):
    fake_github.on_write(2).limit(retry_after=7)
    answers = [bot.get("issues"), open_issue(bot), bot.get("issues"), open_issue(bot)]
    assert [answer.status_code for answer in answers] == [200, 201, 200, 403]
    assert answers[-1].headers["retry-after"] == "7"


def test_callbacks_run_around_a_write_and_may_send_requests_themselves(
    fake_github, repo, bot, person
):
    seen = []

    def count():
        seen.append(len(person.get("issues").json()))

    fake_github.on_write(1).before(count).after(count)
    open_issue(bot)
    assert seen == [0, 1]
