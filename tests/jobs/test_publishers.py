"""What both publishers promise, whichever job calls them."""

import pytest

from squad_fleet.core.gate import PR_CREATE, PolicyAction
from squad_fleet.core.secrets import SecretFound
from squad_fleet.github.markers import Marker
from squad_fleet.jobs.publishing import Draft, Publication
from squad_fleet.services.governance import gate_for
from squad_fleet.services.jobs import publisher_for
from tests.support.repos import git

DRAFT = Draft("A key", "", Marker("unattended", "key"), PolicyAction(PR_CREATE, "Open it", ""))


@pytest.mark.parametrize("on_github", [False, True])
def test_a_change_that_adds_a_secret_gets_no_branch(
    squad, make_local_repo, make_github_repo, open_context, clock, on_github
):
    repo = (make_github_repo if on_github else make_local_repo)({"README.md": ""})
    with open_context() as opened:
        context = opened.trusted_or_local()
        tree = context.workspace.store.with_files(context.head, {"key": "ghp_" + "a1" * 18})
        change = Publication("key", tree, [context.head], "chore", clock.now(), since=context.head)

        with pytest.raises(SecretFound):
            publisher_for(context).publish(change, DRAFT, gate_for(context))

    assert "refs/heads/key" not in (repo.git.refs() if on_github else git(squad.cwd, "show-ref"))
