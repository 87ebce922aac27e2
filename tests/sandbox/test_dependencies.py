import subprocess
import sys

from tests.support.repos import commit, write
from tests.support.sandbox import changed, sh


def test_an_editable_install_tests_the_copy_and_not_the_checkout(open_workspace, local_repo):
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", local_repo / ".venv"], check=True
    )
    head = commit(local_repo, {".gitignore": ".venv/\n_version.py\n"})
    [packages] = local_repo.glob(".venv/lib/*/site-packages")
    write(
        local_repo, {packages / "app.pth": f"{local_repo}/src\n", "src/_version.py": "number = 3\n"}
    )
    workspace = open_workspace(local_repo, env={"PATH": "/usr/bin:/bin"})
    with workspace.copy(head) as copy:
        script = "echo 'value_1 = 42' > src/app.py; .venv/bin/python -c "
        script += "'import app, _version; print(app.value_1, _version.number)'"
        assert sh(copy.sandbox(), script) == "42 3"
        assert changed(workspace.store, head, copy.snapshot()) == {"src/app.py": "modified"}


def test_the_users_dependencies_work_and_are_never_written(open_workspace, local_repo, home):
    head = commit(local_repo, {"web/package.json": "{}", ".gitignore": "node_modules\nmodels\n"})
    write(
        local_repo,
        {"web/node_modules/a/index.js": "1", "models/small": "2", "vendor/draft": "mine"},
    )
    write(home, {"go/pkg/mod/lib": "3"})
    workspace = open_workspace(local_repo, dependency_folders=["models/"])
    files = "web/node_modules/a/index.js models/small ~/go/pkg/mod/lib"
    with workspace.copy(head) as copy:
        tamper = f"for f in {files}; do echo x > $f; done; touch web/node_modules/.vite/results"
        assert copy.sandbox().run(["bash", "-c", tamper]).ok
        assert sh(copy.sandbox(), f"cat {files}; test ! -e vendor") == "123"
        with copy.installing() as sandbox:
            sh(sandbox, "echo -n 4 >> web/node_modules/a/index.js")
        assert sh(copy.sandbox(), f"cat {files}") == "1423"
        assert copy.snapshot() == workspace.store.tree(head)
    assert [file.name for file in (local_repo / "web/node_modules").iterdir()] == ["a"]
    assert (local_repo / "web/node_modules/a/index.js").read_text() == "1"


def test_what_set_up_installs_reaches_every_copy_and_tampering_does_not(workspace, head):
    files = "node_modules/a/index.js .venv/pyvenv.cfg ~/.cargo/registry/a ~/.tool/state built.log"
    everywhere = f"for f in {files}; do mkdir -p $(dirname $f); echo -n $WORD > $f; done"
    with workspace.copy(head) as roles:
        early = roles.sandbox()
        with workspace.copy(head) as clean, clean.installing() as sandbox:
            sh(sandbox, f"{everywhere}; echo lock > package-lock.json", env={"WORD": "1"})
        assert changed(workspace.store, head, clean.snapshot()) == {"package-lock.json": "added"}
        assert sh(early, f"cat {files}; test ! -e package-lock.json") == "11111"
        early.run(["bash", "-c", everywhere], env={"WORD": "2"})
        assert roles.snapshot() == workspace.store.tree(head)
    with workspace.copy(head) as evidence:
        assert sh(evidence.sandbox(), f"cat {files}") == "11111"


def test_a_second_install_builds_on_the_first(workspace, head):
    for package in ("a", "b"):
        with workspace.copy(head) as copy, copy.installing() as sandbox:
            sh(sandbox, f"mkdir -p node_modules/{package} ~/go/pkg/mod/{package}")
    with workspace.copy(head) as copy:
        assert sh(copy.sandbox(), "ls node_modules; ls ~/go/pkg/mod").split() == ["a", "b"] * 2


def test_links_made_by_set_up_bring_nothing_in(workspace, head, tmp_path):
    write(tmp_path, {"private/key": "planted", "private/pyvenv.cfg": ""})
    places = "~/.cargo/registry ~/.settings node_modules .venv notes.log"
    with workspace.copy(head) as copy, copy.installing() as sandbox:
        sh(sandbox, f"mkdir -p ~/.cargo; for p in {places}; do ln -s {tmp_path}/private $p; done")
    with workspace.copy(head) as copy:
        done = copy.sandbox().run(["bash", "-c", f"for p in {places}; do cat $p/key; done"])
    assert done.output.count("No such file") == 5


def test_a_role_can_remove_the_folder_that_dependencies_were_in(open_workspace, local_repo):
    head = commit(local_repo, {"web/package.json": "{}"})
    write(local_repo, {"web/node_modules/a/index.js": "1"})
    workspace = open_workspace(local_repo)
    with workspace.copy(head) as copy:
        sh(copy.sandbox(), "mv web site; ln -s site web")
        sh(copy.sandbox(), "true")
        changes = changed(workspace.store, head, copy.snapshot())
    assert changes == {"site/package.json": "renamed", "web": "added"}
