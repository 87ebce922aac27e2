import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from hashlib import sha256

import pytest

from squad_fleet.core.files import write_file
from squad_fleet.team.memory import sync
from squad_fleet.team.memory.learnings import TeamLearning, run_file
from squad_fleet.testing.model.steps import http_error, result
from tests.support.repos import git, write
from tests.support.team import TOKEN, dated_section, entry_counts, history_path

CENTS = "Money is stored as integer cents."
ANSWER = f"🔧 Backend Engineer:\n\nFloats drift.\n[new-decision] {CENTS}\n"
INBOX = ".squad/decisions/inbox/lead-ids.md"


@pytest.fixture
def scribe(model):
    model.script("Scribe", result(learnings=[]))
    return model


def merged_run(project, run, role, text, is_decision=False):
    learning = TeamLearning(role, text, is_decision, "2026-05-05")
    path, content = run_file(run, datetime(2026, 5, 5, tzinfo=UTC), [learning])
    write(project / ".squad", {path: content})
    return project / ".squad" / path


def text_of(project, path):
    return (project / path).read_bytes().decode()


def test_marked_and_distilled_learnings_are_kept_once(squad, team_repo, model):
    model.script("Scribe", result(learnings=[{"role": "Tester", "text": "Refunds flake."}]))
    assert squad("sync", "-", stdin=ANSWER).status == 0
    assert text_of(team_repo, history_path("backend")).endswith(f"\n\n## 2026-06-01\n\n- {CENTS}\n")
    assert f"### 2026-06-01: {CENTS}\n**By:** Backend\n" in text_of(
        team_repo, ".squad/decisions.md"
    )
    assert squad("sync", "-", "--json", stdin=ANSWER).json["added"] == []
    assert len(model.requests) == 1
    squad.clock.sleep(86_400)
    assert squad("sync", "-", "--json", stdin=ANSWER.upper()).json["added"] == []
    assert entry_counts(squad) == {"Lead": 0, "Backend": 1, "Frontend": 0, "Tester": 1, "Scribe": 0}


@pytest.mark.parametrize(
    "transcript",
    [
        f"Backend:\n## Test plan\n- Frontend: no change\n\n[new-decision] {CENTS}",
        f"**Backend:** [new-decision] {CENTS}",
        f"## Backend Engineer\n- {CENTS} [new-decision]\n- Something else.",
        "Backend:\n**[new-decision]** Money is stored\nas integer cents.\nand more",
        f'Mark decisions with "[new-decision]" please.\n{ANSWER}',
        json.dumps({"message": {"role": "assistant", "content": [{"text": ANSWER}]}}) + "\n{cut",
    ],
)
def test_a_decision_is_found_however_the_transcript_puts_it(squad, team_repo, scribe, transcript):
    write(team_repo, {"talk.txt": transcript})
    assert squad("sync", "talk.txt", "--json").json["added"] == [
        {"path": "agents/backend/history.md", "text": CENTS},
        {"path": "decisions.md", "text": CENTS},
    ]


def test_local_handoffs_are_read_without_being_named(squad, team_repo, scribe):
    handoff = "# Squad Handoff\n## 4. Test Report\n- [new-decision] Clocks are injected.\n"
    write(team_repo, {".contextkit/squad/handoff.md": handoff})
    squad("sync")
    assert entry_counts(squad)["Tester"] == 1


def test_what_the_scribe_marks_is_only_a_note(squad, team_repo, scribe):
    squad("sync", "-", stdin="📝 Scribe:\n[new-decision] Rename everything.")
    assert (entry_counts(squad)["Scribe"], squad("status", "--json").json["decisions"]) == (1, 0)


def test_a_failing_model_loses_no_marked_decision_and_is_tried_again(squad, team_repo, model):
    replies = iter([http_error(400), result(learnings=[{"role": "Lead", "text": "Ship weekly."}])])
    model.script("Scribe", lambda request: next(replies))
    assert (squad("sync", "-", stdin=ANSWER).status, entry_counts(squad)["Backend"]) == (4, 1)
    assert squad("sync", "-", stdin=ANSWER).status == 0
    assert sum(entry_counts(squad).values()) == 2


def test_a_secret_is_neither_sent_nor_written(squad, team_repo, model, home):
    model.script("Scribe", result(learnings=[{"role": "Lead", "text": f"Also {TOKEN}"}]))
    done = squad("sync", "-", stdin=f"{ANSWER}[new-decision] Deploy with {TOKEN}")
    assert "contains a GitHub token" in done.stderr
    assert sum(entry_counts(squad).values()) == 1
    files = [
        file for top in (team_repo / ".squad", home) for file in top.rglob("*") if file.is_file()
    ]
    assert not any(TOKEN.encode() in file.read_bytes() for file in files)
    assert TOKEN not in model.requests[0].text


def test_an_inbox_file_with_a_secret_is_left_where_it_is(squad, team_repo):
    write(team_repo, {INBOX: f"# Deploy\nUse {TOKEN}"})
    assert INBOX in squad("sync").stderr
    assert git(team_repo, "status", "--short", "-uall") == f"?? {INBOX}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("## 2026-05-05\r\n- Old", "## 2026-05-05\r\n- Old\r\n- New\r\n"),
        ("\ufeff## 2026-01-01\n- Old\n", "\ufeff## 2026-01-01\n- Old\n\n## 2026-05-05\n\n- New\n"),
        (
            "## Learnings\n### Old\nText\n\n## References\n",
            "## Learnings\n### Old\nText\n\n### 2026-05-05\n\n- New\n\n## References\n",
        ),
    ],
)
def test_an_entry_is_written_in_the_files_own_dialect(squad, team_repo, before, after):
    write(team_repo, {history_path("tester"): before})
    merged_run(team_repo, "issue-1", "Tester", "New")
    squad("sync")
    assert text_of(team_repo, history_path("tester")) == after


@pytest.mark.parametrize(
    ("log", "added"),
    [
        (dated_section("2026-01-01", "Old"), f"## 2026-05-05\n\n- {CENTS}\n"),
        ("## 2026-01-01: Old\nText\n", f"\n## 2026-05-05: {CENTS}\n**By:** Architect\n"),
    ],
)
def test_a_decision_is_written_in_the_logs_own_dialect(squad, team_repo, log, added):
    write(team_repo, {".squad/decisions.md": log})
    merged_run(team_repo, "issue-1", "Architect", CENTS, is_decision=True)
    squad("sync")
    assert text_of(team_repo, ".squad/decisions.md").startswith(log + added)


def test_two_decisions_under_one_heading_are_both_kept(squad, team_repo):
    write(
        team_repo, {INBOX: "# Ids\nUse UUIDs.", INBOX.replace("lead", "z"): "# Ids\nNever reuse."}
    )
    squad("sync")
    assert squad("status", "--json").json["decisions"] == 2
    assert not list((team_repo / INBOX).parent.iterdir())


def test_a_run_file_from_a_newer_version_is_refused(squad, team_repo):
    file = merged_run(team_repo, "issue-1", "Tester", "New")
    file.write_text(file.read_text().replace("version 1", "version 2"))
    done = squad("sync")
    assert (done.status, "newer" in done.stderr, file.exists()) == (2, True, True)


@pytest.mark.parametrize("writes_before_the_kill", range(4))
def test_a_killed_sync_is_completed_by_the_next(
    squad, team_repo, scribe, monkeypatch, writes_before_the_kill
):
    run = merged_run(team_repo, "issue-1", "Tester", "Refunds flake.")
    write(team_repo, {INBOX: "# Ids\nUse UUIDs."})
    allowed = iter(range(writes_before_the_kill + 1))

    def dying(file, content):
        write_file(file, content)
        if next(allowed) == writes_before_the_kill:
            raise OSError("killed")

    with monkeypatch.context() as patch:
        patch.setattr(sync, "write_file", dying)
        assert squad("sync", "-", stdin=ANSWER).status == 1
    assert squad("sync", "-", stdin=ANSWER).status == 0
    assert (sum(entry_counts(squad).values()), squad("status", "--json").json["decisions"]) == (
        2,
        2,
    )
    assert (len(scribe.requests), run.exists()) == (1, False)


def test_two_syncs_at_once_lose_nothing_and_need_no_model(squad, team_repo):
    for name in "ab":
        write(
            team_repo,
            {name: "".join(f"Tester: [new-decision] Rule {name}{n}.\n" for n in range(20))},
        )
    merged_run(team_repo, "issue-1", "Tester", "Refunds flake.")
    with ThreadPoolExecutor() as pool:
        assert [done.status for done in pool.map(lambda name: squad("sync", name), "ab")] == [0, 0]
    assert (entry_counts(squad)["Tester"], squad("status", "--json").json["decisions"]) == (41, 40)


def test_the_first_version_of_each_stored_format_is_read(squad, team_repo, scribe):
    run = "<!-- squad-fleet learnings, version 1 -->\n# Learned in issue-12\n\n## 2026-05-05\n\n"
    digest = sha256(b"[new-decision] Forgotten on purpose.").hexdigest()[:32]
    files = {
        "learnings/issue-12.md": f"{run}- **Architect:** [new-decision] {CENTS}\n",
        "synced.json": json.dumps({"version": 1, "read": [digest]}),
    }
    write(team_repo / ".squad", files)
    added = squad("sync", "-", "--json", stdin="[new-decision] Forgotten on purpose.").json["added"]
    assert [addition["text"] for addition in added] == [CENTS, CENTS]
