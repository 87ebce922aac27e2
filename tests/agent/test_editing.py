import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.agent.sandbox_tools import replace_text, rewrite_text
from squad_fleet.agent.tools import ToolError

MARK = b"\xef\xbb\xbf"
SOURCE = b"def total(items):\n\treturn sum(items)\n\nx = 111\nx = 2\n"
lines = st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r\n\ufeff§")))


@given(lines, lines, lines, st.sampled_from(["\n", "\r\n"]), st.sampled_from([b"", MARK]))
def test_an_edit_changes_nothing_but_its_match(before, new, after, ending, mark):
    def saved(middle):
        return mark + ending.join([*before, *middle, *after, ""]).encode()

    new = ["new", *new]
    assert replace_text(saved(["§1", "§2"]), "§1\n§2", "\n".join(new)) == saved(new)
    assert rewrite_text(saved(["§"]), "\n".join([*before, *new, *after, ""])) == saved(new)


@pytest.mark.parametrize(
    ("content", "old", "new", "expected"),
    [
        (b"a\nb\r\nc\n", "b", "1\n2", b"a\n1\r\n2\r\nc\n"),
        (b"a\r\nb", "\nb", "\nc\nd", b"a\r\nc\r\nd"),
        (b"a\r\nb", "b", "c\r\nd", b"a\r\nc\r\nd"),
        (b"caf\xe9 = 1", "1", r"\g<0>\1", b"caf\xe9 = \\g<0>\\1"),
        (MARK + b"a", "\ufeffa", "b", MARK + b"b"),
    ],
)
def test_mixed_endings_and_other_encodings_survive(content, old, new, expected):
    assert replace_text(content, old, new) == expected


def test_every_match_is_replaced_on_request():
    assert replace_text(b"x + x", "x", "y", everywhere=True) == b"y + y"


@pytest.mark.parametrize(
    ("old", "new", "explanation"),
    [
        ("x =", "y =", "2 times, first on lines 4, 5"),
        ("11", "2", "2 times"),
        ("    return sum(items)", "pass", "line 2, which reads:\n\treturn sum(items)"),
        ("x = 3", "x = 2", "line 5: is the edit already made"),
        ("def total(items):\n\treturn sum(item)", "pass", "Line 2 comes close"),
        ("import os", "pass", "Read the file again"),
        ("", "a", "must not be empty"),
    ],
)
def test_a_missing_or_ambiguous_match_is_explained(old, new, explanation):
    with pytest.raises(ToolError) as raised:
        replace_text(SOURCE, old, new)
    assert explanation in str(raised.value)
