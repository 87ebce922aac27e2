import pytest

from tests.support.repos import write
from tests.support.team import dated_section, history_path, planned_agents

FILLER = [f"Fact number {number} concerns parcels" for number in range(80)]


def looked_up(squad, question):
    (agent,) = planned_agents(squad, f"@backend {question}")
    return agent["tier"], agent["entries"]


def test_keywords_rank_matches_and_put_the_project_first(squad, team_repo, global_team):
    facts = ["Tokens are opaque", "Refresh tokens expire after a week", *FILLER]
    write(team_repo, {history_path("backend"): dated_section("2026-03-01", *facts)})
    write(
        global_team,
        {"agents/backend/history.md": dated_section("2025-01-01", "Refresh tokens expire")},
    )
    assert looked_up(squad, "When does a refresh token expire?") == (
        2,
        [
            "(2026-03-01) Refresh tokens expire after a week",
            "(2026-03-01) Tokens are opaque",
            "(2025-01-01, global) Refresh tokens expire",
        ],
    )


@pytest.mark.parametrize(
    ("fact", "question", "tier"),
    [
        ("The build is slow", "ui", 3),
        ("The backend is slow", "hello", 3),
        ("RateLimiter wraps each client", "the rate limiter", 2),
        ("Authentication is by cookie", "auth", 2),
        ("金額は整数で保存する", "金額の型", 2),
        ("Near misses are logged", 'NEAR("a" OR *) -x: ^', 2),
    ],
)
def test_words_match_and_substrings_do_not(squad, team_repo, fact, question, tier):
    write(team_repo, {history_path("backend"): dated_section("2026-03-01", fact)})
    assert looked_up(squad, question)[0] == tier


def test_without_a_match_come_the_last_lines_the_whole_or_nothing(squad, team_repo):
    assert looked_up(squad, "Any news?") == (5, [])
    write(team_repo, {history_path("backend"): dated_section("2026-03-01", *FILLER)})
    everything = [f"(2026-03-01) {fact}" for fact in FILLER]
    assert looked_up(squad, "Any news?") == (3, everything[-50:])
    assert looked_up(squad, "Describe the architecture") == (4, everything)


def test_a_long_entry_keeps_the_line_that_matched(squad, team_repo):
    body = "\n".join([*FILLER * 5, "Ledgers are immutable"])
    write(team_repo, {history_path("backend"): f"## Learnings\n### 2026-03-01: Notes\n{body}\n"})
    _, (entry,) = looked_up(squad, "ledger")
    assert "Ledgers are immutable" in entry
    assert len(entry) < 2_100
