import json
import sys
from pathlib import Path

from tests.support.repos import write
from tests.support.team import TOKEN, dated_section, history_path, planned_agents

SOURCE = (Path(__file__).parent / "memory_server.py").read_text()


def configure(project, source):
    config = f"""
        mounts = {json.dumps([sys.prefix, sys.base_prefix])}
        [team]
        memory_server = "memory"
        [mcp.memory]
        command = {json.dumps(sys.executable)}
        args = {json.dumps(["-c", source])}
    """
    write(project, {".squad/config.toml": config})


def test_synced_entries_are_found_by_meaning_on_a_real_server(squad, team_repo, home):
    configure(team_repo, SOURCE)
    facts = ["Amounts are in cents", "Round tax per line", "Deploy daily", f"Use {TOKEN}"]
    write(team_repo, {history_path("backend"): dated_section("2026-03-01", *facts)})
    write(
        team_repo,
        {history_path("tester"): dated_section("2026-03-02", "The tax table is untested")},
    )
    assert squad("sync", "--json").json["passed_to_server"] == 4
    (receipts,) = home.rglob("receipts-*")
    receipts.unlink()
    assert squad("sync", "--json").json["passed_to_server"] == 0

    backend, tester = planned_agents(squad, "@backend @tester what does it cost")
    assert (backend["tier"], backend["entries"]) == (1, [f"(2026-03-01) {f}" for f in facts[:2]])
    assert tester["tier"] == 3


def test_a_failing_server_is_reported_and_lookup_falls_through(squad, team_repo):
    configure(team_repo, "raise SystemExit('no database')")
    write(team_repo, {history_path("backend"): dated_section("2026-03-01", "Amounts are in cents")})
    done = squad("ask", "--dry-run", "--json", "@backend cents?")
    assert (done.json["agents"][0]["tier"], "no database" in done.stderr) == (2, True)
    assert squad("sync").status == 4
