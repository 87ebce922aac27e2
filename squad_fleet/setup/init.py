"""`squad init`: writes what is missing, and never replaces a file."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import urlsplit

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Folder, write_file
from squad_fleet.core.host import Host
from squad_fleet.core.log import suppressed
from squad_fleet.core.repos import parse_repo
from squad_fleet.core.text import bullets
from squad_fleet.fleet.discovery.starter import starter_manifest
from squad_fleet.fleet.formats import MANIFEST
from squad_fleet.git.checkout import Checkout
from squad_fleet.github.addresses import Addresses
from squad_fleet.governance.definitions.reader import definition_paths, read_squads, scaffold_squad
from squad_fleet.languages.project import Project
from squad_fleet.pipeline.issue.workflows import FLEET_PATH, ISSUE_PATH, read_workflow
from squad_fleet.services.context import Context
from squad_fleet.setup import workflows
from squad_fleet.setup.toolchain import ToolchainStep, toolchain_steps
from squad_fleet.setup.workflows import HandledEvent
from squad_fleet.team.layers import GLOBAL_FOLDER, global_layer, project_layer
from squad_fleet.team.team import starter_files

_ACTION = re.compile(r"\w[\w.-]*(?:/[\w.-]+)+@\w[\w./+-]*|\./[\w./-]*", re.ASCII)
_IGNORE_FILE = ".gitignore"
_IGNORED = [".squad/_upstream_repos/", ".squad/log/", ".squad/orchestration-log/"]
_SET_KEY = "Give the roles a model key: export ANTHROPIC_API_KEY=..."
_TRY_RUN = 'Try it here: squad run "a task"'
_TRY_ASK = 'Ask the team something: squad ask "Where should I start reading?"'
_STEPS_ON_GITHUB = [
    "Give the workflows a model key: gh secret set ANTHROPIC_API_KEY",
    'In Settings > Actions > General, tick "Allow GitHub Actions to create and approve pull '
    'requests".',
    "Create the labels: gh label create squad-ready && gh label create squad-plan",
    "Commit these files, and push them to the default branch.",
    "Check it all with `squad doctor`. Then label an issue `squad-ready`.",
]


@dataclass
class InitResult:
    """What was written and kept, and what to do next. The fields are the keys of `--json`."""

    written: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was copied from CI, and what was left out and how to get it."""
    next_steps: list[str] = field(default_factory=list)

    def add(self, root: Path, files: dict[str, str]) -> None:
        """Write each of `files` that does not exist below `root`, and note which were kept."""
        for path, text in files.items():
            if os.path.lexists(root / path):
                self.kept.append(path)
            else:
                write_file(_path_within(root, path), text)
                self.written.append(path)


def init_global(host: Host) -> InitResult:
    """Write the user's own team, which every project builds on."""
    result, folder = InitResult(next_steps=[_SET_KEY, _TRY_ASK]), host.home / GLOBAL_FOLDER
    result.add(folder, starter_files(global_layer(host.home)))
    result.written = [f"~/{GLOBAL_FOLDER}/{path}" for path in result.written]
    return result


def init_project(
    context: Context, action: str | None, squad: str | None, events: Sequence[HandledEvent]
) -> InitResult:
    """Write the workflows, the manifest, the team and, if `squad` names one, a definition.

    `events` are those that the Action handles. Everything is read and checked before the first file
    is written.
    """
    root, result = context.checkout.root, InitResult()
    server = Addresses.in_environment(context.host.env).server
    action = _installed_action(server) if action is None else _typed_action(action)
    files = (
        _workflows(context, action, events, result)
        | _manifest(context, result)
        | starter_files(project_layer(context.files))
        | _definition(context, squad, result)
    )
    ignore_file = _extended_ignore_file(context)
    for path in files:
        _path_within(root, path)
    result.add(root, files)
    if ignore_file:
        write_file(root / _IGNORE_FILE, ignore_file)
        result.written.append(_IGNORE_FILE)
    is_installed = (root / ISSUE_PATH).exists()
    result.next_steps = _STEPS_ON_GITHUB if is_installed else [_SET_KEY, _TRY_RUN, _TRY_ASK]
    if ISSUE_PATH in result.kept:
        result.next_steps = ["Check the set-up: squad doctor"]
    return result


def _workflows(
    context: Context, action: str | None, events: Sequence[HandledEvent], result: InitResult
) -> dict[str, str]:
    present = read_workflow(context.files, ISSUE_PATH)
    if present and not present.can_resume:
        result.kept.append(ISSUE_PATH)
        result.notes.append(workflows.ONLY_THE_LABEL)
        return {}  # the scheduled workflow would try to start it
    if action:
        awaited = workflows.trigger_events(read_squads(context.files))
        triggers = workflows.WorkflowTriggers(events, workflows.ci_names(context.files), awaited)
        toolchain = [] if present else _toolchain(context, result)
        project = context.known_repo or ""
        return workflows.render_both(action, project, triggers, context.config, toolchain)
    paths = [ISSUE_PATH, FLEET_PATH]
    result.kept += [path for path in paths if (context.root / path).exists()]
    if not set(paths) <= set(result.kept):
        result.notes.append(
            "No workflow was written: this copy was not installed from a GitHub repository, so "
            "the Action's address is unknown. To add them: squad init --action OWNER/REPO@REF"
        )
    return {}


def _toolchain(context: Context, result: InitResult) -> list[ToolchainStep]:
    by_job = {}
    with suppressed(BadInput, because="`squad verify` names a broken manifest"):
        files = _UnignoredFiles(context.root, context.checkout)
        by_job = toolchain_steps(Project(files, context.root, context.host.env))
    for source, steps in by_job.items():
        copied = bullets(step.summary for step in steps)
        result.notes.append(f"Copied into {ISSUE_PATH}, from {source}:\n{copied}")
    toolchain = [step for steps in by_job.values() for step in steps]
    if any(step.is_unpinned for step in toolchain):
        result.notes.append(
            "These actions run beside a write token and your secrets. Pin each to a full commit id."
        )
    return toolchain


@dataclass(frozen=True)
class _UnignoredFiles(Folder):
    """The working tree, listed by git so that installed dependencies are not walked."""

    checkout: Checkout

    def paths(self, folder: str = "") -> list[str]:
        listed = self.checkout.listed()
        return sorted(path for path in listed if not folder or path.startswith(f"{folder}/"))


def _manifest(context: Context, result: InitResult) -> dict[str, str]:
    if (context.root / MANIFEST.path).exists():
        result.kept.append(MANIFEST.path)
        return {}
    try:
        tracked = context.checkout.git.fields("ls-files", "-z")
        return {MANIFEST.path: starter_manifest(context.files, context.repo, tracked)}
    except BadInput as error:
        result.notes.append(f"No manifest was written, and only a fleet needs one. {error}")
        return {}


def _definition(context: Context, squad: str | None, result: InitResult) -> dict[str, str]:
    if squad is None:
        return {}
    files = scaffold_squad(squad)
    if others := sorted(set(definition_paths(context.files)) - set(files)):
        result.notes.append(f"The budget and policy of {others[0]} also apply to work on issues.")
    return files


def _extended_ignore_file(context: Context) -> bytes | None:
    """Append our missing lines to `.gitignore`, in its line endings. None if it has them all."""
    before = context.files.read(_IGNORE_FILE) or b""
    lines = before.decode("utf-8-sig", errors="replace").splitlines()  # git reads no UTF-16
    present = {line.strip().strip("!/") for line in lines}
    if not (missing := [line for line in _IGNORED if line.strip("/") not in present]):
        return None
    ending = "\r\n" if b"\r\n" in before else "\n"
    gap = ending if before and not before.endswith(b"\n") else ""
    return before + (gap + ending.join(missing) + ending).encode()


def _path_within(root: Path, path: str) -> Path:
    if not (root / path).parent.resolve().is_relative_to(root.resolve()):
        raise BadInput(f"{path} would be written outside {root}, through a link. Replace the link.")
    return root / path


def _typed_action(typed: str) -> str:
    if not _ACTION.fullmatch(typed.strip()):
        raise BadInput(
            f"--action is {typed!r}. Write OWNER/REPO@REF, where REF is best a full commit id."
        )
    return typed.strip()


def _installed_action(server: str) -> str | None:
    """Name the very commit that is running, if it was installed from a repository on `server`.

    The Action gets a write token, so its name is never guessed.
    """
    package = next(iter(distributions(name="squad-fleet")), None)
    source = json.loads((package and package.read_text("direct_url.json")) or "{}")
    url, commit = urlsplit(source.get("url", "")), source.get("vcs_info", {}).get("commit_id")
    if not commit or url.hostname != urlsplit(server).hostname:
        return None
    with suppressed(ValueError, because="such an address names no repository"):
        return f"{parse_repo(url.path.strip('/'))}@{commit}"
    return None
