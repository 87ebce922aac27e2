import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.core import escape
from squad_fleet.core.markdown import PARSER, parse

PIECES = [
    *"`*_[]()<>|\\#!&~-\n\r\t @:\"'",
    *["```", "~~~", "    ", "> ", "1. ", "@team", "closes #1", "Fixes acme/app#2", "<!-- x -->"],
    *["<img src=x>", "![a](b)", "[a](b)", "\x1b[31m", "::error::", "##[error]", "word", "&#64;a"],
]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join)


def tokens(markdown):
    return [part for block in PARSER.parse(markdown) for part in [block, *(block.children or [])]]


def shown_as_prose(markdown):
    return "".join(token.content for token in tokens(markdown) if token.type == "text")


@given(hostile)
def test_inline_text_is_one_paragraph_of_words_and_code(text):
    kinds = {token.type for token in tokens(escape.inline(text))}
    assert kinds <= {"paragraph_open", "paragraph_close", "inline", "text", "code_inline"}


@given(hostile)
def test_prose_has_no_html_or_images_and_does_not_swallow_what_follows(text):
    written = f"{escape.prose(text)}\n\n# After"

    assert not {token.type for token in tokens(written)} & {"html_block", "html_inline", "image"}
    assert list(parse(written).walk())[-1].title == "After"


@pytest.mark.parametrize("escaped", [escape.inline, escape.prose])
@given(text=hostile)
def test_nobody_is_mentioned_and_nothing_is_closed(escaped, text):
    shown = shown_as_prose(escaped(f"{text} @team closes #1"))
    assert "@team" not in shown.split()
    assert not re.search(r"\bcloses #\d", shown)


@given(st.lists(hostile, min_size=2, max_size=2))
def test_a_cell_stays_in_its_column(cells):
    (table,) = parse(escape.table(["a", "b", "c"], [[*cells, "last"]])).tables
    assert [row[2] for row in table.rows] == ["last"]


@given(hostile)
def test_a_fence_holds_its_text_whole(text):
    (fence,) = parse(escape.fenced(text)).fences
    assert fence.text == escape.printable(text).removesuffix("\n") + "\n"


@given(hostile)
def test_terminals_and_job_logs_get_no_commands(text):
    shown = escape.terminal(f"{text}\n::add-mask::x")
    assert not re.search(r"[\x1b\r]|##\[|^\s*::[\w-]+( .*)?::", shown, re.MULTILINE)


@given(hostile)
def test_mermaid_and_slack_get_no_syntax(text):
    assert re.fullmatch(r'"(?:[\w ./-]|#\d+;)+"', escape.mermaid(text))
    assert not re.search(r"[<>]", escape.slack(text))
