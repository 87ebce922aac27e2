"""`squad doctor`: checks of this machine, the workflows and GitHub. None spends or writes."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import Literal

from squad_fleet.agent.settings import role_key
from squad_fleet.core.errors import SquadError, Unfinished
from squad_fleet.core.files import Files, read_text
from squad_fleet.core.text import shorten, suggestion
from squad_fleet.github import actions, labels, people
from squad_fleet.governance.definitions.reader import read_squads
from squad_fleet.languages.project import Project
from squad_fleet.pipeline.issue.intake import TRIGGER_LABEL
from squad_fleet.pipeline.roles import ALL_ROLES
from squad_fleet.sandbox.services import ServiceUnavailable, require_servers
from squad_fleet.services.config import CONFIG_PATH
from squad_fleet.services.context import Context
from squad_fleet.services.fleet import check_peers
from squad_fleet.services.memory import knowledge_of
from squad_fleet.setup import workflows
from squad_fleet.setup.workflows import FLEET_PATH, ISSUE_PATH, WorkflowFile
from squad_fleet.team.roster import TeamPosition
from squad_fleet.verification.project.sources import CommandSources
from squad_fleet.verification.project.suite import in_turn
from squad_fleet.verification.proposal import PROPOSER

_OR_RENEW = f"or delete {ISSUE_PATH} and run `squad init`"
_SETTING = '"Allow GitHub Actions to create and approve pull requests"'
_KEY_SECRET = re.compile(r"^\s*anthropic-api-key:\W*secrets\.(\w+)", re.MULTILINE)


@dataclass(frozen=True)
class DoctorFinding:
    """One line of the doctor's report."""

    status: Literal["ok", "warning", "unknown", "failed"]
    detail: str
    """What was found. For all but `ok`, it ends with the fix."""


_ok = partial(DoctorFinding, "ok")
_warning = partial(DoctorFinding, "warning")
_unknown = partial(DoctorFinding, "unknown")
_failed = partial(DoctorFinding, "failed")


@dataclass(frozen=True)
class DoctorCheck:
    """A named check, which yields any number of findings. `CHECKS` lists them in order."""

    name: str
    run: Callable[[Context], Iterable[DoctorFinding]]
    needs: str = ""
    """The check that must have passed."""


def run_checks(context: Context) -> Iterator[tuple[str, DoctorFinding]]:
    """Yield each finding with its check's name, going on whatever the others found.

    A check that raises an error blocks only those that need it.
    """
    blocked_by: dict[str, str] = {}
    for check in CHECKS:
        if cause := blocked_by.get(check.needs):
            blocked_by[check.name] = cause
            yield check.name, _unknown(f"Not checked. Mend `{cause}` first.")
            continue
        try:
            for finding in check.run(context):
                yield check.name, finding
        except SquadError as error:
            blocked_by[check.name] = check.name
            yield check.name, (_unknown if isinstance(error, Unfinished) else _failed)(str(error))


def _check_config(context: Context) -> Iterator[DoctorFinding]:
    is_set = context.config.model_fields_set
    yield _ok(f"{CONFIG_PATH} is valid." if is_set else "The defaults apply.")


def _check_roles(context: Context) -> Iterator[DoctorFinding]:
    team = knowledge_of(context).team
    stand_ins = [position.stand_in for position in TeamPosition]
    names = [
        *(role.name for role in ALL_ROLES),
        PROPOSER,
        *(member.name for member in [*team.members, *stand_ins]),
        *(agent for squad in read_squads(context.files) for agent in squad.agents),
    ]
    known = list(dict.fromkeys(map(role_key, names)))
    unknown_roles = [name for name in context.config.models if role_key(name) not in known]
    for name in unknown_roles:
        hint = suggestion(role_key(name), known) or f" Use one of {', '.join(known)}."
        yield _failed(f"[models] names {name!r}, which is no role, so the line does nothing.{hint}")
    if not unknown_roles:
        yield _ok("Every name under [models] is a role.")


def _check_model(context: Context) -> Iterator[DoctorFinding]:
    yield _ok(f"The credentials reach {', '.join(context.model.check_access())}.")


def _check_repository(context: Context) -> Iterator[DoctorFinding]:
    context.checkout.require_head()
    yield _ok(str(context.checkout.root))


def _check_sandbox(context: Context) -> Iterator[DoctorFinding]:
    context.workspace.probe()
    yield _ok("A command ran in it.")


def _check_tests(context: Context) -> Iterator[DoctorFinding]:
    files = context.workspace.store.files(context.checkout.require_head())
    sources = CommandSources(context.config, Project(files, context.root, context.host.env))
    suites = [ways[0] for ways in sources.projects]
    if not in_turn(suites, "test"):
        yield _warning(
            "There is no test command, so every pull request will say that it is unverified. "
            f"Set `test` in {CONFIG_PATH}, or run `squad verify --propose`."
        )
        return
    for command in (command for suite in suites for command in suite.of("setup", "build", "test")):
        yield _ok(f"{command.kind}: `{shorten(command.shown, 100)}`, from {command.source}")
    yield _ok("None of this was run. `squad verify` runs it, and spends nothing.")
    services = list(dict.fromkeys(service for suite in suites for service in suite.services))
    try:
        require_servers(services, context.host)
    except ServiceUnavailable as error:
        yield _warning(f"{error} The Action installs servers by itself.")
    else:
        yield from (_ok(f"service: {service}") for service in services)


def _check_workflows(context: Context) -> Iterator[DoctorFinding]:
    """Look for what has gone stale in the workflows, which GitHub never reports."""
    yield from list(_workflow_problems(context.files)) or [_ok("Both are there and up to date.")]


def _workflow_problems(files: Files) -> Iterator[DoctorFinding]:
    if (ours := workflows.read_workflow(files, ISSUE_PATH)) is None:
        yield _warning(f"There is no {ISSUE_PATH}, so a label starts nothing. Run `squad init`.")
        return
    if "labeled" not in ours.listed("issues", "types") and ours.events.get("issues") != {}:
        yield _failed(f"{ISSUE_PATH} does not hear labels. Rename it, and run `squad init`.")
        return
    if not ours.can_resume:
        yield _warning(workflows.ONLY_THE_LABEL)
        return
    if workflows.read_workflow(files, FLEET_PATH) is None:
        yield _warning(
            f"There is no {FLEET_PATH}, so nothing polls or picks up lost work. Run `squad init`."
        )
    yield from _stale_names(files, ours)
    for name in workflows.trigger_events(read_squads(files)):
        event, kind = workflows.as_event(name)
        kinds = ours.listed(event, "types")
        if event != "schedule" and (event not in ours.events or (kinds and kind not in kinds)):
            yield _warning(
                f"A trigger waits for {name}. Add `{event}` for it to `on`, {_OR_RENEW}."
            )


def _stale_names(files: Files, ours: WorkflowFile) -> Iterator[DoctorFinding]:
    listed, wanted = ours.listed("workflow_run", "workflows"), workflows.ci_names(files)
    existing = [workflows.as_pattern(each.name) for each in workflows.other_workflows(files)]
    gone = [name for name in listed if not any(_matches(each, name) for each in existing)]
    missing = [name for name in wanted if not any(_matches(name, each) for each in listed)]
    fix = f"Under `workflow_run`, write `workflows: {workflows.flow_list(wanted)}`, {_OR_RENEW}."
    if missing:
        yield _warning(f"The squad does not hear when {', '.join(missing)} fails. {fix}")
    if gone:
        yield _warning(f"No workflow is called {', '.join(gone)} any more. Take it off the list.")


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


def _check_token(context: Context) -> Iterator[DoctorFinding]:
    repo = context.repository
    login = people.our_login(context.github, repo.name)
    if repo.archived:
        yield _failed(f"{repo.name} is archived. Unarchive it in its settings.")
    elif not repo.has_issues:
        yield _failed(f"{repo.name} has issues turned off. Turn them on in {repo.url}/settings.")
    elif login.endswith("[bot]"):  # such a token cannot list its own permissions
        yield _ok(f"{login} reaches {repo.name}.")
    elif repo.can_push:
        yield _ok(f"{login} can write to {repo.name}.")
    else:
        yield _failed(f"{login} cannot write to {repo.name}. Set GH_TOKEN to a writer's token.")


def _check_key_secret(context: Context) -> Iterator[DoctorFinding]:
    """Look for the workflow's model key, of which a key on this machine says nothing."""
    used = _KEY_SECRET.search(read_text(context.files, ISSUE_PATH) or "")
    if not used or context.config.provider != "anthropic":
        return
    name = used[1].upper()
    fix = f"`gh secret set {name} --repo {context.repo}`"
    if (stored := actions.secret_names(context.github, context.repo)) is None:
        yield _unknown(f"The token may not list secrets. If {name} is not set, run {fix}.")
    elif name in stored:
        yield _ok(f"The workflow gets {name}.")
    else:
        yield _warning(f"The workflow's secret {name} is not set. Run {fix}.")


def _check_trigger_label(context: Context) -> Iterator[DoctorFinding]:
    """Look for `squad-ready` alone. The other labels are made when they are first needed."""
    if labels.missing(context.github, context.repo, [TRIGGER_LABEL]):
        fix = f"gh label create {TRIGGER_LABEL} --repo {context.repo}"
        yield _warning(f"There is no label `{TRIGGER_LABEL}` to apply. Run `{fix}`.")
    else:
        yield _ok(f"`{TRIGGER_LABEL}` exists.")


def _check_pull_request_setting(context: Context) -> Iterator[DoctorFinding]:
    place = f"{context.repository.url}/settings/actions"
    if context.config.publish_with == "app":
        yield _ok("The App opens them.")
    elif (allowed := actions.may_open_pull_requests(context.github, context.repo)) is None:
        yield _unknown(f"Only an administrator can read the setting. See {_SETTING} at {place}.")
    elif allowed:
        yield _ok("Actions may open them.")
    else:
        yield _failed(
            f"Actions may not open them. Tick {_SETTING} at {place}; "
            "an organisation must allow it first."
        )


def _check_peers(context: Context) -> Iterator[DoctorFinding]:
    checks = check_peers(context)
    for peer in checks:
        yield (_ok if peer.ok else _failed)(f"{peer.squad}: {peer.detail}")
    if not checks:
        yield _ok("No other squads are listed.")


CHECKS = [
    DoctorCheck("config", _check_config),
    DoctorCheck("roles", _check_roles, needs="config"),
    DoctorCheck("model", _check_model, needs="config"),
    DoctorCheck("repository", _check_repository, needs="config"),
    DoctorCheck("sandbox", _check_sandbox, needs="repository"),
    DoctorCheck("tests", _check_tests, needs="repository"),
    DoctorCheck("workflows", _check_workflows, needs="repository"),
    DoctorCheck("token", _check_token, needs="repository"),
    DoctorCheck("secret", _check_key_secret, needs="token"),
    DoctorCheck("labels", _check_trigger_label, needs="token"),
    DoctorCheck("pull requests", _check_pull_request_setting, needs="token"),
    DoctorCheck("peers", _check_peers, needs="token"),
]
