"""`squad verify`: the pipeline's own test runs on one commit, with no model and no GitHub."""

from functools import partial

from squad_fleet.core.errors import BadInput, Refused
from squad_fleet.core.escape import one_line
from squad_fleet.core.host import Host
from squad_fleet.core.text import counted, shorten
from squad_fleet.git.checkout import Checkout
from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.sandbox.workspace import Workspace
from squad_fleet.services.config import CONFIG_PATH, Config, load_config
from squad_fleet.services.context import Context, default_commit
from squad_fleet.verification.report.model import VerifyReport
from squad_fleet.verification.report.runs import report_on
from squad_fleet.verification.verifier import Verifier


def verify_commit(context: Context, base_ref: str | None = None) -> VerifyReport:
    """Test the current commit. With a base, the config and the commands are the base's."""
    host, checkout = context.host, context.checkout
    base = None if base_ref is None else _merge_base(checkout, base_ref)
    if left_out := [path for path in checkout.uncommitted() if base or path != CONFIG_PATH]:
        host.progress(f"Leaving out the uncommitted changes to {counted(len(left_out), 'file')}.")
    with open_plain_workspace(context) as workspace:
        config = load_config(workspace.store.files(base), {}) if base else context.config
        return verify_head(workspace, config, base, default_commit(checkout))


def open_plain_workspace(context: Context) -> Workspace:
    """Make a workspace without reading the working tree's config, which may be anybody's."""
    return Workspace(context.checkout, context.host, Config())


def verify_head(
    workspace: Workspace, config: Config, base: str | None, default_branch: str | None
) -> VerifyReport:
    """Test the checkout's head with this config, against `base` if there is one."""
    head, workspace.settings = workspace.checkout.require_head(), config
    if base:
        _refuse_redirected_mounts(workspace, base, head)
    workspace.host.progress(f"Testing {head[:8]}{f' against {base[:8]}' if base else ''}")
    verifier = Verifier(
        workspace,
        config,
        base or head,
        default_branch=default_branch,
        with_checks=True,
        before_command=partial(announce, workspace.host),
    )
    return report_on(workspace, verifier, head, base)


def announce(host: Host, command: ProjectCommand) -> None:
    """Show the command that is about to run."""
    host.progress(f"  $ {shorten(one_line(command.shown), 90)}")


def _refuse_redirected_mounts(workspace: Workspace, base: str, head: str) -> None:
    """Keep a branch from turning a path of `mounts` into a link to any folder of this machine."""
    root = workspace.checkout.root
    for entry in workspace.settings.mounts:
        for change in workspace.store.changes(base, head, renames=False):
            place = root / change.path
            if (root / entry).is_relative_to(place) and place.is_symlink():
                raise Refused(f"The branch makes a link of {entry}, which `mounts` would follow.")


def _merge_base(checkout: Checkout, ref: str) -> str:
    head = checkout.require_head()
    deepen = "This clone is shallow: run `git fetch --unshallow`." if checkout.shallow else ""
    if (commit := checkout.resolve(ref)) is None:
        advice = deepen or "Name a branch, a tag or a commit that this clone has."
        raise BadInput(f"--base: there is no commit {ref!r} here. {advice}")
    if (base := checkout.git.optional("merge-base", commit, head)) is None:
        raise BadInput(f"--base: {ref!r} shares no history with this commit. {deepen}".strip())
    return base
