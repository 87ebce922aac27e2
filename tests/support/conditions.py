"""Conditions that both engines must treat alike."""

import re

from squad_fleet.testing.model.steps import result
from tests.support.automation import squad_files, trigger
from tests.support.corpus import OWN, read_sample, squad_md_manual

FRESH = """SELECT EXISTS (
  SELECT 1 FROM tickets WHERE urgent = true AND opened_at > NOW() - INTERVAL '2 hours'
)"""
VERDICTS = {
    FRESH: True,
    "SELECT value > 5 FROM latest_metrics WHERE name = 'daily_runs'; -- ours": False,
    "SELECT urgent FROM tickets WHERE title LIKE 'none%'": False,
}
REFUSALS = {
    "DELETE FROM tickets": "cannot run",
    "SELECT true; DELETE FROM tickets": "cannot run",
    "SELECT count(*) FROM tickets": "true or false",
    "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n FROM r) SELECT min(n) < 0 FROM r": (
        "stopped after"
    ),
}


def with_conditions(conditions, config, files=None):
    """Return the files of a repository with one trigger for each condition."""
    triggers = [trigger(f"t{number}", text) for number, text in enumerate(conditions)]
    return squad_files(triggers=triggers, files={".squad/config.toml": config, **(files or {})})


def check(squad, verdicts, refusals):
    """Check that each condition has its verdict, or is refused with its cause."""
    rows = squad("trigger", "sync", "--json").json["triggers"]
    found = {row["condition"]: row for row in rows}
    assert {text: found[text]["problem"] or found[text]["holds"] for text in verdicts} == verdicts
    for text, cause in refusals.items():
        assert cause in (found[text]["problem"] or ""), text


def published_examples(corpus):
    """Return the files of a small squad and a full one, each with an SQL trigger.

    The public ones are the examples on the format's own page.
    """
    if corpus == OWN:
        return {
            ".agents/squads/accounts/SQUAD.md": read_sample("squad-md", "minimal"),
            ".agents/squads/market/SQUAD.md": read_sample("squad-md", "full"),
        }
    page = squad_md_manual()
    minimal, full = re.findall(r"(?ms)^---\nname: .*?(?=^Full Example|^Smart Triggers$)", page)
    block = re.search(r"(?ms)^triggers:\n  - name: cost-.*?(?=^How)", page)[0]
    return {
        ".agents/squads/finance/SQUAD.md": f"{minimal}\n## Triggers\n\n```yaml\n{block}```\n",
        ".agents/squads/intelligence/SQUAD.md": full,
    }


def check_published_examples(squad, model):
    """Check that both examples fire, one after the approval that its policy asks for."""
    model.script("cost-tracker", result(report="Costs are up."))
    model.script("competitor-monitor", result(report="There is news."))

    assert squad("trigger", "fire", stdin="y\n", tty=True).status == 0

    assert model.finished == ["cost-tracker", "competitor-monitor"]
    assert "cost_spike" in model.requests[0].task
