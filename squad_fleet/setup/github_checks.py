"""The doctor's checks of the repository on GitHub, with this machine's token."""

import re
from collections.abc import Iterator

from squad_fleet.core.files import read_text
from squad_fleet.github import actions, labels, people, stored_secrets
from squad_fleet.pipeline.issue.intake import TRIGGER_LABEL
from squad_fleet.services.context import Context
from squad_fleet.services.fleet import check_peers
from squad_fleet.setup.findings import DoctorFinding, failed, ok, unknown, warning
from squad_fleet.setup.workflow_reader import ISSUE_PATH

_SETTING = '"Allow GitHub Actions to create and approve pull requests"'
_KEY_SECRET = re.compile(r"^\s*anthropic-api-key:\W*secrets\.(\w+)", re.MULTILINE)


def _check_token(session: Context) -> Iterator[DoctorFinding]:
    repo = session.repository
    login = people.our_login(session.github, repo.name)
    if repo.archived:
        yield failed(f"{repo.name} is archived. Unarchive it in its settings.")
    elif not repo.has_issues:
        yield failed(f"{repo.name} has issues turned off. Turn them on in {repo.url}/settings.")
    elif login.endswith("[bot]"):  # such a token cannot list its own permissions
        yield ok(f"{login} reaches {repo.name}.")
    elif repo.can_push:
        yield ok(f"{login} can write to {repo.name}.")
    else:
        yield failed(f"{login} cannot write to {repo.name}. Set GH_TOKEN to a writer's token.")


def _check_key_secret(session: Context) -> Iterator[DoctorFinding]:
    """A key that works on this machine says nothing about the one that the workflow gets."""
    used = _KEY_SECRET.search(read_text(session.files, ISSUE_PATH) or "")
    if not used or session.config.provider != "anthropic":
        return
    name = used[1].upper()
    fix = f"`gh secret set {name} --repo {session.repo}`"
    if (stored := stored_secrets.secret_names(session.github, session.repo)) is None:
        yield unknown(f"The token may not list secrets. If {name} is not set, run {fix}.")
    elif name in stored:
        yield ok(f"The workflow gets {name}.")
    else:
        yield warning(f"The workflow's secret {name} is not set. Run {fix}.")


def _check_trigger_label(session: Context) -> Iterator[DoctorFinding]:
    """The others are made when they are first needed."""
    if labels.missing(session.github, session.repo, [TRIGGER_LABEL]):
        fix = f"gh label create {TRIGGER_LABEL} --repo {session.repo}"
        yield warning(f"There is no label `{TRIGGER_LABEL}` to apply. Run `{fix}`.")
    else:
        yield ok(f"`{TRIGGER_LABEL}` exists.")


def _check_pull_request_setting(session: Context) -> Iterator[DoctorFinding]:
    place = f"{session.repository.url}/settings/actions"
    if session.config.publish_with == "app":
        yield ok("The App opens them.")
    elif (allowed := actions.may_open_pull_requests(session.github, session.repo)) is None:
        yield unknown(f"Only an administrator can read the setting. See {_SETTING} at {place}.")
    elif allowed:
        yield ok("Actions may open them.")
    else:
        yield failed(
            f"Actions may not open them. Tick {_SETTING} at {place}; "
            "an organisation must allow it first."
        )


def _check_peers(session: Context) -> Iterator[DoctorFinding]:
    checks = check_peers(session)
    for peer in checks:
        yield (ok if peer.ok else failed)(f"{peer.squad}: {peer.detail}")
    if not checks:
        yield ok("No other squads are listed.")
