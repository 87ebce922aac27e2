import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from squad_fleet.sandbox.environment import ProjectEnvironment
from tests.support.repos import commit, write
from tests.support.sandbox import changed, sh


@pytest.fixture(params=["overlays", "duplicates"])
def either_way(request, monkeypatch):
    if request.param == "duplicates":
        monkeypatch.setattr("squad_fleet.sandbox.overlays._SYSTEM_PATH", os.devnull)


def install(workspace, head, script, **options):
    with workspace.copy(head) as copy, copy.installing(**options) as sandbox:
        return sh(sandbox, script)


def in_new_copy(workspace, head, script):
    with workspace.copy(head) as copy:
        return sh(copy.sandbox(), script)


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


@pytest.mark.usefixtures("either_way")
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
        tamper = f"for f in {files}; do echo x > $f; done; mkdir web/node_modules/.vite"
        assert copy.sandbox().run(["bash", "-c", tamper]).ok
        assert sh(copy.sandbox(), "cat web/node_modules/a/index.js") == "x"
        copy.reset(head)
        assert sh(copy.sandbox(), f"cat {files}; test ! -e vendor") == "123"
        with copy.installing() as sandbox:
            sh(sandbox, "echo -n 4 >> web/node_modules/a/index.js")
        assert sh(copy.sandbox(), f"cat {files}") == "1423"
        assert copy.snapshot() == workspace.store.tree(head)
    assert [file.name for file in (local_repo / "web/node_modules").iterdir()] == ["a"]
    assert (local_repo / "web/node_modules/a/index.js").read_text() == "1"


@pytest.mark.usefixtures("either_way")
def test_what_set_up_installs_reaches_every_copy_and_tampering_does_not(workspace, head):
    files = "node_modules/a/index.js .venv/pyvenv.cfg ~/.cargo/registry/a ~/.tool/state built.log"
    everywhere = f"for f in {files}; do mkdir -p $(dirname $f); echo -n $WORD > $f; done"
    with workspace.copy(head) as roles:
        early = roles.sandbox()
        with workspace.copy(head) as clean, clean.installing() as sandbox:
            sh(sandbox, f"{everywhere}; echo lock > package-lock.json", env={"WORD": "1"})
        assert changed(workspace.store, head, clean.snapshot()) == {"package-lock.json": "added"}
        assert sh(early, f"cat {files}; test ! -e package-lock.json") == "11111"
        sh(early, everywhere, env={"WORD": "2"})
        assert sh(early, f"cat {files}") == "22222"
        assert in_new_copy(workspace, head, f"cat {files}") == "11111"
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


@pytest.mark.usefixtures("either_way")
def test_the_users_credentials_are_in_no_view_or_duplicate(open_workspace, local_repo):
    write(local_repo, {"node_modules/.npmrc": "token", "node_modules/a": ""})
    workspace = open_workspace(local_repo)
    head = workspace.checkout.head
    assert in_new_copy(workspace, head, "ls -A node_modules") == "a"
    assert install(workspace, head, "ls -A node_modules; echo ours > ~/.npmrc") == "a"
    assert in_new_copy(workspace, head, "cat ~/.npmrc") == "ours"
    assert (local_repo / "node_modules/.npmrc").exists()


def test_commands_at_the_same_moment_share_the_copys_writes_as_the_user(workspace, head):
    install(workspace, head, "mkdir -p node_modules/a")
    script = "cd node_modules/a; touch $ME; until [ $(ls | wc -l) = 3 ]; do sleep .01; done; id -u"
    with workspace.copy(head) as copy, ThreadPoolExecutor(3) as pool:
        ids = pool.map(lambda me: sh(copy.sandbox(), script, env={"ME": me}), "xyz")
        assert set(ids) == {str(os.getuid())}


@pytest.mark.usefixtures("either_way")
def test_an_install_during_a_turn_replaces_what_the_role_sees(workspace, head):
    files = "node_modules/a ~/tool .pnp.log"
    install(workspace, head, f"mkdir node_modules; echo -n 1 | tee {files}")
    with workspace.copy(head) as roles:
        sh(roles.sandbox(), f"echo -n x | tee {files} draft")
        install(workspace, head, f"echo -n 2 | tee -a {files}")
        assert sh(roles.sandbox(), f"cat {files} draft") == "121212x"


def test_environments_of_tox_and_of_nested_projects_are_kept(open_workspace, local_repo):
    head = commit(local_repo, {"backend/app.py": "", "web/a/x.js": "", "web/b/x.js": ""})
    files = ".tox/py/pyvenv.cfg backend/.nox/t/pyvenv.cfg backend/.venv/pyvenv.cfg"
    files += " web/a/node_modules/m web/b/node_modules/m"
    workspace = open_workspace(local_repo)
    script = f"for f in {files} .tox/CACHEDIR.TAG; do mkdir -p $(dirname $f); echo -n 1 >$f; done"
    install(workspace, head, script)
    with workspace.copy(head) as copy:
        assert sh(copy.sandbox(), f"cat {files}; touch .tox/py/log") == "11111"
        assert copy.snapshot() == workspace.store.tree(head)


def test_a_roll_back_undoes_all_but_the_downloads(open_workspace, local_repo):
    write(local_repo, {"node_modules/users": ""})
    workspace = open_workspace(local_repo)
    head, look = workspace.checkout.head, "ls -d node_modules/* ~/tool made.log 2>&- || true"
    mark = workspace.installed.mark()
    script = "mkdir node_modules; touch node_modules/ours ~/tool made.log ~/.cache/pip/wheel"
    install(workspace, head, script, fresh=True)
    seen = in_new_copy(workspace, head, f"{look}; ls ~/.cache/pip").split()
    assert {path.rpartition("/")[2] for path in seen} == {"ours", "tool", "made.log"}
    workspace.installed.roll_back(mark)
    assert in_new_copy(workspace, head, look) == "node_modules/users"
    assert install(workspace, head, f"{look}; ls ~/.cache/pip") == "node_modules/users\nwheel"


def test_the_projects_environment_is_for_everything_but_set_up(open_workspace, local_repo, home):
    workspace = open_workspace(local_repo, sandbox_env={"MODE": "ours"})
    head, env = workspace.checkout.head, {"TOOLS": "~/tools", "MODE": "theirs"}
    workspace.environment = ProjectEnvironment(path=("~/bin", "scripts", "/opt/x"), env=env)
    assert install(workspace, head, "echo ${TOOLS-unset}") == "unset"
    seen = in_new_copy(workspace, head, "echo $TOOLS $MODE $PATH")
    assert seen.startswith(f"{home}/tools ours {home}/bin:{local_repo}/scripts:/opt/x:")
