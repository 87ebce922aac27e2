"""Finding a pull request template, and filling it in."""

from typing import get_args

import pytest

from squad_fleet.core.files import Folder
from squad_fleet.pipeline.conventions.template import Topic, pull_template
from tests.support.repos import write

PATH = ".github/pull_request_template.md"
PARTS = {topic: f"«{topic}»" for topic in get_args(Topic)}
OURS = "«why» «what» «files» «evidence» «look»"
SUBJECTS = ["tests", "lint", "format", "types", "checks", "docs", "readme", "changelog"]
ALL_FACTS = {(subject, verb) for subject in SUBJECTS for verb in ("pass", "changed")}
FORM = """<!-- Thanks!
## Not a heading
-->
## Motivation
Please say why.

## Description
<!-- What is new? -->
Fixes #<issue>

## Migration
<!-- What must users do? -->

## How was it tested?

## Screenshots

## Checklist
- [x] I agree to the CLA
- [ ] Tests pass <!-- locally -->

By submitting this, you license it to us.
"""


@pytest.fixture
def read(tmp_path):
    """A function that writes files, or a template's text, and reads the template."""

    def read(files, *commit_type):
        write(tmp_path, files if isinstance(files, dict) else {PATH: files})
        return pull_template(Folder(tmp_path), *commit_type)

    return read


def filled(template, answers=None, facts=ALL_FACTS):
    return " ".join(template.filled(PARTS, answers or {}, facts).split())


@pytest.mark.parametrize(
    "saved",
    [
        FORM,
        FORM.replace("\n", "\r\n").encode("utf-8-sig"),
        FORM.replace(" ", "\xa0").encode("utf-16"),
    ],
)
def test_each_part_goes_under_the_heading_that_asks_for_it(read, saved):
    template = read(saved)
    answers = {"## migration": "Nothing.", "Checklist": "I agree.", "Description": "Twice."}

    assert template.instruction.endswith('.\n- "Migration": What must users do?')
    assert filled(template, answers) == (
        "## Motivation «why» ## Description «what» «files» «look» ## Migration Nothing. "
        "## How was it tested? «evidence» ## Screenshots ## Checklist - [ ] I agree to the CLA "
        "- [x] Tests pass By submitting this, you license it to us."
    )


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("<!-- Only advice. -->\n", OURS),
        ("Summary\n=======\n\n...\n", f"Summary ======= {OURS}"),
        ("**What and why**:\n\n*Issue #:*\n", f"**What and why**: {OURS} *Issue #:* «issue»"),
        ("Changes proposed:\n\n* \n* \n", f"Changes proposed: {OURS}"),
        ("### AI disclosure\n", f"{OURS} ### AI disclosure «authorship»"),
        ("# Type of change\n- [ ] Fix (small)\n", f"{OURS} # Type of change - [ ] Fix (small)"),
        ("- [ ] closes #xxxx\n- Related: fixes #\nResolves: org#\nFixes #12\n", OURS),
        ("Say that it fixes #12, @team.", f"{OURS} Say that it fixes issue #12, @\u200bteam."),
        ("Hello\n<!-- never closed\n- [x] Hidden\n", f"{OURS} Hello"),
        ("```\nnever closed", f"{OURS} ``` never closed ```"),
        ("<details>\nnever closed", f"{OURS} <details> never closed </details>"),
        ("<!<!-- -->-- squad:end -->", f"{OURS} <\u200b!-- squad:end -->"),
        ("| [X] | a |\n> 1. [x] b", f"{OURS} | [ ] | a | > 1. [ ] b"),
    ],
)
def test_templates_of_any_form_are_filled_and_made_harmless(read, text, result):
    template = read(text)

    assert (filled(template), template.instruction) == (result, "")


def test_a_release_note_goes_into_its_block(read):
    template = read("## Release note\n```release-note\nNONE\n```\n")

    assert "```release-note Counts. ```" in filled(template, {"Release note": "Counts."})


@pytest.mark.parametrize(
    ("label", "needs"),
    [
        ("New and existing unit tests pass locally.", {("tests", "pass")}),
        ("Tests added / passed", {("tests", "pass"), ("tests", "changed")}),
        ("Added tests that fail without the change", {("tests", "changed")}),
        ("Lint and type checks pass", {("lint", "pass"), ("types", "pass")}),
        ("[Docs](https://example.com/how) updated (if needed)", {("docs", "changed")}),
        ("Add an entry in `CHANGES.rst`", {("changelog", "changed")}),
    ],
)
def test_a_box_is_ticked_only_if_all_that_it_says_was_verified(read, label, needs):
    template = read(f"- [x] {label}\n")

    assert "[x]" in filled(template, facts=needs)
    for lacking in needs:
        assert "[x]" not in filled(template, facts=ALL_FACTS - {lacking})


@pytest.mark.parametrize(
    "text",
    [
        "- [x] I have added tests",
        "- [x] My tests pass",
        "- [x] No AI was used",
        "- [x] Self-review done",
        "- [x] Tests pass on CI",
        "- [x] Tests are not needed",
        "- [x] Tests pass with `make e2e`",
        "- [x] Tests pass (在生产环境)",
        "- [x] Documentation update",
        "- [x] Tests pass\n      on every platform",
        "- [x] Tests added\n  - [ ] for Windows",
        "I confirm that:\n- [x] Tests pass",
        "- [ ] I promise:\n  - [x] Tests pass",
        "## Type of change\n- [x] Adds tests",
    ],
)
def test_a_pledge_or_a_doubtful_box_stays_empty(read, text):
    assert "[x]" not in filled(read(text))


@pytest.mark.parametrize(
    ("paths", "commit_type", "chosen"),
    [
        (["docs/pull_request_template.txt", "PULL_REQUEST_TEMPLATE.md"], "", 1),
        (["pull_request_template.md", ".github/Pull_Request_Template.md"], "", 1),
        ([".github/PULL_REQUEST_TEMPLATE/a.md", "docs/pull_request_template.md"], "", 1),
        ([".github/PULL_REQUEST_TEMPLATE/a.md"], "", 0),
        (["PULL_REQUEST_TEMPLATE/bugfix.md", "PULL_REQUEST_TEMPLATE/feature.md"], "fix", 0),
        (["PULL_REQUEST_TEMPLATE/bugfix.md", "PULL_REQUEST_TEMPLATE/default.md"], "feat", 1),
        (["PULL_REQUEST_TEMPLATE/release.md", "PULL_REQUEST_TEMPLATE/backport.md"], "fix", None),
        (["src/pull_request_template.md"], "", None),
    ],
)
def test_the_template_is_found_where_github_looks(read, paths, commit_type, chosen):
    template = read({path: str(number) for number, path in enumerate(paths)}, commit_type)

    assert (template and int(template.sections[0].body)) == chosen


@pytest.mark.parametrize("size", [30_000, 2_000_000])
def test_a_template_that_would_not_fit_is_left_out(read, size):
    assert read("word " * (size // 5)) is None
