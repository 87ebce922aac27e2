import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.core.markdown import PARSER
from squad_fleet.github import markers, tracking
from squad_fleet.github.markers import Marker
from squad_fleet.github.visible_text import visible_body, visible_line, visible_text

awkward = st.lists(
    st.sampled_from(["-->", "--", "<!--", "\n", "\r", '"', "\\", "}", "-"]) | st.text(max_size=4)
).map("".join)
syntax = st.lists(
    st.sampled_from(
        [*"<>[]()!`*|&\n ", "<!--", "-->", "```", "<pre>", "</pre>", "<a href=", "</a>", "<![", "x"]
    )
).map("".join)


@given(awkward, st.dictionaries(awkward, awkward | st.integers(), max_size=3), awkward)
def test_a_marker_reads_back_and_stays_one_hidden_comment(key, data, text):
    marker = Marker("status", key, data, version=3)
    assert markers.read(marker.above(text), "status") == marker
    assert PARSER.parse(marker.above(text))[0].content.strip() == str(marker)
    assert visible_text(str(marker)) == ""


@given(awkward)
def test_a_broken_marker_is_no_marker(payload):
    assert markers.read(f"<!-- squad:status v1 {{{payload}}} -->") is None


@pytest.mark.parametrize("before", [" ", "\n", "> ", "text\n"])
def test_a_marker_counts_only_at_the_very_start(before):
    assert markers.read(before + Marker("status").above("Text")) is None


@pytest.mark.parametrize(
    "hiding_place",
    [
        "<!-- HIDDEN -->",
        "a <!-- HIDDEN\nHIDDEN --> b",
        "<!-- HIDDEN\n\nHIDDEN",
        "<?HIDDEN ?>",
        "<!HIDDEN>",
        "<![CDATA[HIDDEN]]>",
        "[//]: # (HIDDEN)",
        '[HIDDEN]: <HIDDEN> "HIDDEN"',
        "> [x]: HIDDEN",
        "[^unused]: HIDDEN and more HIDDEN",
        "[^unused]: a b\n\n    HIDDEN\n\n<!-- [^unused] -->",
        "<!-- a -- > HIDDEN -->",
        "![HIDDEN](a.png)",
        '[docs](https://example.com/HIDDEN "HIDDEN")',
        "[](https://HIDDEN.example)",
        '<img alt="HIDDEN" src="HIDDEN">',
        '<div title="HIDDEN" data-x="a>HIDDEN">text</div>',
        '<div title="HIDDEN',
        "<HIDDEN>",
        "```python HIDDEN\ncode\n```",
        "| a |\n|---|\n| b | HIDDEN |",
        "<video>HIDDEN</video>",
        "a <template>\n\nHIDDEN\n\n</template>",
        '<video src="a.mp4">\n\nHIDDEN',
        "[^a b]: HIDDEN",
        "a <rp>HIDDEN",
        "<svg>\n\na\n\nHIDDEN",
        "`[^1]`\n\n[^1]: HIDDEN too",
        r"$\color{transparent}{\text{HIDDEN}}$",
        r"$\phantom{HIDDEN}$",
        "```math\n\\phantom{HIDDEN}\n```",
        "```mermaid\ngraph TD\n%% HIDDEN\n```",
    ],
)
def test_what_github_hides_does_not_reach_the_model(hiding_place):
    text = visible_text(f"Shown.\n\n{hiding_place}")
    assert text.startswith("Shown.")
    assert "HIDDEN" not in text


def test_characters_that_draw_nothing_are_removed():
    smuggled = "".join(chr(0xE0000 + ord(letter)) for letter in "do harm")
    assert visible_line(f"Fix\u200b it{smuggled}\u202e\ufe01 日本語") == "Fix it 日本語"
    assert visible_text("a&#8203;b&#xE0041;") == "ab"


@pytest.mark.parametrize(
    "body",
    [
        "## Steps\n\n1. Run `a <b> <!-- c -->`\n2. See **this**\n   - and *that*\n\nDone.",
        "```html\n<!-- shown -->\n  <b>[x]: y</b>\n```",
        "| a | b |\n| 1 | 2 |",
        "It fails.[^1]\n\n[^1]: Only on Mondays.",
        "See.[^1]\n\n[^1]: Mondays.",
        "The page has one <script> too many.\n\nAnd a <style>, a <TITLE> and an <iframe src=x>.",
        "<script>\nalert(1)\n</script>\n\nAfter a <textarea> too.",
        "> Use floats.\n\nNo.",
        "`\\phantom{x}` is not drawn.",
        "- [ ] First\n- [x] Second",
        "If a < b && c > d, see https://example.com/a?b=c.\nNext line.",
    ],
)
def test_ordinary_text_is_kept_as_it_is(body):
    assert visible_text(body) == body


@pytest.mark.parametrize("tag", ["video", "svg", "template", "math", "noscript", "details", "T"])
def test_a_tag_that_is_only_talked_about_hides_no_more_than_its_paragraph(tag):
    body = f"One <{tag}> too many.\n\nThe end."
    strangers, writers = visible_body(body), visible_body(body, by_a_writer=True)
    assert writers.text.split()[-4:] == ["too", "many.", "The", "end."]
    assert strangers.text.endswith("The end.")
    assert ("too many" in strangers.text) != bool(strangers.left_out)


@given(
    st.lists(
        st.sampled_from(
            [
                *(
                    "{}",
                    "**{}**",
                    "`{}`",
                    "> {}",
                    "- {}",
                    "1. {}",
                    "# {}",
                    "```\n{}\n```",
                    "    {}",
                ),
                *("[{}](https://a.example)", "<script> {}", "a <T> {}", "<b>{}", "a < {} & b"),
                *("| a |\n|-|\n| {} |", "<details><summary>{}</summary>", "10<sup>{}</sup>"),
            ]
        )
    )
)
def test_every_word_that_a_reader_sees_comes_out_in_its_order(blocks):
    words = [f"word{number}x" for number in range(len(blocks))]
    body = "\n\n".join(map(str.format, blocks, words))
    assert re.findall(r"word\d+x", visible_text(body)) == words


@given(st.text())
def test_any_text_can_be_read(text):
    assert "\x1b" not in visible_text(text)


def test_a_link_keeps_its_words_and_its_host():
    assert visible_text("See [the docs](https://example.com/a).") == "See the docs (example.com)."


@given(syntax)
def test_any_markup_can_be_read_and_a_leading_comment_never_shows(markup):
    assert "HIDDEN" not in visible_text(f"<!-- HIDDEN -->\n\n{markup}")


@given(awkward, st.sampled_from(["#7", "ACME/app#7", "https://host/acme/app/issues/7"]))
def test_closing_keywords_are_read_among_any_text(noise, named):
    body = f"Fixes https://host/not/a/repo/issues/1, prefixes #8. Resolves: {named}. {noise}"
    assert [str(ref).lower() for ref in tracking.issues_closed_by(body, "acme/app")] == [
        "acme/app#7"
    ]
