from squad_fleet.git.unpushed import working_tree
from tests.support.repos import commit, git, write
from tests.support.sandbox import changed


def test_the_working_tree_is_read_without_filters_and_with_gits_line_endings(
    open_workspace, local_repo, tmp_path
):
    rules = "*.secret filter=crypt\n*.txt text eol=crlf\n"
    head = commit(local_repo, {".gitattributes": rules, "a.secret": "sealed", "dos.txt": "one\r\n"})
    git(local_repo, "config", "filter.crypt.clean", f"touch {tmp_path}/ran; cat")
    write(local_repo, {"a.secret": "opened", "dos.txt": "one\r\ntwo\r\n", "src/app.py": None})
    write(local_repo, {"README.md": "# Sample\n", "untracked": "mine"})
    index = (local_repo / ".git/index").read_bytes()
    workspace = open_workspace(local_repo)

    tree = working_tree(workspace.checkout, workspace.store)

    assert changed(workspace.store, head, tree) == {"dos.txt": "modified", "src/app.py": "deleted"}
    assert workspace.store.files(tree).read("dos.txt") == b"one\ntwo\n"
    assert not (tmp_path / "ran").exists()
    assert (local_repo / ".git/index").read_bytes() == index
