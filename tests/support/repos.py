"""Real git repositories for tests."""

import subprocess

GIT_ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "maintainer",
    "GIT_AUTHOR_EMAIL": "maintainer@example.com",
    "GIT_COMMITTER_NAME": "maintainer",
    "GIT_COMMITTER_EMAIL": "maintainer@example.com",
}


def git(directory, *arguments):
    """Run git as a maintainer with no config, and return its output. It must succeed."""
    done = subprocess.run(
        ["git", *map(str, arguments)],
        cwd=directory,
        env=GIT_ENVIRONMENT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def write(directory, files):
    """Write files. `files` maps a path to text or bytes, or to None to delete it."""
    for path, content in files.items():
        file = directory / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            file.unlink()
        else:
            file.write_bytes(content.encode() if isinstance(content, str) else content)


def commit(directory, files, message="chore: update"):
    """Write and commit files, and return the commit's id."""
    write(directory, files)
    git(directory, "add", "--all")
    git(directory, "commit", "--quiet", "--allow-empty", "--message", message)
    return git(directory, "rev-parse", "HEAD")


def make_repo(directory, files, branch="main"):
    """Create a repository with one commit, and return its folder."""
    directory.mkdir(parents=True, exist_ok=True)
    git(directory, "init", "--quiet", "--template=", "--initial-branch", branch)
    commit(directory, files, "chore: start")
    return directory
