from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.roles import REVIEWER
from squad_fleet.pipeline.run import PipelineRun, Progress


def test_a_conflict_adds_to_the_issues_that_the_developer_still_has(
    squad, shop, open_workspace, clock
):
    store = open_workspace(squad.cwd).store
    old, ours, theirs = (store.with_files(store.empty_tree, {"a": text}) for text in "123")
    handoff = Handoff.new("Task", clock.now())
    run = PipelineRun("task", handoff, Progress(base=old, tree=ours, started_at=clock.now()))
    run.send_back("- a:1: no check")

    run.rebase_or_redo(store, old, theirs)

    issues = handoff.read(REVIEWER, "Prior Issues")
    assert issues.startswith("- a:1: no check") and "\n+2\n" in issues
    assert run.progress.tree == theirs


def test_a_saved_patch_that_no_longer_applies_goes_back_to_the_developer(
    squad, shop, open_workspace, clock
):
    store = open_workspace(squad.cwd).store
    old, ours, theirs = (store.with_files(store.empty_tree, {"a": text}) for text in "123")
    handoff = Handoff.new("Task", clock.now())
    run = PipelineRun("task", handoff, Progress(base=theirs, tree="", started_at=clock.now()))
    run.send_back("")

    run.restore_or_redo(store, store.patch(old, ours))

    assert "\n+2\n" in handoff.read(REVIEWER, "Prior Issues")
    assert run.progress.tree == theirs
