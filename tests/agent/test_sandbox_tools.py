"""Through the real loop and the real sandbox."""

import fcntl
from contextlib import ExitStack

import pytest

from squad_fleet.agent.meter import CapReached
from squad_fleet.agent.sandbox_tools import reading_tools, writing_tools
from squad_fleet.agent.tools import MAX_OUTPUT
from squad_fleet.testing.model.steps import bash, edit, read, together, write
from tests.support.repos import commit, make_repo
from tests.support.sample_role import DONE, run_role

FILES = {
    "app.py": "one = 1\ntwo = 2\n",
    "run.cmd": b"\xef\xbb\xbfecho a\r\necho b\r\n",
    "long.txt": "".join(f"line {number} {'.' * 40}\n" for number in range(1, 3001)),
    "logo.png": b"\x89PNG\0",
}


@pytest.fixture
def copy_of(squad, open_workspace):
    make_repo(squad.cwd, FILES)
    (squad.cwd / "run.cmd").chmod(0o755)
    head = commit(squad.cwd, {})
    with ExitStack() as stack:

        def copy_of(**settings):
            workspace = open_workspace(squad.cwd, **settings)
            copy = stack.enter_context(workspace.copy(head))
            return copy, lambda: workspace.store.files(copy.snapshot())

        yield copy_of


@pytest.fixture
def outputs(agent, model):
    def outputs(tools, *calls):
        model.script("Developer", together(*calls), DONE)
        run_role(agent, tools=tools)
        return model.requests[-1].outputs

    return outputs


def test_edits_land_in_the_copy_and_keep_how_each_file_is_saved(copy_of, outputs, squad):
    copy, files = copy_of()
    odd = "-new/$(touch x) 'é'.txt"

    said = outputs(
        writing_tools(copy.sandbox()),
        read("run.cmd"),
        edit("run.cmd", "a\necho b", "a\necho c\necho b"),
        edit("long.txt", "line 1500 ", "middle "),
        write(odd, "new\n"),
        write(str(squad.cwd / "app.py"), ""),
        bash("git status --short app.py; exit 3"),
    )

    after = files()
    assert said[0] == "1\techo a\n2\techo b\n"
    assert said[-1] == " M app.py\n\n[Exit status 3]"
    assert after.read("run.cmd") == b"\xef\xbb\xbfecho a\r\necho c\r\necho b\r\n"
    assert after.entry("run.cmd").mode == "100755"
    assert after.read("long.txt").decode() == FILES["long.txt"].replace("line 1500 ", "middle ")
    assert (after.read(odd), after.read("app.py"), after.read("x")) == (b"new\n", b"", None)
    assert (squad.cwd / "app.py").read_text() == FILES["app.py"]


def test_a_long_file_is_read_page_by_page_with_no_gap(copy_of, outputs):
    sandbox = copy_of()[0].sandbox()
    first, last = outputs(reading_tools(sandbox), read("long.txt"), read("long.txt", start=3000))
    *lines, remark = first.split("\n")
    assert [int(line.split()[0]) for line in lines] == list(range(1, len(lines) + 1))
    assert remark == f"[3000 lines in all. Go on with start={len(lines) + 1}]"
    assert last.startswith("3000\tline 3000")


def test_what_cannot_be_read_or_edited_is_explained(copy_of, outputs):
    cases = {
        "does not exist": edit("gone.py", "a", "b"),
        "2 times": edit("app.py", " = ", "="),
        "binary file": read("logo.png"),
        "not a regular file": write("pipe", "a"),
        "larger than 5 MB": edit("big", "a", "b"),
        "cannot be written": write("app.py/below", "a"),
        "should match pattern": bash("echo \0"),
    }
    prepare = bash("mkfifo pipe; head -c 6000000 /dev/zero > big")
    _, *said = outputs(writing_tools(copy_of()[0].sandbox()), prepare, *cases.values())
    assert [cause for cause, text in zip(cases, said, strict=True) if cause not in text] == []


def test_a_reader_has_no_editing_tools_and_its_shell_cannot_write(copy_of, outputs, model):
    copy, files = copy_of()
    [said] = outputs(reading_tools(copy.sandbox(writable=False)), bash("echo x > app.py"))
    assert model.requests[0].tools == ["bash", "read", "report_blocked", "submit_result"]
    assert "Read-only" in said
    assert files().read("app.py").decode() == FILES["app.py"]


def test_the_file_tools_do_not_follow_a_link_out_of_the_sandbox(copy_of, outputs, home):
    private = home / "private.txt"
    private.write_text("planted")
    said = outputs(
        writing_tools(copy_of()[0].sandbox()),
        bash(f"ln -s {private} link"),
        read("link"),
        read(str(private)),
        edit("link", "planted", "changed"),
        write("link", "changed"),
    )
    assert all("does not exist" in text for text in said[1:4])
    assert private.read_text() == "planted"


def test_a_command_that_hangs_is_killed_with_its_children(copy_of, outputs):
    sandbox = copy_of(command_minutes=0.02)[0].sandbox()
    lock = sandbox.scratch / "lock"
    forks = f"exec 9> {lock}; flock 9; setsid sleep 600 & echo started; sleep 600"

    [said] = outputs(reading_tools(sandbox), bash(forks, timeout=600))

    assert said.startswith("started\n\n[Killed, with its children")
    with lock.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # fails while any child lives


def test_endless_output_keeps_its_head_and_tail(copy_of, outputs):
    finite, endless = outputs(
        reading_tools(copy_of()[0].sandbox()), bash("seq 500000"), bash("yes", timeout=0.3)
    )
    assert finite.startswith("1\n2\n") and finite.endswith("499999\n500000\n")
    assert "[Killed" in endless
    assert max(len(finite), len(endless)) <= MAX_OUTPUT


def test_work_stopped_by_a_cap_is_kept_and_can_be_resumed(copy_of, agent, model):
    copy, files = copy_of()
    tools = writing_tools(copy.sandbox())
    model.script("Developer", edit("app.py", "1", "11"))
    model.script("Developer", edit("app.py", "2", "22"), DONE)

    agent.configure(max_turns=1)
    with pytest.raises(CapReached):
        run_role(agent, tools=tools)
    agent.configure()
    run_role(agent, tools=tools, task="Go on.")

    assert files().read("app.py") == b"one = 11\ntwo = 22\n"


def test_one_long_line_does_not_fill_the_context(copy_of, outputs):
    tools = reading_tools(copy_of()[0].sandbox(writable=False))

    (shown,) = outputs(tools, bash("echo first; seq -s, 20000; echo last"))

    first, long, last = shown.split("\n")[:3]
    assert (first, last) == ("first", "last")
    assert long.startswith("1,2,3,") and "more characters" in long and len(long) < 600
