from squad_fleet.workspace.unpushed import working_tree
from tests.support.repos import commit, git, write
from tests.workspace.shell import changed


def test_the_working_tree_is_read_without_filters_and_with_gits_line_endings(
    open_workspace, repo, tmp_path
):
    rules = "*.secret filter=crypt\n*.txt text eol=crlf\n"
    head = commit(repo, {".gitattributes": rules, "a.secret": "sealed", "dos.txt": "one\r\n"})
    git(repo, "config", "filter.crypt.clean", f"touch {tmp_path}/ran; cat")
    write(repo, {"a.secret": "opened", "dos.txt": "one\r\ntwo\r\n", "src/app.py": None})
    write(repo, {"README.md": "# Sample\n", "untracked": "mine"})
    index = (repo / ".git/index").read_bytes()
    workspace = open_workspace(repo)

    tree = working_tree(workspace.checkout, workspace.store)

    assert changed(workspace.store, head, tree) == {"dos.txt": "modified", "src/app.py": "deleted"}
    assert workspace.store.files(tree).read("dos.txt") == b"one\ntwo\n"
    assert not (tmp_path / "ran").exists()
    assert (repo / ".git/index").read_bytes() == index
