"""A local batch that was killed in its second task, and what the machine and the team kept."""

from tests.formats.recorders import CHAT, TRANSCRIPT
from tests.support.repos import git
from tests.support.team import entry_counts

SAMPLE = "local"


def test_the_batch_goes_on_with_the_tester_of_its_second_task(restored_repo, squad, roles, model):
    roles.rest()

    done = squad("run", "--json").json

    assert (done["outcome"], len(done["tasks"])) == ("done", 2)
    assert model.conversations == ["Tester", "Reviewer", "Doc Writer"]
    assert git(squad.cwd, "log", "--format=%s", f"main..{done['branch']}").splitlines() == [
        "fix: round the total",
        "fix: count every item in the total",
    ]
    assert git(squad.cwd, "show", f"{done['branch']}:rounding.py") == "DIGITS = 2"


def test_the_conversations_tasks_are_shown_without_asking_again(restored_repo, squad, model):
    squad("reset", "--yes")
    shown = squad("run", "--from-conversation", "-", stdin=CHAT)
    assert "1. count quantities\n2. round the total" in shown.stderr and model.requests == []


def test_a_synced_transcript_is_not_read_again(restored_repo, squad, model):
    assert squad("sync", "-", "--json", stdin=TRANSCRIPT).json["added"] == []
    assert (entry_counts(squad)["Backend"], model.requests) == (1, [])


def test_spend_that_only_this_machine_knows_is_counted(restored_repo, squad):
    report = squad("budget", "--json").json
    assert report["runs"] == 4 and {"Scribe", "Developer"} <= set(report["by_role"])
