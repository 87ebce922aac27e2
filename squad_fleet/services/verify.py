"""`squad verify`: the pipeline's own test runs on one commit, with no model and no GitHub."""

from functools import partial

from squad_fleet.core.errors import Refused
from squad_fleet.core.escape import one_line
from squad_fleet.core.host import Host
from squad_fleet.core.text import counted, shorten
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
    with open_plain_workspace(context) as workspace:
        head = checkout.require_head()
        base = None if base_ref is None else workspace.missing.merge_base(base_ref, head)
        uncommitted = workspace.store.lend_to(checkout).uncommitted()
        if count := sum(bool(base) or path != CONFIG_PATH for path in uncommitted):
            host.progress(f"Leaving out the uncommitted changes to {counted(count, 'file')}.")
        config = load_config(workspace.store.files(base), {}) if base else context.config
        return verify_head(workspace, config, base, default_commit(checkout))


def open_plain_workspace(context: Context) -> Workspace:
    """Make a workspace without reading the working tree's config, which may be anybody's."""
    return context.new_workspace(Config(), for_roles=False)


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
