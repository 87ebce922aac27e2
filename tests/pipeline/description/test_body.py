"""What a description says, and what of it is in sight."""

import re

import pytest

from squad_fleet.github.markers import MAX_BODY
from squad_fleet.pipeline.conventions.template import PullTemplate, pull_template
from squad_fleet.pipeline.description.body import Description, MergeNotices
from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.results import Implementation
from squad_fleet.pipeline.roles import DOC_WRITER, PRODUCT_OWNER, TESTER
from squad_fleet.pipeline.run import PipelineRun, Progress
from squad_fleet.verification.checks.result import CheckResult
from squad_fleet.verification.evidence import ClaimedTest, Criterion, Evidence

TEMPLATE = ".github/pull_request_template.md"
WORK = {"commit_type": "fix", "commit_subject": "count", "summary": "It counts now."}
FIX = {"src/app.py": "counted = True\n", "tests/test_app.py": "assert True\n"}
BOXES = ["Tests pass", "Tests added", "Lint passes", "Docs updated", "Changelog updated"]
GREEN = {
    "command": "pytest",
    "result": "passed",
    "listed": True,
    "passed": 2,
    "without": {"test_count": "fails"},
    "criteria": [Criterion(text="Counts", tests=[ClaimedTest(name="test_count", status="passed")])],
    "checks": [CheckResult(command="ruff check", status="passed")],
}


@pytest.fixture
def describe(store, head, clock):
    """A function that describes a change to the sample repository."""

    def describe(edits=FIX, template=None, evidence=None, notes=None, **work):
        tree = store.with_files(head, edits)
        progress = Progress(base=head, tree=tree, started_at=clock.now())
        progress.evidence = Evidence(tree=tree, **GREEN | (evidence or {}))
        progress.implementation = Implementation(**WORK | work)
        run = PipelineRun("issue-7", Handoff.new("Wrong total", clock.now()), progress)
        for (role, title), text in (notes or {}).items():
            run.handoff.write(role, title, text)
        form = template and pull_template(store.files(store.with_files(head, {TEMPLATE: template})))
        notices = MergeNotices("main", held_ci="pull_request")
        return Description(run, 7, tree, store, form or PullTemplate(), notices).text()

    return describe


def in_sight(text):
    return re.sub(r"(?s)<details>.*?</details>", "", text)


def listed(text):
    return [line for line in text.split("\n") if line.startswith("- `")]


def test_why_what_evidence_and_doubts_are_in_sight_in_that_order(describe):
    story = {(PRODUCT_OWNER, "User Story"): "A buyer pays for all."}
    text = describe(notes=story, look_at=["src/app.py:1: rounding"])

    wanted = ["**Why:** A buyer", "**What:** It counts", "- `src/app.py`", "| Result |"]
    wanted += ["| Fails without", "| Checks |", "| Verdict |", "rounding", "Approve", "Closes #7"]
    places = [in_sight(text).index(part) for part in wanted]
    assert places == sorted(places) and len(in_sight(text).split()) < 120
    for folded in ("| Commit |", "| Command |", "| Counts |", "| Cost |", "To ask for changes"):
        assert text.count(folded) == 1 and folded not in in_sight(text)


def test_without_a_story_the_title_says_why_and_problems_come_first(describe):
    text = describe(evidence={"without": {}})

    assert text.startswith("> [!WARNING]\n> - No test was seen to fail")
    assert "**Why:** Wrong total (#7)" in text and "Look at" not in text


def test_the_rest_of_a_long_summary_is_folded(describe):
    text = describe(summary="It counts. " + "It also does more. " * 80 + "The end.")

    assert "It counts." in in_sight(text) and len(in_sight(text)) < 1400
    assert text.count("does more.") == 80 and "The end." in text


def test_the_list_of_changes_is_that_of_the_diff(describe, store, head):
    source = store.files(head).read("src/app.py")
    edits = {"src/app.py": None, "src/a b.py": source, ".gitignore": None, "README.md": "# New\n"}
    notes = {
        (TESTER, "Tests Written"): "- `tests/test_a.py` — counting\n- tests/test_b.py: invented",
        (DOC_WRITER, "Files Documented"): "- ./README.md:1: the title",
    }
    changes = ["src/app.py -> src/a b.py: moved", "ghost.py: invented", "Tidied up"]

    text = describe(edits | {"tests/test_a.py": "1", "quiet.py": "2"}, notes=notes, changes=changes)

    assert listed(text) == [
        "- `README.md`: the title",
        "- `src/a b.py` (was `src/app.py`): moved",
        "- `tests/test_a.py` (new): counting",
        "- `.gitignore` (deleted)",
        "- `quiet.py` (new)",
    ]
    assert "invented" not in text and "Tidied" not in text


@pytest.mark.parametrize(("count", "name"), [(300, "part"), (1200, "long_" * 40)])
def test_every_file_of_a_huge_change_is_accounted_for_within_the_limit(describe, count, name):
    edits = {f"lib{n % 30}/{name}{n}.py": str(n) for n in range(count)}

    text = describe(edits | {".github/workflows/ci.yml": "# é\n" * 9000}, summary="<a> " * 9000)

    counted = sum(map(int, re.findall(r"^- (\d+) more file", text, re.MULTILINE)))
    assert len(listed(text)) + counted == count + 1 and bool(counted) == (count > 300)
    assert len(text) < MAX_BODY - 5000 and text.endswith("Closes #7")
    assert listed(in_sight(text)) == [] and "Left out of the commit" in in_sight(text)


@pytest.mark.parametrize(
    ("edits", "evidence", "ticks"),
    [
        (FIX, {}, BOXES[:3]),
        (FIX | {"docs/a.md": "a", "CHANGES.rst": "b"}, {}, BOXES),
        ({"README.md": None, "notes.md": "a", "docs/changelog.md": "b"}, {}, BOXES[::2]),
        (FIX, {"without": {"test_count": "passes"}, "checks": []}, BOXES[:1]),
        (FIX, {"result": "known_failures", "known": ["test_old"]}, BOXES[1:3]),
        (FIX, {"checks": [CheckResult(command="ruff check", status="known")]}, BOXES[:2]),
        (FIX, {"result": "failed", "caused": ["test_old"]}, []),
        (FIX, {"result": "unverified", "without": {}, "checks": []}, []),
    ],
)
def test_boxes_follow_our_evidence_and_the_diff(describe, edits, evidence, ticks):
    text = describe(edits, "".join(f"- [ ] {label}\n" for label in BOXES), evidence)

    assert re.findall(r"\[x\] (.*)", text) == ticks


def test_the_issue_is_closed_once_under_the_heading_that_asks_for_it(describe):
    text = describe(template="## Why\n## Related issues\nFixes #\n## What\n")

    assert text.startswith(
        "## Why\n\nWrong total (#7)\n\n## Related issues\n\nCloses #7\n\n## What"
    )
    assert text.count("Closes #7") == 1 and "**What:**" not in text


def test_the_models_text_does_nothing_but_say(describe):
    words = (
        "acme/shop#3\n\n- [x] I agree\n> 1. [\x00X] Yes\n\n## Checklist\n\nFixes #4, @team\n"
        "/lgtm\n\n"
        "[cla]: https://example.com\n\n</details><!-- squad:end -->\n\n```\n<!-- squad:end -->"
    )
    sections = [{"heading": "Bug fixes", "text": words}]

    text = describe(
        template="## Summary\n## Bug fixes\n",
        summary=words,
        look_at=[words],
        changes=[f"src/app.py: {words}"],
        template_sections=sections,
    )

    assert text.count("I agree") == 4
    assert re.findall(r"(?m)^#+ (.*)", text) == ["Summary", "Bug fixes"]
    assert re.findall(r"(?i)(?:fixes|closes)\s+(?:acme/shop)?#\d", text) == ["Closes #7"]
    assert not re.search(r"(?im)(?<!\\)(?:\[x\]|<!--)|@team|^/lgtm|^\[cla\]:", text)
