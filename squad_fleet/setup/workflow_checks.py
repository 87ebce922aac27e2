"""The doctor's checks of the workflows, which go stale without a word from GitHub."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from squad_fleet.core.files import Files
from squad_fleet.governance.definitions.reader import read_squads
from squad_fleet.services.context import Context
from squad_fleet.setup import workflow_reader
from squad_fleet.setup.findings import DoctorFinding, failed, ok, warning
from squad_fleet.setup.workflow_reader import FLEET_PATH, ISSUE_PATH, WorkflowFile
from squad_fleet.setup.workflow_writer import as_event, trigger_events
from squad_fleet.setup.writing import flow_list

_AFRESH = f"or delete {ISSUE_PATH} and run `squad init`"


def _check_workflows(session: Context) -> Iterator[DoctorFinding]:
    yield from list(_faults(session.files)) or [ok("Both are there and up to date.")]


def _faults(files: Files) -> Iterator[DoctorFinding]:
    if (ours := workflow_reader.read_workflow(files, ISSUE_PATH)) is None:
        yield warning(f"There is no {ISSUE_PATH}, so a label starts nothing. Run `squad init`.")
        return
    if "labeled" not in ours.listed("issues", "types") and ours.events.get("issues") != {}:
        yield failed(f"{ISSUE_PATH} does not hear labels. Rename it, and run `squad init`.")
        return
    if not ours.can_resume:
        yield warning(workflow_reader.ONLY_THE_LABEL)
        return
    if workflow_reader.read_workflow(files, FLEET_PATH) is None:
        yield warning(
            f"There is no {FLEET_PATH}, so nothing polls or picks up lost work. Run `squad init`."
        )
    yield from _stale_names(files, ours)
    for name in trigger_events(read_squads(files)):
        event, kind = as_event(name)
        kinds = ours.listed(event, "types")
        if event != "schedule" and (event not in ours.events or (kinds and kind not in kinds)):
            yield warning(f"A trigger waits for {name}. Add `{event}` for it to `on`, {_AFRESH}.")


def _stale_names(files: Files, ours: WorkflowFile) -> Iterator[DoctorFinding]:
    listed, wanted = ours.listed("workflow_run", "workflows"), workflow_reader.ci_names(files)
    existing = [
        workflow_reader.as_pattern(each.name) for each in workflow_reader.other_workflows(files)
    ]
    gone = [name for name in listed if not any(_matches(each, name) for each in existing)]
    unheard = [name for name in wanted if not any(_matches(name, each) for each in listed)]
    fix = f"Under `workflow_run`, write `workflows: {flow_list(wanted)}`, {_AFRESH}."
    if unheard:
        yield warning(f"The squad does not hear when {', '.join(unheard)} fails. {fix}")
    if gone:
        yield warning(f"No workflow is called {', '.join(gone)} any more. Take it off the list.")


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)
