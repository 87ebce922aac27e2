"""Finds the SQUAD.md files that are in force, and those that are still drafts."""

from pathlib import Path

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files, Folder
from squad_fleet.git.checkout import Checkout
from squad_fleet.governance.definitions.misplaced import misplaced_definitions
from squad_fleet.governance.definitions.model import Squad
from squad_fleet.governance.definitions.reader import DEFINITION_GLOB, SQUADS_FOLDER, read_squads
from squad_fleet.governance.rules import Rules
from squad_fleet.services.config import load_config
from squad_fleet.services.context import Context


def rules_for(session: Context) -> Rules:
    for warning in misplaced_definitions(session.root, session.host.cwd):
        session.host.progress(f"warning: {warning}")
    squads, settings = [], session.config.governance
    if files := _default_branch(session):
        squads, settings = read_squads(files), load_config(files, {}).governance
    for file in sorted(session.root.glob(DEFINITION_GLOB)):
        _refuse_if_out_of_reach(session.root, file.relative_to(session.root), squads)
    rules = Rules(squads, settings, _drafts(session, squads))
    for draft in rules.drafts:
        session.host.progress(
            f"{draft.path} is not on the default branch as it is here. Until then it can only "
            "tighten limits and policies, and nothing new in it runs unattended."
        )
    return rules


def default_commit(checkout: Checkout) -> str | None:
    """The default branch as this clone knows it, or else the present one."""
    remotes = "refs/remotes/origin/"
    named = checkout.git.optional("symbolic-ref", "--quiet", f"{remotes}HEAD")
    for branch in [named.removeprefix(remotes)] if named else ["main", "master"]:
        if branch == checkout.branch:
            break
        if commit := checkout.resolve(remotes + branch) or checkout.resolve(f"refs/heads/{branch}"):
            return commit
    return checkout.head


def _default_branch(session: Context) -> Files | None:
    """Outside a repository, the folder is all that there is."""
    if not isinstance(session.files, Folder) or not session.in_repository:
        return session.files
    return _with_squads(session, default_commit(session.checkout))


def _drafts(session: Context, in_force: list[Squad]) -> list[Squad]:
    drafts = [squad for squad in read_squads(Folder(session.root)) if squad not in in_force]
    if isinstance(session.files, Folder) or not drafts:
        return drafts
    # What a clone that is behind GitHub still holds is nobody's draft.
    checkout = session.checkout
    fetched = checkout.resolve(f"refs/remotes/origin/{session.repository.default_branch}")
    files = _with_squads(session, fetched or checkout.head)
    outdated = read_squads(files) if files else []
    return [squad for squad in drafts if squad not in outdated]


def _with_squads(session: Context, commit: str | None) -> Files | None:
    if commit and session.checkout.git.optional(
        "rev-parse", "-q", "--verify", f"{commit}:{SQUADS_FOLDER}"
    ):
        return session.workspace.store.files(commit)
    return None


def _refuse_if_out_of_reach(root: Path, path: Path, in_force: list[Squad]) -> None:
    if any(squad.path == path.as_posix() for squad in in_force):
        return
    for folder in path.parents[:-1]:
        if (root / folder).is_symlink() or (root / folder / ".git").exists():
            raise BadInput(
                f"{path} cannot be read from a commit, since {folder} is a link or a submodule. "
                "Commit the files themselves."
            )
