from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.core import escape, markdown
from squad_fleet.core.text import in_parts

WORDS = st.from_regex(r"[a-z]{1,8}", fullmatch=True)
SYNTAX = ["# ", "- ", "1. ", "> ", "```", "| a |", "|---|", "\n", "  ", "\xa0", "text", "<b>"]


@given(st.lists(st.tuples(st.integers(1, 6), WORDS, WORDS), max_size=6))
def test_each_heading_keeps_its_own_body(parts):
    text = "".join(f"{'#' * level} {title}\n\n{body}\n" for level, title, body in parts)
    _, *sections = markdown.parse(text).walk()
    assert [(each.level, each.title, each.body) for each in sections] == parts


@given(st.lists(st.lists(WORDS, min_size=2, max_size=2), max_size=4))
def test_a_table_that_we_write_reads_back(rows):
    (table,) = markdown.parse(escape.table(["A", "B"], rows)).tables
    assert (table.column("b"), table.rows) == (1, rows)


@given(st.lists(st.sampled_from(SYNTAX), max_size=30).map("".join))
def test_whatever_is_found_has_a_line_of_the_text(text):
    for section in markdown.parse(text).walk():
        for part in [*section.items, *section.tables]:
            assert section.line < part.line <= text.count("\n") + 1


@given(st.text("a\n"), st.integers(1, 5))
def test_parts_lose_nothing_and_keep_to_their_size(text, size):
    parts = in_parts(text, size)
    assert "".join(parts) == text and all(len(part) <= size for part in parts)
