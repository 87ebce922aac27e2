import pytest

from squad_fleet.git.refs import LocalRefs
from squad_fleet.testing.model import steps
from tests.support.repos import commit, git, write
from tests.support.shop import CRITERION, ROLES, UNTESTED

TASK = "Total ignores quantities"
BRANCH = "fix/total-ignores-quantities"


def test_a_task_ends_in_a_local_branch_and_leaves_the_checkout_alone(
    squad, local_shop, run_locally, roles, model
):
    roles.developer(roles.fix(), steps.write(".github/workflows/ci.yml", "on: push\n")).rest()
    write(local_shop, {"shop.py": "# half a thought\n", "notes.txt": "mine\n"})
    status_before = git(local_shop, "status", "--porcelain")

    done = squad("run", TASK)

    assert done.status == 0, done.stderr
    assert model.finished == ROLES
    assert git(local_shop, "log", "--format=%s", f"main..{BRANCH}") == (
        "fix: count every item in the total"
    )
    changed = git(local_shop, "diff", "--name-only", "main", BRANCH).split()
    assert changed == ["README.md", "shop.py", "test_shop.py"]
    assert git(local_shop, "status", "--porcelain") == status_before
    assert (local_shop / "shop.py").read_text() == "# half a thought\n"
    assert "Uncommitted changes are not part of the base: shop.py, notes.txt" in done.stderr
    table = " ".join(done.stdout.split())
    for row in ["Result 2 tests passed.", f"{CRITERION} test_quantities passed", "Verdict PASS"]:
        assert row in table
    assert "\\" not in table and f"`git merge {BRANCH}`" in table
    patch = ".contextkit/squad/handoff.protected.patch"
    assert f"git apply {patch}" in table
    git(local_shop, "apply", "--check", patch)

    for again in [run_locally(TASK), run_locally()]:
        assert again.json["commit"] == git(local_shop, "rev-parse", BRANCH)
    assert model.finished == ROLES

    run_locally("Add a discount", "--until", "po", expect="paused")
    (archived,) = (local_shop / ".contextkit/squad").glob("handoff-done-*.md")
    assert f"task: {TASK}" in archived.read_text()
    assert archived.with_suffix(".protected.patch").exists()


def test_an_interrupt_loses_no_work_and_never_makes_a_second_commit(
    local_shop, run_locally, roles, model, monkeypatch
):
    write(local_shop, {".squad/config.toml": UNTESTED})
    roles.rest()
    push, cuts = LocalRefs.push, ["after", "before"]

    def interrupted(refs, commit, ref, **options):
        cut = cuts.pop() if ref.startswith(BRANCH) and cuts else None
        if cut != "before":
            push(refs, commit, ref, **options)
        if cut:
            raise KeyboardInterrupt

    monkeypatch.setattr(LocalRefs, "push", interrupted)
    for _ in range(2):
        assert "cancelled" in run_locally(TASK, expect="paused").stderr
    done = run_locally(TASK)

    assert model.finished == ROLES
    assert git(local_shop, "rev-list", "--branches", "^main") == done.json["commit"]
    assert git(local_shop, "branch", "--format=%(refname:short)").split() == [BRANCH, "main"]

    git(local_shop, "branch", "--delete", "--force", BRANCH)
    run_locally(TASK, "--until", "po", expect="paused")
    assert model.finished == [*ROLES, "Product Owner"]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("fix", BRANCH.replace("/", "-")), (BRANCH, f"{BRANCH}-2"), (f"{BRANCH}/old", f"{BRANCH}-2")],
)
def test_a_persons_branch_is_neither_moved_nor_in_the_way(
    local_shop, run_locally, roles, theirs, ours
):
    head = commit(local_shop, {".squad/config.toml": UNTESTED})
    git(local_shop, "branch", theirs)
    roles.rest_in_brief()
    assert run_locally(TASK).json["branch"] == ours
    assert git(local_shop, "rev-parse", theirs) == head
