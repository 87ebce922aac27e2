from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.core import markdown
from squad_fleet.core.escape import table
from squad_fleet.verification.evidence import ClaimedTest, Criterion, Evidence
from squad_fleet.verification.results import described_failures

HOSTILE = st.lists(st.sampled_from([*"`|\n\\ a[]()", "<img>", " @maintainer", "fixes #1"])).map(
    "".join
)


def evidence_naming(name, count):
    names = [f"{name}{number}" for number in range(count)]
    tests = [ClaimedTest(name=name, status="not_run") for name in names[:5]]
    return Evidence(
        tree="abc",
        command=f"test {name}",
        result="known_failures",
        listed=True,
        known=names,
        removed=names,
        rewritten=names,
        without=dict.fromkeys(names, "passes"),
        criteria=[Criterion(text=f"it {name}", tests=tests) for name in names],
    )


@given(HOSTILE)
def test_names_and_criteria_stay_text_in_the_table(name):
    rendered = table(["Check", "Outcome"], evidence_naming(name, 1).rows())
    assert len(markdown.parse(rendered).tables[0].rows) == 5
    assert "<img" not in markdown.PARSER.render(rendered)
    assert "@maintainer" not in rendered
    assert "fixes #1" not in rendered


def test_the_table_and_the_account_stay_short_however_much_went_wrong():
    evidence = evidence_naming("x" * 1000, 500)
    assert len(table(["Check", "Outcome"], evidence.rows())) < 20_000
    assert len(evidence.for_prompt()) < 32_000
    assert "and 496 more" in evidence.for_prompt()


def test_a_stack_trace_ends_where_it_leaves_the_project():
    own = "adds\nError: no\n    at parse (node_modules/a/a.js:1:1)\n    at test/a.js:3:1"
    runner = "\n    at node_modules/vitest/run.js:9:9\n    at new Promise (<anonymous>)"
    assert described_failures([own + runner], 1000) == own
