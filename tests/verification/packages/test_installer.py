"""Packages through the command line, with a stand-in for npm."""

import json

import pytest

from squad_fleet.testing.model.steps import bash, edit, write
from tests.support.packages import install, stub_npm, tool_outputs
from tests.support.repos import commit, git

LOCK = "package-lock.json"
MANIFEST = {"scripts": {"test": "true"}, "dependencies": {"old": "^1.0.0"}}
# The test passes if every package that `needs` names is installed.
TEST = "for each in $(cat needs); do test -e node_modules/$each || exit; done"
PROJECT = {
    "package.json": json.dumps(MANIFEST, indent=2) + "\n",
    LOCK: json.dumps({"packages": {"old": {"version": "1.0.0"}}}),
    "needs": "old@1.0.0",
    ".gitignore": "node_modules\n",
    ".squad/config.toml": f'setup = "npm ci"\ntest = "{TEST}"\n',
}


@pytest.fixture(autouse=True)
def publish_versions(squad, tmp_path):
    publish = stub_npm(squad, tmp_path / "bin")
    publish(old=["1.0.0", "1.1.0"], left=["1.0.0"], right=["2.0.0", "3.0.0"])
    return publish


def declaring(**dependencies):
    return json.dumps(MANIFEST | {"dependencies": MANIFEST["dependencies"] | dependencies})


def run(squad, *arguments, status=0):
    done = squad("run", *arguments, "--json")
    assert done.status == status, done.stdout + done.stderr
    return done.json


def read(squad, report, path):
    return json.loads(git(squad.cwd, "show", f"{report['commit']}:{path}"))


def versions(lock):
    return {name: package["version"] for name, package in lock["packages"].items()}


def test_calls_add_up_and_nothing_of_the_developers_reaches_the_manager(
    squad, make_local_repo, roles, model
):
    make_local_repo(PROJECT)
    roles.developer(
        write("mine.js", ""),
        edit("package.json", '"scripts"', '"hooks": "node mine.js",\n  "scripts"'),
        install("left"),
        install("right@9.0.0"),
        install("right", "./mine"),
        install("right", folder="web"),
        bash("ls node_modules; git status --short"),
        install("right@2.0.0", dev=True),
        write("needs", "old@1.0.0 left@1.0.0 right@2.0.0"),
    ).rest_in_brief()

    report = run(squad, "Pad")

    _, _, added, missing, path, folder, kept, *_ = tool_outputs(model)
    assert added == f"Installed. Updated {LOCK}, package.json."
    assert "Nothing was installed" in missing and "No matching version" in missing
    assert "is not a package name" in path and "Set `folder`" in folder
    assert "left@1.0.0\nold@1.0.0\n" in kept and "mine.js" in kept
    manifest, lock = read(squad, report, "package.json"), read(squad, report, LOCK)
    assert (manifest["hooks"], manifest["devDependencies"]) == ("node mine.js", {"right": "2.0.0"})
    assert versions(lock) == {"old": "1.0.0", "left": "1.0.0", "right": "2.0.0"}
    assert (lock["saw"], lock["scripts"]) == (["scripts", "dependencies", "devDependencies"], False)


def test_the_lock_file_follows_edits_by_hand_and_never_names_the_mirror(
    squad, make_local_repo, roles
):
    windows = "\ufeff" + PROJECT["package.json"].replace("\n", "\r\n")
    make_local_repo(PROJECT | {"package.json": windows})
    squad.env["NPM_CONFIG_REGISTRY"] = "http://mirror.test/npm"
    roles.developer(
        install("left", "right"),
        bash("sed -i '/left/d; s/\\^3.0.0/^2.0.0/' package.json"),
        write(LOCK, '{"packages": {"old": {"version": "1.1.0"}}}'),
        write("needs", "right@2.0.0"),
    ).rest_in_brief()

    report = run(squad, "Pad")

    lock = read(squad, report, LOCK)
    assert versions(lock) == {"old": "1.0.0", "right": "2.0.0"} and "mirror" not in str(lock)
    git(squad.cwd, "checkout", "-q", report["commit"])
    saved = (squad.cwd / "package.json").read_bytes().decode()
    assert saved.startswith("\ufeff{\r\n") and saved.count("\n") == saved.count("\r\n")


def test_a_package_that_is_dropped_again_leaves_the_lock_file_as_it_was(
    squad, make_local_repo, roles
):
    make_local_repo(PROJECT)
    roles.developer(install("left"), bash("git checkout package.json"), write("a", "a"))
    roles.rest_in_brief()
    report = run(squad, "Pad")
    assert git(squad.cwd, "diff", "--name-only", "main", report["commit"]) == "a"


def test_what_cannot_be_locked_is_reported(squad, make_local_repo, roles):
    make_local_repo(PROJECT)
    roles.developer(write("package.json", declaring(left="github:me/left"))).rest_in_brief()
    problems = " ".join(run(squad, "Pad")["problems"])
    assert f"Update `{LOCK}` before merging" in problems
    assert "not installed for the tests: `left`" in problems


def test_a_resumed_run_and_a_later_task_keep_the_versions(
    squad, make_local_repo, roles, publish_versions
):
    make_local_repo(PROJECT)
    roles.developer(install("left"), write("needs", "left@1.0.0"), when="Pad")
    roles.developer(install("right"), write("needs", "left@1.0.0 right@3.0.0"), when="Trim")
    roles.rest_in_brief()
    run(squad, "Pad it", "Trim it", "--until", "dev", status=4)
    publish_versions(old=["1.0.0"], left=["1.0.0", "1.9.0"], right=["3.0.0"])

    last = run(squad)["tasks"][-1]

    assert versions(read(squad, last, LOCK)) == {"old": "1.0.0", "left": "1.0.0", "right": "3.0.0"}


def test_the_pull_request_lists_what_was_declared_without_the_tool(shop, publish, roles):
    shop.commit(PROJECT, "chore: use npm")
    roles.developer(write("package.json", declaring(left="^1.0.0")), write("needs", "left@1.0.0"))
    roles.rest_in_brief()
    assert "**Packages installed for this change:** `left@^1.0.0`" in publish().body


def test_a_branchs_new_packages_are_installed_for_its_tests_and_never_cached(
    squad, make_local_repo
):
    repo = make_local_repo(PROJECT)
    git(repo, "checkout", "-qb", "branch")
    commit(repo, {"package.json": declaring(left="1.0.0", own="file:own"), "needs": "left@1.0.0"})
    report = squad("verify", "--base", "main", "--json").json
    assert report["outcome"] != "failed" and "`own`" in str(report["notes"])
    assert "`own`" not in str(report["findings"]) and git(repo, "status", "--short") == ""

    commit(repo, {"package.json": PROJECT["package.json"]})
    report = squad("verify", "--base", "main", "--json").json
    assert (report["commands"][0]["cached"], report["outcome"]) == (True, "failed")
