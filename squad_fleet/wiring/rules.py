"""Finds the commit whose SQUAD.md files are in force."""

from pathlib import Path

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files, Folder
from squad_fleet.governance.definitions.reader import FOLDER, PATTERN
from squad_fleet.governance.rules import Rules
from squad_fleet.governance.settings import GovernanceSettings
from squad_fleet.wiring.config import load_config
from squad_fleet.wiring.session import Session
from squad_fleet.workspace.checkout import Checkout


def rules_for(session: Session) -> Rules:
    """Never from the working tree, which anything may have edited, unless there is no other."""
    if not isinstance(session.files, Folder) or not session.in_repository:
        rules = Rules.read(session.files, session.config.governance)
    elif files := _committed(session):
        rules = Rules.read(files, load_config(files, {}).governance)
    else:
        rules = Rules([], GovernanceSettings())
    in_force = {squad.path for squad in rules.squads}
    for file in sorted(session.root.glob(PATTERN)):
        if (path := file.relative_to(session.root)).as_posix() not in in_force:
            _refuse_if_out_of_reach(session.root, path)
            session.host.progress(f"{path} is not in force until it is on the default branch.")
    return rules


def _committed(session: Session) -> Files | None:
    """The default branch as this clone knows it; the present branch if only that has squads."""
    checkout = session.checkout
    for commit in dict.fromkeys([default_commit(checkout), checkout.head]):
        if commit and checkout.git.optional("rev-parse", "-q", "--verify", f"{commit}:{FOLDER}"):
            return session.workspace.store.files(commit)
    return None


def default_commit(checkout: Checkout) -> str | None:
    remotes = "refs/remotes/origin/"
    named = checkout.git.optional("symbolic-ref", "--quiet", f"{remotes}HEAD")
    for branch in [named.removeprefix(remotes)] if named else ["main", "master"]:
        if branch == checkout.branch:
            return checkout.head
        if commit := checkout.resolve(remotes + branch) or checkout.resolve(f"refs/heads/{branch}"):
            return commit
    return None


def _refuse_if_out_of_reach(root: Path, path: Path) -> None:
    for folder in path.parents[:-1]:
        if (root / folder).is_symlink() or (root / folder / ".git").exists():
            raise BadInput(
                f"{path} cannot be read from a commit, since {folder} is a link or a submodule. "
                "Commit the files themselves."
            )
