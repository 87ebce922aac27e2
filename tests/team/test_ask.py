import threading

import pytest

from squad_fleet.testing.model.steps import bash, http_error, result
from tests.support.repos import write
from tests.support.team import TOKEN, dated_section, history_path

ROLES = ["Lead", "Backend Engineer", "Frontend Engineer", "Tester", "Scribe"]


def test_specialists_answer_at_once_unseen_by_each_other_and_in_order(squad, team_repo, model):
    everyone_is_asked = threading.Barrier(3, timeout=20)

    def looking(role):
        return lambda request: (everyone_is_asked.wait(), bash(f"printf 'View of the {role}.'"))[1]

    for role in ROLES[1:4]:
        model.script(role, looking(role), lambda request: result(answer=request.last_output))
    write(team_repo, {history_path("tester"): dated_section("2026-03-01", "Sharing flaked twice")})
    done = squad("ask", "@tester @frontend @backend how should sharing work?")
    assert done.stdout == (
        "🔧 Backend Engineer:\n\nView of the Backend Engineer.\n\n"
        "🎨 Frontend Engineer:\n\nView of the Frontend Engineer.\n\n"
        "🧪 Tester:\n\nView of the Tester.\n"
    )
    assert ["flaked" in model.requests_of(role)[0].text for role in ROLES[1:4]] == [0, 0, 1]


def test_a_specialist_can_read_the_project_and_cannot_change_it(squad, team_repo, model):
    write(team_repo, {"app.py": "PRICE_IN_CENTS = 599\n"})
    look = bash("echo x > app.py; cat app.py")
    model.script("Lead", look, lambda request: result(answer=request.last_output))
    answer = squad("ask", "@lead what is the price?").stdout
    assert "Read-only file system" in answer
    assert "PRICE_IN_CENTS = 599" in answer


def test_the_global_charter_is_used_and_the_projects_serves_without_it(
    squad, team_repo, global_team, model
):
    model.script("Lead", result(answer="Yes."))
    write(team_repo, {".squad/agents/lead/charter.md": "Speak plainly."})
    write(global_team, {"agents/lead/charter.md": "Speak in verse.\n## Model\nPreferred: haiku"})
    squad("ask", "Hello?")
    write(global_team, {"agents/lead/charter.md": None})
    squad("ask", "Hello?")
    first, second = model.requests
    assert ("verse" in first.system, "plainly" in first.system) == (True, False)
    assert ("haiku" in first.model, "plainly" in second.system) == (True, True)


def test_citations_are_checked_against_the_history(squad, team_repo, model):
    write(
        team_repo,
        {
            history_path("lead"): dated_section(
                "2026-03-01", "Adopted refresh cookies after an audit"
            )
        },
    )
    true, invented = "2026-03-01 — refresh cookies adopted", "2026-03-01 — chose GraphQL"
    misdated = "2026-04-04 — refresh cookies adopted"
    model.script("Lead", result(answer=f"[history: {true}; {invented}] [history: {misdated}]"))
    (agent,) = squad("ask", "--json", "@lead cookies?").json["agents"]
    assert agent["unverified"] == [invented, misdated]
    assert agent["text"].startswith(f"[history: {true}] [unverified")


def test_one_failure_loses_no_other_answer(squad, team_repo, model):
    model.script("Backend Engineer", http_error(400))
    model.script("Tester", result(answer="Test the retry."))
    done = squad("ask", "@backend @tester retry?")
    assert done.status == 4
    assert "Backend Engineer:\n\nNo answer." in done.stdout
    assert "Test the retry." in done.stdout


def test_answers_can_be_piped_into_the_next_question(squad, team_repo, model):
    model.script("Tester", result(answer="Refunds are risky, says @frontend."))
    model.script("Lead", result(answer="Start there."))
    first = squad("ask", "@tester what is risky?", stdin="+def refund(): ...")
    second = squad("ask", "What comes first?", stdin=first.stdout)
    assert "+def refund()" in model.requests[0].task
    assert "Refunds are risky" in model.requests[1].task
    assert second.stdout == "🎯 Lead:\n\nStart there.\n"


def test_the_lead_reconciles_and_has_the_last_word(squad, team_repo, model):
    model.script("Backend Engineer", result(answer="[new-decision] Use polling."))
    model.script("Frontend Engineer", result(answer="Use sockets."))
    model.script("Lead", result(answer="[new-decision] Sockets it is."))
    shown = squad("ask", "--synthesize", "@backend @frontend live updates?").stdout
    assert "Use polling." in model.requests_of("Lead")[0].task
    assert "[proposal] Use polling." in shown
    assert shown.endswith("🎯 Lead, reconciling:\n\n[new-decision] Sockets it is.\n")


def test_the_scribe_never_decides(squad, team_repo, model):
    model.script("Scribe", result(answer="[New-Decision] Rename everything."))
    assert "[proposal] Rename everything." in squad("ask", "@scribe names?").stdout


def test_a_roadmap_asks_all_five_and_then_the_lead(squad, team_repo, model):
    model.script("Lead", result(answer="1. Ship."), when="Reconcile")
    for role in ROLES:
        model.script(role, result(answer=f"Wish of the {role}."))
    assert squad("roadmap", "Reach 1.0").stdout.endswith("\n\n1. Ship.\n")
    assert len(model.requests) == 6
    assert all(f"Wish of the {role}." in model.requests[-1].task for role in ROLES)


@pytest.mark.parametrize("question", ["parcels", "news?", "the architecture?"])
def test_a_huge_memory_makes_a_bounded_prompt_without_secrets(squad, team_repo, model, question):
    facts = [f"Fact {n} on parcels {'at length ' * 60}{TOKEN}" for n in range(2_000)]
    write(
        team_repo, {history_path("lead"): dated_section("2026-03-01", *facts, "parcels " * 50_000)}
    )
    model.script("Lead", result(answer="Yes."))
    assert squad("ask", f"@lead {question}").status == 0
    assert 1_000 < len(model.requests[0].text) < 50_000
    assert TOKEN not in model.requests[0].text
