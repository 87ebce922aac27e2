import pytest

from squad_fleet.core.files import Folder
from squad_fleet.pipeline.role_runner import read_guides
from tests.support.repos import commit, make_repo, write

TEXT = "# Café\r\nUse tabs.\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_guide_is_read_however_it_was_saved(tmp_path, encoding):
    write(tmp_path, {"Agents.md": TEXT.encode(encoding)})
    title = "# Caf\ufffd" if encoding == "cp1252" else "# Café"
    assert read_guides(Folder(tmp_path)) == {"Agents.md": f"{title}\nUse tabs."}


def test_a_guide_that_cannot_be_read_does_not_hide_the_others(open_workspace, squad):
    repo = make_repo(squad.cwd, {".contextkit/standards/style.md": "Use tabs."})
    (repo / "AGENTS.md").symlink_to("/etc/passwd")
    (repo / "CLAUDE.md").symlink_to(".contextkit/standards/style.md")
    head = commit(repo, {".claude/CLAUDE.md": "x" * 11_000_000})

    found = read_guides(open_workspace(repo).store.files(head))

    assert list(found) == ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"]
    assert "outside the repository" in found["AGENTS.md"]
    assert found["CLAUDE.md"] == "Use tabs."
    assert "larger than" in found[".claude/CLAUDE.md"]
