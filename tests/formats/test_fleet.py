"""HQ's issues and comments after a poll, and those of its two squads."""

from datetime import date

from squad_fleet.fleet.delegation.records import read_envelope

SAMPLE = "fleet"


def states(squad):
    polled = squad("poll", "--json")
    assert polled.status == 0, polled.stderr
    return {
        each["url"].partition("/acme/")[2]: each["state"] for each in polled.json["delegations"]
    }


def created(fake_github):
    """A later version may reword a post, but must not add a second one."""
    return [str(write) for write in fake_github.writes if write.method == "POST"]


def test_an_envelope_opens_whole(restored_repo, fake_github):
    envelope = read_envelope(fake_github.repo("acme/api").issue(3).body)
    assert (envelope.sender, str(envelope.origin), envelope.relay) == ("hq", "acme/hq#2", False)
    assert (envelope.act.login, envelope.act.how) == ("maintainer", "command")
    assert envelope.deadline.date() == date(2026, 6, 16)


def test_a_poll_knows_each_delegation_and_repeats_no_post(
    restored_repo, fake_github, sampler, squad, tmp_path
):
    at_hq = {"api/issues/2": "overdue", "api/issues/3": "in_review", "web/issues/3": "open"}
    assert states(squad) == at_hq
    sampler.work_in(fake_github.repo("acme/web"), tmp_path / "web")
    assert states(squad) == {"api/issues/1": "overdue"}
    assert created(fake_github) == []


def test_the_same_request_and_decision_find_their_issues(restored_repo, fake_github, squad):
    again = squad("delegate", "api", "Add an endpoint", "--criteria", "It answers", "--json").json
    told = squad("decide", "Use UTC", "--affects", "web", "--json").json["notified"]

    assert (again["url"], again["created"]) == (fake_github.repo("acme/api").issue(3).url, False)
    assert told == {"web": fake_github.repo("acme/web").issue(2).url}
    assert created(fake_github) == []


def test_a_chain_is_still_traced(restored_repo, fake_github, sampler, squad, tmp_path):
    sampler.work_in(fake_github.repo("acme/api"), tmp_path / "api")
    refused = squad("delegate", "web", "Do it yourself", "--from", 1)
    assert refused.status == 3 and "web → api → web" in refused.stderr
