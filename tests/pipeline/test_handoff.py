from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.roles import ALL_ROLES, ARCHITECT, PEER_REVIEWER, PRODUCT_OWNER, REVIEWER
from tests.support.handoffs import BY_HAND, texts

CREATED = datetime(2026, 6, 1, tzinfo=UTC)


@given(task=texts, bodies=st.lists(texts, min_size=len(ALL_ROLES), max_size=len(ALL_ROLES)))
def test_any_text_comes_back_as_it_was_written(task, bodies):
    handoff = Handoff.new(task, CREATED)
    for role, body in zip(ALL_ROLES, bodies, strict=True):
        handoff.write(role, "First", body)
        handoff.write(role, "Second", task)

    reread = Handoff(str(handoff))

    assert reread.status == "po"
    assert reread.field("task") == task.replace("\n", " ")
    for role, body in zip(ALL_ROLES, bodies, strict=True):
        assert reread.read(role, "First") == body
        assert reread.read(role, "Second") == task
        assert reread.field("status", role) == "pending"


@given(texts)
def test_writing_one_part_leaves_every_other_line_alone(text):
    handoff = Handoff(BY_HAND)
    handoff.write(REVIEWER, "Verdict", text)
    assert handoff.read(REVIEWER, "Verdict") == text

    handoff.write(REVIEWER, "Verdict", "")
    assert str(handoff) == BY_HAND


def test_a_file_typed_by_hand_is_read_by_its_structure():
    handoff = Handoff(BY_HAND)

    assert handoff.status == "architect"
    assert handoff.field("status", PRODUCT_OWNER) == "done"
    assert handoff.items(PRODUCT_OWNER, "acceptance criteria") == [
        "The toggle switches the theme",
        "The choice survives\na reload",
    ]
    assert "## Not a section" in handoff.read(PRODUCT_OWNER, "Moodboard")


def test_a_missing_section_is_added_in_its_place():
    handoff = Handoff(BY_HAND)
    handoff.write(PEER_REVIEWER, "Verdict", "PASS")
    handoff.write(ARCHITECT, "Approach", "Use a class.")

    headings = [line for line in str(handoff).splitlines() if line.startswith("## ")]
    assert headings[2:5] == ["## 2. Architect Plan", "## 5. Peer Review (Optional)", "## 5. Review"]
    assert handoff.read(REVIEWER, "Verdict") == ""


def test_a_request_of_nothing_but_open_fences_is_kept():
    handoff, request = Handoff(""), "\n".join(["```a"] * 13_000)

    handoff.write(PRODUCT_OWNER, "Request", request)

    assert handoff.read(PRODUCT_OWNER, "Request") == request
