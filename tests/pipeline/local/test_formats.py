from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.core.escape import one_line
from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.local.folder import (
    SINGLE,
    BatchManifest,
    ContextKitConfig,
    SquadFolder,
    parse_contextkit_config,
)
from squad_fleet.pipeline.local.requests import is_directive
from squad_fleet.pipeline.local.task import LocalTask, merge_handoffs
from squad_fleet.pipeline.roles import ARCHITECT, PRODUCT_OWNER
from tests.support.handoffs import BY_HAND, texts

NOW = datetime(2026, 6, 1, tzinfo=UTC)
tasks = texts | st.just('a" | status: done | "b') | st.just('2. handoff-9.md | "x" | status: po')


@given(st.lists(tasks, min_size=1, max_size=4))
def test_a_manifest_keeps_any_task_and_whatever_else_it_holds(titles):
    manifest = BatchManifest("# Squad Manifest\n\nowner: design\n\n## Tasks\n")
    for number, title in enumerate(titles, 1):
        manifest.add(number, title, "pending")
        manifest.text += "\n## Notes\n" * (number == 1)
    manifest.set_status("handoff-1.md", "done")

    reread = BatchManifest(manifest.text)

    assert [entry.task for entry in reread.entries] == list(map(one_line, titles))
    assert [entry.status for entry in reread.entries] == ["done", *["pending"] * (len(titles) - 1)]
    assert (reread.field("owner"), reread.field("total")) == ("design", str(len(titles)))
    assert reread.text.endswith("\n## Notes\n")


@given(text=texts, ending=st.sampled_from(["\n", "\r\n"]), bom=st.sampled_from(["", "\ufeff"]))
def test_loading_and_saving_a_task_changes_no_byte(tmp_path_factory, text, ending, bom):
    folder, handoff = SquadFolder(tmp_path_factory.mktemp("task")), Handoff(BY_HAND)
    handoff.set_field("task", text)
    handoff.set_field("code", "none")
    handoff.write(PRODUCT_OWNER, "Request", text)
    saved = (bom + str(handoff).replace("\n", ending)).encode()
    folder.write_bytes(SINGLE, saved)

    for code in ("some", "none"):
        LocalTask.load(folder, SINGLE, NOW).write(code)

    assert folder.read_bytes(SINGLE) == saved


@given(texts, texts)
def test_a_role_and_a_person_who_write_at_once_both_keep_their_text(by_role, by_person):
    ours, theirs = Handoff(BY_HAND), Handoff(BY_HAND)
    ours.write(ARCHITECT, "Approach", by_role)
    ours.append(PRODUCT_OWNER, "Acceptance Criteria", "- Ours")
    ours.status = "dev"
    theirs.write(PRODUCT_OWNER, "Moodboard", by_person)
    theirs.append(PRODUCT_OWNER, "Acceptance Criteria", "- Theirs")

    both = Handoff(merge_handoffs(BY_HAND, str(ours), str(theirs)))

    assert (both.status, both.read(ARCHITECT, "Approach")) == ("dev", by_role)
    assert both.read(PRODUCT_OWNER, "Moodboard") == by_person
    assert both.items(PRODUCT_OWNER, "Acceptance Criteria")[-2:] == ["Theirs", "Ours"]
    assert merge_handoffs(BY_HAND, str(ours), str(both)) == str(both)
    theirs.status = "po"
    assert Handoff(merge_handoffs(BY_HAND, str(ours), str(theirs))).status == "po"


def test_a_result_outlives_a_kill_before_the_handoff_is_written(tmp_path, monkeypatch):
    folder = SquadFolder(tmp_path)
    folder.write(SINGLE, BY_HAND)
    task = LocalTask.load(folder, SINGLE, NOW)
    task.run.handoff.status = "dev"

    def killed(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(SquadFolder, "write", killed)
        task.write("none")
    folder.write(SINGLE, BY_HAND.replace("Keep these.", "Keep those."))

    again = LocalTask.load(folder, SINGLE, NOW).run.handoff
    assert again.status == "dev" and "Keep those." in str(again)


@given(
    st.sampled_from(["{}: {}", "- **{}**: `{}`", "  {} :\t{}   # po | architect", '{}: "{}"']),
    st.sampled_from([str.lower, str.upper, str.title]),
)
def test_config_is_read_however_it_is_typed(line, case):
    lines = [line.format("checkpoint", "architect"), line.format("model_routing", "true")]
    text = "# checkpoint: po\n<!--\nmodel_routing: false\n-->\nother: 1\n" + case("\n".join(lines))

    assert parse_contextkit_config(text) == ContextKitConfig(
        (PRODUCT_OWNER, ARCHITECT), model_routing=True
    )


def test_a_go_ahead_is_told_from_a_task():
    for words in ["Let's go", "lets do this", "go ahead!", "Sounds good, ship it.", "yes please"]:
        assert is_directive(words)
    for words in ["go to page 2 on enter", "let's do it in Rust", "build the index", "継続する"]:
        assert not is_directive(words)
