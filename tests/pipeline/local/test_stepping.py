import threading

from squad_fleet.cli.main import run
from squad_fleet.testing.model import steps
from tests.support.repos import commit, git, write
from tests.support.shop import CRITERION, ROLES

TASK = "Total ignores quantities"
HANDOFF = ".contextkit/squad/handoff.md"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


def edit(file, old, new):
    assert old.encode() in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode(), 1))


def test_config_pauses_once_at_each_checkpoint_and_edits_made_meanwhile_count(
    squad, local_shop, run_locally, roles, model
):
    handoff = local_shop / HANDOFF
    config = "# Squad Config\n\ncheckpoint: architect  # or: po\nmodel_routing: true\n"
    write(local_shop, {".contextkit/squad/config.md": config, "mock up.PNG": PNG})

    def a_person_edits(request):
        edit(handoff, "A buyer pays", "A member pays")
        return steps.bash("true")

    roles.architect(a_person_edits).rest()

    paused = run_locally(TASK, "--image", "mock up.PNG", expect="paused")
    assert (paused.status, paused.json["reason"]) == (4, "The Architect is next.")
    ours = handoff.read_text().replace(CRITERION, "Three at 2 come to 6") + "\n## Notes\n\nKeep.\n"
    handoff.write_bytes(ours.replace("\n", "\r\n").encode("utf-8-sig"))
    too_early = squad("run", "--role", "review")
    assert too_early.status == 2 and "--until review" in too_early.stderr
    another = squad("run", "Add a discount")
    assert another.status == 2 and "`squad reset`" in another.stderr

    run_locally(expect="paused")
    run_locally("--until", "Architect", expect="paused")
    assert model.finished == ROLES[:2]
    run_locally("--role", "developer", expect="paused")
    assert model.finished == ROLES[:3]
    done = run_locally("let's do it!")

    assert model.finished == ROLES
    assert [
        cell.partition(",")[0]
        for row in done.json["tasks"][0]["evidence"]
        for cell in row
        if row[0].startswith("Three")
    ] == ["Three at 2 come to 6", "test_quantities passed"]
    developer = model.requests_of("Developer")[0]
    assert "A member pays" in developer.task and "Multiply by the count" in developer.task
    assert len(developer.images) == 1
    cheap = {request.role for request in model.requests if "haiku" in request.model}
    assert cheap == {"Developer", "Tester"}
    saved = handoff.read_bytes()
    assert saved.startswith(b"\xef\xbb\xbf") and saved.endswith(b"## Notes\r\n\r\nKeep.\r\n")
    assert saved.count(b"\n") == saved.count(b"\r\n")


def test_answers_are_written_into_the_handoff_or_typed(local_shop, run_locally, roles, model):
    roles.product_owner(criteria=[], questions=["Which total?"])
    roles.product_owner(criteria=[], questions=["With tax?", "Rounded?"]).product_owner()

    for arguments in (["Make it right"], []):
        asked = run_locally(*arguments, expect="needs_answers")
        assert (asked.json["questions"], len(model.finished)) == (["Which total?"], 1)
    edit(local_shop / HANDOFF, "Which total?\n", "Which total?\n  The cart's.\n")
    run_locally("--until", "po", expect="paused", tty=True, stdin="No tax\n\n")

    last = model.requests_of("Product Owner")[-1].task
    assert "The cart's." in last and 'Q: "With tax?" → A: "No tax"' in last


def test_work_that_fails_review_gets_another_round_on_top_of_a_fix_by_hand(
    local_shop, run_locally, roles, model
):
    roles.reviewer(issues=["shop.py:2: name the factor"]).reviewer().rest()
    run_locally(TASK, "--until", "test", expect="paused")
    edit(local_shop / ".contextkit/squad/handoff.progress.json", '"retries": 0', '"retries": 2')

    failed = run_locally(expect="needs_work")
    branch = failed.json["branch"]
    assert (failed.status, failed.json["problems"]) == (4, ["shop.py:2: name the factor"])
    git(local_shop, "switch", "--quiet", branch)
    by_hand = commit(local_shop, {"units.py": "PIECE = 1\n"})
    done = run_locally()

    assert "name the factor" in model.requests_of("Developer")[-1].task
    assert done.json["branch"] == f"{branch}-2"
    assert git(local_shop, "rev-parse", "HEAD", f"{branch}-2^").split() == [by_hand, by_hand]
    assert git(local_shop, "diff", "--name-only", branch, f"{branch}-2") == "README.md"


def test_a_second_run_waits_for_the_first_and_a_reset_does_not(squad, local_shop, roles, model):
    second, statuses = squad.host(), []
    other = threading.Thread(target=lambda: statuses.append(run(arguments, second)))
    arguments = ["run", TASK, "--until", "po"]

    def meanwhile(request):
        statuses.append(squad("reset", "--yes").status)
        other.start()
        while other.is_alive() and "Waiting" not in second.stderr.getvalue():
            other.join(0.01)
        return steps.bash("true")

    roles.product_owner(meanwhile)
    first = squad(*arguments)
    other.join()

    assert "Waiting for another run" in second.stderr.getvalue()
    assert (statuses, second.stdout.getvalue()) == ([4, 4], first.stdout)
    assert model.finished == ["Product Owner"]
