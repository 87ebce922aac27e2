import json
import re
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.core.errors import Refused, SquadError
from squad_fleet.core.gate import AwaitingApproval, PolicyAction
from squad_fleet.core.repos import IssueRef
from squad_fleet.github import comments
from squad_fleet.github.slash_commands import approval_answer_in
from squad_fleet.governance.approvals.comments import split_for_comments
from squad_fleet.services.governance import (
    answer_approval,
    gate_for,
    overlooked_approvals,
    spending,
)
from squad_fleet.testing.server import HttpResponse, LoopbackServer
from tests.support.definitions import PATH, definition
from tests.support.repos import git, make_repo

POLICY = (
    "{channel: '#Ops', notify: ['@maintainer', '@on-call', '@here'],"
    " policy: {auto: [memory.update], notify: [issue.create], confirm: [delegation.create]},"
    " thresholds: {spend: 4, bulk_actions: 10, files_changed: 20}}"
)
CONFIG = """[governance.slack]
webhooks = { ops = "OPS_HOOK" }
users = { "@maintainer" = "U0123", on-call = "S0456" }
"""
PUSH = PolicyAction("commit.push", "Push the fix", "tree abc\n+fixed", issue=1)
DELEGATION = PolicyAction("delegation.create", "Ask sales", "Price it", resume={"fleet": "sales"})
MCP = PolicyAction("mcp.notes.add", "Add a note", '{"text": "hi"}', issue=1)


@pytest.fixture
def repo(fake_github, squad):
    files = {PATH: definition(approvals=POLICY), ".squad/config.toml": CONFIG}
    repo = fake_github.create_repo("acme/app", files, roles={"triager": "triage"})
    repo.clone(squad.cwd)
    repo.open_issue("Fix it", "Please")
    squad.env |= fake_github.environment(repo)
    return repo


@pytest.fixture
def attempt(open_context):
    """Runs a command that does `action`, and says how it ended."""

    def run(action, **host_options):
        try:
            with open_context(**host_options) as context, gate_for(context).permit(action):
                return "done"
        except AwaitingApproval:
            return "waits"
        except Refused as refusal:
            return str(refusal)

    return run


@pytest.fixture
def deliver_comment(open_context):
    """Delivers the event of one comment, by default the issue's last."""

    def deliver(issue, index=-1):
        with open_context() as context:
            comment = comments.list_comments(context.github, IssueRef("acme/app", issue.number))[
                index
            ]
            return answer_approval(context, issue.number, comment)

    return deliver


@pytest.fixture
def slack(squad):
    received = []

    def receive(request):
        received.append(json.loads(request.body)["text"])
        return HttpResponse(200, b"ok")

    with LoopbackServer(receive) as server:
        squad.env["OPS_HOOK"] = f"{server.url}/services/dummy"
        yield received


def approval(post):
    return re.search(r"`(/squad approve [^`]+)`", post.body)[1]


@pytest.fixture
def asked(repo, attempt):
    """The issue on which a push waits."""
    assert attempt(PUSH) == "waits"
    return repo.issue(1)


def test_a_writers_approval_resumes_the_work_once(asked, attempt, deliver_comment, repo):
    [request] = asked.comments
    assert "+fixed" in request.body
    asked.comment(approval(request))

    resume = deliver_comment(asked)
    assert (resume.action, resume.issue, resume.by) == ("commit.push", 1, "maintainer")
    assert [attempt(PUSH), attempt(PUSH), deliver_comment(asked)] == ["done", "done", None]

    asked.comment(approval(request))
    assert (deliver_comment(asked), len(asked.comments)) == (None, 3)
    audit = repo.git.read("refs/squad/state", "audit/2026-06-01.jsonl").splitlines()
    assert [json.loads(line)["event"] for line in audit] == ["asked", "approved", "done"]


def test_an_approval_survives_a_lost_event_and_a_crash(asked, attempt, open_context):
    asked.comment(approval(asked.comments[0]))
    with (
        pytest.raises(KeyboardInterrupt),
        open_context() as context,
        gate_for(context).permit(PUSH),
    ):
        raise KeyboardInterrupt

    assert (attempt(PUSH), len(asked.comments)) == ("done", 2)


def test_only_a_writers_own_unedited_words_count(asked, attempt, deliver_comment, clock):
    command = approval(asked.comments[0])
    for author in ["stranger", "triager", "github-actions[bot]"]:
        asked.comment(command, by=author)
        assert deliver_comment(asked) is None
    asked.comment(f"> {command}\n\nShould we?")
    asked.comment("Thanks")
    clock.sleep(5)
    asked.comments[-1].edit(command)

    assert (deliver_comment(asked), attempt(PUSH)) == (None, "waits")


def test_an_approval_does_not_hold_for_changed_content(asked, attempt):
    asked.comment(approval(asked.comments[0]))

    assert attempt(replace(PUSH, content="tree abd\n+backdoor")) == "waits"
    assert approval(asked.comments[-1]) != approval(asked.comments[0])


def test_a_denial_ends_it_until_it_lapses(
    asked, attempt, deliver_comment, clock, fake_github, repo, squad
):
    command = approval(asked.comments[0])
    asked.comment(command.replace("approve", "deny"))
    assert deliver_comment(asked) is None
    assert "was denied" in asked.comments[-1].body
    asked.comment(command)
    assert deliver_comment(asked) is None
    assert "denied by maintainer" in attempt(PUSH)

    clock.sleep(8 * 86_400)
    squad.env |= fake_github.environment(repo)
    assert attempt(PUSH) == "waits"


def test_confirm_needs_the_actions_name_and_hands_back_what_to_resume(
    repo, attempt, deliver_comment
):
    assert [attempt(DELEGATION), attempt(DELEGATION)] == ["waits", "waits"]
    _, own = repo.issues
    own.comment(approval(own).removesuffix(" delegation.create"))
    assert deliver_comment(own) is None
    assert "has to name it" in own.comments[-1].body

    own.comment(approval(own))

    assert deliver_comment(own).resume == {"fleet": "sales"}
    assert (own.state, attempt(DELEGATION), len(repo.issues)) == ("closed", "done", 2)


def test_answers_whose_events_were_lost_are_applied(repo, asked, attempt, open_context):
    def overlooked():
        with open_context() as context:
            return [request.action for request in overlooked_approvals(context)]

    assert (attempt(DELEGATION), overlooked()) == ("waits", [])
    _, own = repo.issues
    asked.comment(approval(asked.comments[0]))
    own.comment(approval(own))

    assert overlooked() == ["commit.push", "delegation.create"]
    assert own.state == "closed"
    assert overlooked() == []  # the job that they started may still be at work
    assert [attempt(PUSH), attempt(DELEGATION)] == ["done", "done"]


def test_each_mcp_call_needs_an_approval_of_its_own(repo, attempt):
    issue = repo.issue(1)
    attempt(MCP)
    issue.comment(approval(issue.comments[0]))
    assert [attempt(MCP), attempt(MCP)] == ["done", "waits"]

    issue.comment(approval(issue.comments[0]))
    assert attempt(MCP) == "waits"


def test_thresholds_raise_an_automatic_action_and_a_cheaper_rerun_still_waits(repo, attempt):
    update = PolicyAction("memory.update", "Remember", "a", issue=1, count=9, files_changed=19)

    assert attempt(update) == "done"
    assert attempt(replace(update, count=10)) == "waits"
    assert attempt(replace(update, content="b", files_changed=20)) == "waits"
    assert attempt(replace(update, content="c", cost_usd=4)) == "waits"
    assert attempt(replace(update, content="c")) == "waits"


def test_a_run_that_may_pass_the_spend_threshold_asks_before_its_first_call(repo, open_context):
    with (
        open_context() as context,
        spending(context, "issue", issue=1) as meter,
        pytest.raises(AwaitingApproval),
        meter.call("Developer", "claude-haiku-5-5", 10),
    ):
        pass

    assert "Spend up to $5.00" in repo.issue(1).comments[0].body


def test_slack_is_told_once_escaped_and_without_the_content(repo, attempt, slack):
    action = replace(PUSH, summary="<!channel> & <http://a|b>")
    attempt(action)
    attempt(action)

    [text] = slack
    assert text.startswith("<@U0123> <!subteam^S0456> @\u200bhere commit.push")
    assert "&lt;!channel&gt; &amp; &lt;http://a|b&gt;" in text
    assert ("+fixed" in text, "/acme/app/issues/1" in text) == (False, True)


def test_a_failing_webhook_stops_nothing_and_stays_secret(repo, open_context):
    with (
        LoopbackServer(lambda request: HttpResponse(404)) as server,
        open_context(env={"OPS_HOOK": f"{server.url}/dummy-secret"}) as context,
        pytest.raises(AwaitingApproval),
        gate_for(context).permit(PUSH),
    ):
        pass

    log = context.host.stderr.getvalue()
    assert ("OPS_HOOK answered 404" in log, "dummy-secret" in log) == (True, False)


def test_notify_goes_ahead_and_says_so_once(repo, attempt, slack):
    action = PolicyAction("issue.create", "Open a follow-up for @everyone", "text", issue=1)

    assert [attempt(action), attempt(action)] == ["done", "done"]
    [notice] = repo.issue(1).comments
    assert ("went ahead" in notice.body, "@everyone" in notice.body, len(slack)) == (True, False, 1)


def test_private_content_never_reaches_a_public_repository(repo, attempt, fake_github):
    secret = replace(DELEGATION, summary="Ask acme/merger", private=True)

    assert "acme/app is public" in attempt(secret)
    assert fake_github.writes == []
    assert attempt(secret, tty=True, stdin="delegation.create\n") == "done"
    assert "merger" not in repo.git.run("log", "--patch", "refs/squad/state")


def test_all_of_a_long_content_is_shown_with_hidden_characters_spelled_out(repo, attempt):
    lines = [f"+line {number} ```" for number in range(6000)]
    attempt(replace(PUSH, content="\n".join([*lines, "+admin\u202e"])))

    first, second = (comment.body.split("\n") for comment in repo.issue(1).comments)
    assert [line for line in first + second if line[:1] == "+"] == [*lines, r"+admin\u202e"]


@pytest.mark.parametrize("write", [1, 2, 3])
def test_a_kill_after_any_write_leaves_one_request(repo, attempt, fake_github, slack, write):
    def cut_off():
        fake_github.when(".", times=None).fail(401)

    fake_github.on_write(write).after(cut_off)
    with suppress(SquadError):
        attempt(PUSH)
    fake_github.faults.clear()

    assert (attempt(PUSH), len(repo.issue(1).comments)) == ("waits", 1)
    assert len(slack) == 1


def test_a_terminal_asks_and_needs_no_github(squad, attempt):
    make_repo(squad.cwd, {PATH: definition(approvals=POLICY)})

    assert "Run the command in a terminal" in attempt(PUSH)
    assert "not approved" in attempt(PUSH, tty=True, stdin="\n")
    assert "not approved" in attempt(DELEGATION, tty=True, stdin="y\n")
    assert [attempt(PUSH, tty=True, stdin="y\n"), attempt(PUSH)] == ["done", "done"]


def test_without_a_policy_everything_is_allowed_and_nothing_written(squad, attempt):
    assert attempt(PUSH) == "done"
    make_repo(squad.cwd, {PATH: definition()})

    assert (attempt(PUSH), git(squad.cwd, "for-each-ref", "refs/squad")) == ("done", "")


@given(st.text(), st.sampled_from(["approve", "APPROVE", "deny"]), st.sampled_from(["", " ", "`"]))
def test_a_command_counts_on_the_first_line_only(rest, verb, around):
    typed = f"{around}/squad  {verb} 0123456789-2{around}"

    assert approval_answer_in(f"{typed}\r\n{rest}").request == "0123456789-2"
    assert approval_answer_in(f"Look{rest}\n{typed}") is None


@given(st.text("`a\n", max_size=4), st.integers(0, 40_000))
def test_parts_add_up_to_the_content(piece, times):
    assert "".join(split_for_comments(piece * times)) == piece * times


def test_an_issue_waits_for_its_pull_request_and_pays_no_role_twice(
    squad, shop, issue, roles, model
):
    policy = "{policy: {auto: [commit.push], approve: [pr.create]}}"
    shop.commit({PATH: definition(budget="{daily: 9}", approvals=policy)}, "Add a squad")
    roles.rest()

    assert (squad("run", "--issue", issue.number).status, shop.pulls) == (4, [])
    paid_for = len(model.requests)
    issue.comment(approval(next(c for c in issue.comments if "Approval needed" in c.body)))

    assert squad("run", "--issue", issue.number).status == 0
    assert (len(shop.pulls), len(model.requests)) == (1, paid_for)
    report = squad("budget", "--json").json
    assert (report["runs"], report["reserved"], list(report["by_issue"])) == (1, 0, ["#1"])
