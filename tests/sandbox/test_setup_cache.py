import os
from datetime import timedelta

import pytest

from squad_fleet.sandbox.setup_cache import LIFETIME, MAX_PER_REPOSITORY
from tests.support.repos import commit, git, write
from tests.support.sandbox import sh

SETUP = """
git status --short; mkdir -p node_modules
cat pins/*.txt | tee node_modules/a ~/tool made.log ~/.cache/pip/download
"""
LOOK = "cat node_modules/a ~/tool made.log"


@pytest.fixture
def pinned(local_repo):
    return commit(local_repo, {"pins/a.txt": "1", "docs/guide.md": "", "src/shop/cart.py": ""})


@pytest.fixture
def save(open_workspace, local_repo, pinned):
    def save(key="key", fresh=False, **options):
        with open_workspace(local_repo, **options) as workspace:
            with workspace.copy(pinned) as copy, copy.installing(fresh) as sandbox:
                sh(sandbox, SETUP)
            workspace.installed.save(key, pinned, " notes\n")
            return workspace

    return save


@pytest.fixture
def hits(open_workspace, local_repo, pinned):
    def hits(rev=pinned, key="key", **options):
        with open_workspace(local_repo, **options) as workspace:
            return workspace.installed.restore(key, rev) is not None

    return hits


def entries(workspace):
    return list(workspace.host.cache_dir.glob("setups-v1/*"))


def test_a_later_run_uses_what_was_saved_and_cannot_change_it(
    save, open_workspace, local_repo, pinned
):
    [entry] = entries(save())
    assert not list(entry.rglob("download"))
    tamper = "echo -n 2 | tee -a node_modules/a ~/tool made.log"
    for _ in range(2):
        workspace = open_workspace(local_repo)
        assert workspace.installed.restore("key", pinned) == " notes\n"
        with workspace.copy(pinned) as copy:
            assert sh(copy.sandbox(), LOOK) == "111"
            sh(copy.sandbox(), tamper)
        with workspace.copy(pinned) as copy:
            with copy.installing() as sandbox:
                sh(sandbox, tamper)
            assert sh(copy.sandbox(), LOOK) == "121212"
        workspace.installed.save("key", pinned, "with a package on top")


def test_only_a_change_of_what_set_up_read_or_looked_for_is_a_miss(save, hits, local_repo):
    save()
    head = commit(local_repo, {"src/shop/cart.py": "x = 1", "src/shop/tax.py": "", "docs/a.md": ""})
    assert hits(head)
    for path in ("pins/a.txt", "pins/b.txt", "docs/package.json", "src/new/a.py", "uv.lock"):
        assert not hits(commit(local_repo, {path: "2"})), path
        git(local_repo, "reset", "--hard", head)


def test_every_file_counts_where_reads_are_not_recorded(save, hits, local_repo, monkeypatch):
    monkeypatch.setattr("squad_fleet.sandbox.inputs._records_reads", lambda _: False)
    save()
    assert hits()
    assert not hits(commit(local_repo, {"docs/guide.md": "new"}))


def test_other_commands_settings_or_toolchains_are_a_miss(save, hits, tmp_path):
    write(tmp_path, {"sdk/bin/python": "3.12"})
    env = {"PATH": f"{tmp_path}/sdk/bin:/usr/bin:/bin"}
    save(env=env)
    assert hits(env=env)
    assert not hits(env=env, key="other")
    assert not hits(env=env, sandbox_env={"A": "b"})
    write(tmp_path, {"sdk/bin/python": "3.13.1"})
    assert not hits(env=env)


def test_nothing_is_saved_to_which_the_users_own_folders_contributed(save, hits, local_repo):
    write(local_repo, {"node_modules/private": ""})
    assert entries(save()) == []
    save(fresh=True)
    assert hits()


@pytest.mark.parametrize("damaged", ["record.json", "content/folders/node_modules/a"])
def test_a_damaged_entry_is_a_miss(save, hits, damaged):
    [entry] = entries(save())
    os.truncate(entry / damaged, 0)
    assert not hits()
    save()
    assert hits()


def test_entries_expire_and_are_bounded_but_stay_while_in_use(
    save, hits, open_workspace, local_repo, pinned
):
    first, reader = save(), open_workspace(local_repo)
    assert reader.installed.restore("key", pinned)
    first.host.clock.sleep((LIFETIME + timedelta(hours=1)).total_seconds())
    assert not hits()
    for number in range(MAX_PER_REPOSITORY + 1):
        save(str(number))
        first.host.clock.sleep(1)
    assert len(entries(first)) == MAX_PER_REPOSITORY + 1
    assert not hits(key="0")
    with reader, reader.copy(pinned) as copy:
        assert sh(copy.sandbox(), LOOK) == "111"
    assert len(entries(save())) == MAX_PER_REPOSITORY
