"""`squad verify`: the pipeline's own test runs on one commit, with no model and no GitHub."""

from squad_fleet.core.errors import BadInput
from squad_fleet.core.text import counted
from squad_fleet.git.checkout import Checkout
from squad_fleet.sandbox.workspace import Workspace
from squad_fleet.services.config import CONFIG_PATH, Config, load_config
from squad_fleet.services.context import Context, default_commit
from squad_fleet.verification.report.model import VerifyReport
from squad_fleet.verification.report.runs import report_on
from squad_fleet.verification.verifier import Verifier


def verify_commit(context: Context, base_ref: str | None = None) -> VerifyReport:
    """Test the current commit. With a base, the config and the commands are the base's."""
    host, checkout = context.host, context.checkout
    head = checkout.require_head()
    base = None if base_ref is None else _merge_base(checkout, base_ref)
    if left_out := [path for path in checkout.uncommitted() if base or path != CONFIG_PATH]:
        host.progress(f"Leaving out the uncommitted changes to {counted(len(left_out), 'file')}.")
    with Workspace(checkout, host, Config()) as workspace:
        config = load_config(workspace.store.files(base), {}) if base else context.config
        workspace.settings = config
        host.progress(f"Testing {head[:8]}{f' against {base[:8]}' if base else ''}.")
        default = default_commit(checkout)
        verifier = Verifier(
            workspace, config, base or head, default_branch=default, with_checks=True
        )
        return report_on(verifier, head, base)


def _merge_base(checkout: Checkout, ref: str) -> str:
    deepen = "This clone is shallow: run `git fetch --unshallow`." if checkout.shallow else ""
    if (commit := checkout.resolve(ref)) is None:
        advice = deepen or "Name a branch, a tag or a commit that this clone has."
        raise BadInput(f"--base: there is no commit {ref!r} here. {advice}")
    if (base := checkout.git.optional("merge-base", commit, checkout.require_head())) is None:
        raise BadInput(f"--base: {ref!r} shares no history with this commit. {deepen}".strip())
    return base
