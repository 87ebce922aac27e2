"""`squad demo`, from its first line to what it leaves behind."""

import shlex
import shutil
from pathlib import Path
from tempfile import mkdtemp

from squad_fleet.core.errors import BadInput
from squad_fleet.core.host import Host
from squad_fleet.demo import chapters
from squad_fleet.demo.chapters import ThreeSquads
from squad_fleet.demo.runner import DemoRunner, SquadCommand
from squad_fleet.demo.sample import TEST_COMMAND
from squad_fleet.demo.screen import DemoScreen
from squad_fleet.testing.github.state.issues import RepoBase
from squad_fleet.testing.server import LOOPBACK

_REAL = "The pipeline, its HTTP requests, git, the sandbox and the test runs are real."
_SCRIPTED = (
    "GitHub is simulated and the model is scripted: nothing is sent, and costs are notional."
)
_LIVE = "GitHub is simulated. Claude works on the first issue, at your cost; the rest is scripted."


def run_tour(
    host: Host, screen: DemoScreen, command: SquadCommand, folder: Path | None, *, live: bool
) -> dict[str, object]:
    """Play both chapters, keep their repositories in `folder`, and return the `--json` report."""
    host.bypass_proxies(LOOPBACK)
    with DemoRunner(host, command, live=live) as runner:
        folder = folder and _make_empty_folder(host.cwd / folder)
        screen.title("squad demo", _LIVE if live else _SCRIPTED, _REAL)
        screen.chapter("1. A label becomes a draft pull request")
        draft = chapters.play_one_issue(runner, screen)
        folder = folder or Path(mkdtemp(prefix="squad-demo-", dir=host.env.get("TMPDIR") or "/tmp"))
        pull, git_dir = draft.pull, _copy_repo(draft.pull.repo, folder)
    screen.chapter("2. One issue, three squads")
    with DemoRunner(host, command) as runner:
        fleet = ThreeSquads(runner, screen)
        fleet.play()
        for repo in fleet.squads:
            _copy_repo(repo, folder)
    _show_next_steps(screen, git_dir, pull.head)
    return {
        "outcome": draft.outcome,
        "model": "claude" if live else "scripted",
        "git_dir": str(git_dir),
        "test_command": TEST_COMMAND,
        "pull_request": {
            key: getattr(pull, key) for key in ("title", "draft", "head", "base", "body")
        },
        "fleet": fleet.as_json(),
    }


def _show_next_steps(screen: DemoScreen, git_dir: Path, branch: str) -> None:
    screen.chapter("3. Your turn")
    screen.say("Check the first pull request yourself:")
    screen.commands(
        f"cd {shlex.quote(str(git_dir.parent))}",
        f"git clone --branch {branch} {git_dir.name}",
        f"cd {git_dir.stem} && {TEST_COMMAND}",
    )
    screen.say()
    screen.say("Then, in a repository of your own:")
    screen.commands("squad init && squad doctor")


def _make_empty_folder(folder: Path) -> Path:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} is in use, and the demo overwrites nothing. Name a new folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"{folder} cannot be made: {error.strerror}. Name another.") from error
    return folder.resolve()


def _copy_repo(repo: RepoBase, folder: Path) -> Path:
    return shutil.copytree(repo.git.path, folder / f"{repo.short_name}.git")
