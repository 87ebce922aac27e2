import json
import subprocess
import sys
from datetime import timedelta

import pytest

from squad_fleet.core.errors import BadInput, Unfinished
from squad_fleet.core.secrets import SecretFound
from squad_fleet.git.refs import Remote
from squad_fleet.git.state import StateRef
from squad_fleet.jobs.lease import Lease, LeaseHeld, LeaseLost, LeaseRecord, request_stop
from squad_fleet.services.context import Context
from squad_fleet.services.issues import checkpoint_ref
from tests.support.repos import git

REF = "refs/squad/issues/7"
PROGRAM = f"""
import os, sys
from squad_fleet.core.host import Host
from squad_fleet.jobs.lease import Lease
from squad_fleet.git.refs import Remote
from squad_fleet.git.state import StateRef
from squad_fleet.sandbox.workspace import Checkout, SandboxSettings, Workspace
host = Host.of_this_process()
def connect(workspace):
    refs = Remote(workspace.store, sys.argv[1], host) if sys.argv[1] else workspace.local_refs
    return StateRef(workspace.store, refs, "{REF}", host.clock)
def open_workspace():
    return Workspace(Checkout.find(host), host, SandboxSettings.model_construct())
"""


def count(files):
    return {"count": str(int(files.read("count") or 0) + 1)}


@pytest.fixture
def server(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "server")
    return str(tmp_path / "server")


@pytest.fixture
def on_machine(open_workspace, local_repo, server, squad, tmp_path):
    """A machine of its own for each name: gives the issue's ref and the host."""

    def runner(name, url=server, **env):
        host = squad.host(env={"HOME": str(tmp_path / name), **env})
        store = open_workspace(local_repo).store
        return StateRef(store, Remote(store, url, host), REF, host.clock), host

    return runner


@pytest.mark.parametrize(("place", "writers"), [("remote", 8), ("local", 4)])
def test_many_processes_at_once_lose_no_update(local_repo, server, place, writers):
    race = f"""{PROGRAM}
for _ in range({writers}):
    if not os.fork():
        with open_workspace() as workspace:
            count = lambda files: {{"count": str(int(files.read("count") or 0) + 1)}}
            connect(workspace).update(count, "Count")
        os._exit(0)
sys.exit(any([os.wait()[1] for _ in range({writers})]))
"""
    url = server if place == "remote" else ""
    subprocess.run([sys.executable, "-c", race, url], cwd=local_repo, check=True)
    assert git(url or local_repo, "show", f"{REF}:count") == str(writers)


def test_two_writers_of_the_same_edit_do_not_both_win(on_machine):
    (one, _), (two, _) = on_machine("one"), on_machine("two")
    rivals = [two]

    def count_while_overtaken(files):
        if rivals:
            rivals.pop().update(count, "Count")
        return count(files)

    assert one.update(count_while_overtaken, "Count").read("count") == b"2"


def test_an_update_is_applied_once_when_its_answer_is_lost(fake_github, store, squad, clock):
    app = fake_github.create_repo("acme/app", {"a": ""})
    remote = Remote(store, app.url, squad.host(), lambda: fake_github.workflow_token(app))
    state = StateRef(store, remote, REF, clock)
    fake_github.when("PUSH").lose_answer()
    assert state.update(count, "Count").read("count") == b"1"
    fake_github.when("PUSH").after(
        lambda: fake_github.when("FETCH|PUSH", times=None).fail(502)
    ).lose_answer()
    with pytest.raises(Unfinished, match="502"):
        state.update(count, "Count")
    fake_github.faults.clear()
    assert state.read().read("count") == b"2"


def test_state_is_kept_locally_even_before_the_first_commit(open_workspace, squad, clock):
    git(squad.cwd, "init", "--quiet")
    for _ in range(2):
        workspace = open_workspace(squad.cwd)
        StateRef(workspace.store, workspace.local_refs, REF, clock).update(count, "Count")
    assert git(squad.cwd, "show", f"{REF}:count") == "2"
    assert git(squad.cwd, "status", "--porcelain") == ""


def test_no_edit_and_a_secret_are_not_pushed(on_machine, server):
    state, _ = on_machine("one")
    assert state.update(lambda files: {}, "Nothing").paths() == []
    with pytest.raises(SecretFound):
        state.update(lambda files: {"log": "ghp_" + "a1" * 18}, "Leak")
    assert git(server, "for-each-ref") == ""


def test_of_two_runs_one_works_and_the_next_finds_its_checkpoint(on_machine, server):
    with Lease(*on_machine("one")) as lease:
        for rival in ("one", "two"):
            with (
                pytest.raises(LeaseHeld, match="expires at 2026-06-01 10:00"),
                Lease(*on_machine(rival)),
            ):
                pass
        lease.write({"checkpoint": "done"}, "Finish", release=True)
    assert git(server, "log", "--format=%s", REF).split("\n") == ["Finish", "Take the lease"]
    with Lease(*on_machine("two")) as lease:
        assert lease.files.read("checkpoint") == b"done"


def test_a_renewed_lease_holds_and_a_lost_one_cannot_write(on_machine, clock, server):
    with Lease(*on_machine("one"), timedelta(minutes=10)) as slow:
        for _ in range(3):
            clock.sleep(4 * 60)
            slow.renew()
        assert git(server, "rev-list", "--count", REF) == "2"
        with pytest.raises(LeaseHeld), Lease(*on_machine("two")):
            pass
        clock.sleep(10 * 60)
        with Lease(*on_machine("two")) as second:
            with pytest.raises(LeaseLost):
                slow.write({"checkpoint": "stale"}, "Save")
            second.write({"checkpoint": "fresh"}, "Save")
    assert git(server, "show", f"{REF}:checkpoint") == "fresh"


def test_a_deleted_ref_is_not_brought_back_by_its_holder(on_machine, server):
    with Lease(*on_machine("one")) as lease:
        on_machine("two")[0].delete()
        with pytest.raises(LeaseLost):
            lease.write({"checkpoint": "late"}, "Save")
    assert git(server, "for-each-ref") == ""


def test_a_stop_request_reaches_the_holder_and_no_later_run(on_machine):
    assert not request_stop(*on_machine("two"), "too early")
    with Lease(*on_machine("one")) as lease:
        assert lease.stop_requested() is None
        assert request_stop(*on_machine("two"), "asked by maintainer")
        lease.write({"checkpoint": "kept"}, "Save")
        assert lease.stop_requested() == "asked by maintainer"
    with Lease(*on_machine("one")) as lease:
        assert lease.stop_requested() is None


def test_a_rerun_after_a_kill_does_not_wait_on_the_same_machine(
    on_machine, local_repo, server, home
):
    hold = f"""{PROGRAM}
with open_workspace() as workspace, Lease(connect(workspace), host):
    input("held\\n")
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, server], cwd=local_repo, **pipes) as holder:
        assert holder.stdout.readline() == b"held\n"
        with pytest.raises(LeaseHeld), Lease(*on_machine("here", HOME=str(home))):
            pass
        holder.kill()
    with pytest.raises(LeaseHeld), Lease(*on_machine("elsewhere")):
        pass
    with Lease(*on_machine("here", HOME=str(home))) as lease:
        assert lease.stop_requested() is None


def test_only_a_later_attempt_of_the_same_actions_run_takes_over(on_machine):
    def attempt(run, number):
        return Lease(*on_machine(run + number, GITHUB_RUN_ID=run, GITHUB_RUN_ATTEMPT=number))

    with attempt("41", "1") as first:
        for rival in (attempt("41", "1"), attempt("42", "2")):
            with pytest.raises(LeaseHeld), rival:
                pass
        with attempt("41", "2"), pytest.raises(LeaseLost):
            first.stop_requested()


def test_a_stored_lease_opens_and_a_newer_one_is_refused(on_machine):
    state, host = on_machine("one")
    stored = {"version": 1, "id": "0" * 32, "expires": "2026-06-01T09:30:00Z", "stop": None}
    for version, error, message in ((1, LeaseHeld, "09:30"), (2, BadInput, "newer")):
        text = json.dumps(stored | {"version": version})
        state.update(lambda files, text=text: {"lease.json": text}, "Store")
        with pytest.raises(error, match=message), Lease(state, host):
            pass


def test_saving_the_spend_does_not_end_a_row_of_deaths(squad, shop, clock):
    with Context(squad.host()) as context:
        ref = checkpoint_ref(context, 1)
        dead = LeaseRecord(id="0" * 32, expires=clock.now(), deaths=1)
        ref.update(lambda _: {"lease.json": dead.model_dump_json()}, "Die")

        with Lease(ref, context.host) as lease:
            lease.write({"spend": "1"}, "Record the spend", mid_step=True)
            assert lease.deaths == 2
            lease.write({"spend": "2"}, "Checkpoint")
            assert lease.deaths == 0
