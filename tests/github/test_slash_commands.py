import pytest

from squad_fleet.github.slash_commands import ApprovalAnswer, Verb, approval_answer_in, command_in


@pytest.mark.parametrize("start", ["/squad ", "/squad: ", "/Squads, ", "`/squad ", "/squad `"])
def test_an_answer_may_start_like_any_other_command(start):
    approval, denial = f"{start}approve 0123456789 pr.create", f"{start}deny 0123456789-2`"

    assert (command_in(approval), command_in(denial)) == (Verb.APPROVE, Verb.DENY)
    assert approval_answer_in(approval) == ApprovalAnswer(True, "0123456789", "pr.create")
    assert approval_answer_in(denial) == ApprovalAnswer(False, "0123456789-2", "")


@pytest.mark.parametrize(
    "body",
    [
        "/squad approve",
        "/squad: approve it",
        "/squad approve 012345678",
        "/squad approve 0123456789a",
        "/squad approve 0123456789?",
        "/squad approve, 0123456789",
        "/squad approve\n0123456789",
        "/squad\napprove 0123456789",
    ],
)
def test_an_approval_needs_the_exact_id_on_the_first_line(body):
    assert (command_in(body), approval_answer_in(body)) == (Verb.APPROVE, None)


@pytest.mark.parametrize("word", ["stop", "approved", "explain"])
def test_no_other_command_answers_a_request(word):
    assert approval_answer_in(f"/squad {word} 0123456789") is None
