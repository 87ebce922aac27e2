import pytest

from tests.support.repos import make_repo

FILES = {
    ".gitignore": ".env\n*.log\n.venv/\nnode_modules/\n",
    "README.md": "# Sample\n",
    "src/app.py": "".join(f"value_{number} = {number}\n" for number in range(20)),
}


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "repo", FILES)


@pytest.fixture
def workspace(open_workspace, repo):
    return open_workspace(repo)


@pytest.fixture
def store(workspace):
    return workspace.store


@pytest.fixture
def head(workspace):
    return workspace.checkout.head


@pytest.fixture
def copy(workspace, head):
    with workspace.copy(head) as copy:
        yield copy
