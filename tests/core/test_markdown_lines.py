"""The line scanner, and the two files that rely on it: the team's memory and the handoff."""

import pytest

from squad_fleet.core.markdown_lines import scan_lines
from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.roles import PRODUCT_OWNER, REVIEWER
from squad_fleet.team.memory.entries import read_history

FENCE_UNDER_A_BULLET = "- Run:\n  ```sh\n  ## comment\n  ```\n## After"
DIFF_OF_A_README = "```diff\n ```\n ## Usage\n+Run it.\n```\n## After"
CODE_SPAN_AT_THE_START = "```pip install x```\n## Between\n```py\nx\n```\n## After"


def titles(text, **options):
    return [span.title for span in scan_lines(text.split("\n"), **options) if span.level]


@pytest.mark.parametrize(
    ("text", "by_default", "at_the_margin"),
    [
        (FENCE_UNDER_A_BULLET, ["After"], ["comment", "After"]),
        (DIFF_OF_A_README, ["Usage", "After"], ["After"]),
        (CODE_SPAN_AT_THE_START, ["Between", "After"], ["After"]),
        ("<!--\n## Hidden\n-->\n## After", ["After"], ["Hidden", "After"]),
    ],
)
def test_the_two_readings_differ_in_what_hides_a_heading(text, by_default, at_the_margin):
    assert titles(text) == by_default
    assert titles(text, margin_only=True) == at_the_margin


@pytest.mark.parametrize("margin_only", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "````\n```\n## Code\n```\n````\n## After",
        "~~~\n```\n## Code\n~~~\n## After",
        "```\nnever closed\n## After",
        "<!-- never closed\n## After",
        "````\nnever closed\n```\n## Code\n```\n## After",
        "    ## Code\n##\xa0After",
    ],
)
def test_both_readings_agree_on_the_rest(text, margin_only):
    assert titles(text, margin_only=margin_only) == ["After"]


def test_a_span_covers_its_lines():
    lines = ["<!-- note -->", "## Title ", "text", "```", "code", "```", "text"]
    assert [(span.kind, lines[span.start : span.stop]) for span in scan_lines(lines)] == [
        ("comment", ["<!-- note -->"]),
        ("heading", ["## Title "]),
        ("fence", ["```", "code", "```"]),
    ]


def test_memory_keeps_an_indented_fence_inside_its_entry():
    history = f"## 2026-01-02\n{FENCE_UNDER_A_BULLET}\n- Another"
    assert [entry.text for entry in read_history(history)] == [
        "Run:\n  ```sh\n  ## comment\n  ```",
        "Another",
    ]


@pytest.mark.parametrize(
    ("request_text", "as_stored"),
    [
        (FENCE_UNDER_A_BULLET, "- Run:\n\\  ```sh\n\\  ## comment\n\\  ```\n\\## After"),
        (DIFF_OF_A_README, "```diff\n ```\n ## Usage\n+Run it.\n```\n\\## After"),
        (CODE_SPAN_AT_THE_START, "```pip install x```\n## Between\n```py\nx\n```\n\\## After"),
        ("<!-- open\n\t```", "<!-- open\n\t```"),
    ],
)
def test_a_handoff_of_0_1_0_opens_whole_and_is_written_alike(request_text, as_stored):
    verdict = "```\nclosed -->\n```"
    stored = (
        f"## {PRODUCT_OWNER.section}\n\n### Request\n\n{as_stored}\n\n---\n\n"
        f"## {REVIEWER.section}\n\n### Verdict\n\n{verdict}\n"
    )
    handoff = Handoff(stored)

    assert handoff.read(PRODUCT_OWNER, "Request") == request_text
    assert handoff.read(REVIEWER, "Verdict") == verdict
    handoff.write(PRODUCT_OWNER, "Request", request_text)
    assert str(handoff) == stored
