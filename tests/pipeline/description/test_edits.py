"""People's edits of a description, when it is worded anew."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.pipeline.description.edits import with_edits

OLD = """<!-- start -->
It counts.

- [ ] I agree
- [ ] Tests pass

| Result | 1 failed |
| Verdict | PASS |

<details>

| Commit | aaa |

</details>

Closes #1
<!-- end -->"""
NEW = OLD.replace("[ ] Tests", "[x] Tests").replace("1 failed", "2 passed").replace("aaa", "bbb")
# As 0.1.0 laid it out.
EARLIER = """<!-- start -->
| Commit | aaa |
| Result | 1 failed |
| Verdict | PASS |

It counts.

Closes #1
<!-- end -->"""


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ("[ ] I agree", "[x] I agree"),
        ("It counts.", "It counts.\n\nMy note.\n\nIn two parts."),
        ("It counts.", "My own words."),
        ("It counts.\n\n", "It counts. Mine.\n\n"),
        ("- [ ] I agree\n", ""),
        ("| Verdict | PASS |", "| Verdict | PASS |\n| By hand | works |"),
        ("Closes #1", "Part of #1"),
        ("Closes #1", "Closes #1\nCloses #2"),
    ],
)
def test_an_edit_is_kept_and_no_outdated_line_with_it(was, now):
    assert with_edits(OLD, OLD.replace(was, now), NEW) == NEW.replace(was, now)


def test_a_rewording_that_a_killed_run_could_not_record_is_no_edit():
    assert with_edits(OLD, NEW, NEW) == NEW


@pytest.mark.parametrize("after", ["| Verdict | PASS |", "It counts.", "<!-- start -->"])
def test_a_note_in_another_layout_stays_in_sight_and_outside_the_table(after):
    edited = EARLIER.replace(after, f"{after}\n\nMy note.").replace("Closes", "Part of")

    merged = with_edits(EARLIER, edited, NEW)

    assert merged.index("My note.") < merged.index("<details>") and "Part of #1" in merged
    assert "| Result | 2 passed |\n| Verdict | PASS |" in merged
    assert not any(gone in merged for gone in ("aaa", "1 failed", "Closes"))


@given(st.data())
def test_whatever_a_person_writes_stays_between_our_markers(data):
    first, *lines, last = OLD.split("\n")
    mine = ["mine", "", "| mine |", "<details>", "</details>"]
    edited = data.draw(st.lists(st.sampled_from(lines + mine), max_size=20))

    merged = with_edits(OLD, "\n".join([first, *edited, last]), NEW)

    assert merged.startswith(first) and merged.endswith(last)
    assert merged.count("mine") == "".join(edited).count("mine") and "bbb" in merged
