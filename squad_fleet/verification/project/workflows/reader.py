"""Reads all of a repository's workflows, following those that they call."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files
from squad_fleet.verification.project.workflows import contexts
from squad_fleet.verification.project.workflows.documents import FOLDER, CiFiles, check_call
from squad_fleet.verification.project.workflows.expressions import (
    ExpressionScope,
    WorkLimit,
    label,
)
from squad_fleet.verification.project.workflows.jobs import JobRow, linux_rows
from squad_fleet.verification.project.workflows.matrix import flattened, matrix_rows
from squad_fleet.verification.project.workflows.model import Ci, CiJob, PassedOver
from squad_fleet.verification.project.workflows.values import (
    UNKNOWN,
    PartlyKnown,
    listed,
    mapping,
    to_text,
    weight,
)

SETUP_STEPS = "copilot-setup-steps"
OWN_WORKFLOWS = (f"{FOLDER}/squad.yml", f"{FOLDER}/squad-fleet.yml")
MAX_TOTAL_WORK = 1_000_000
"""No further workflow is begun once those before it have taken this much."""


def read_ci(files: Files, root: Path) -> Ci:
    """Read the workflows, with `root` as the workspace. What is of no use is passed over."""
    reader = _CiReader(CiFiles(files), root)
    setup_steps: list[CiJob] = []
    jobs: list[CiJob] = []
    for path in reader.files.workflows():
        if path not in OWN_WORKFLOWS:
            (setup_steps if _is_setup_steps(path) else jobs).extend(reader.read(path))
    passed_over = (it for it in dict.fromkeys(reader.passed_over) if it.source not in reader.called)
    return Ci(next(iter(setup_steps), None), tuple(jobs), tuple(passed_over))


@dataclass(frozen=True)
class _WorkflowCall:
    """A workflow as an event or a job starts it."""

    path: str
    workflow: dict[str, Any]
    scope: ExpressionScope
    row: dict[str, str] = field(default_factory=dict)
    calling_jobs: tuple[str, ...] = ()
    calling_paths: tuple[str, ...] = ()


@dataclass
class _CiReader:
    files: CiFiles
    root: Path
    passed_over: list[PassedOver] = field(default_factory=list)
    called: set[str] = field(default_factory=set)
    work: int = 0

    def read(self, path: str) -> list[CiJob]:
        limit = WorkLimit()
        allowed = limit.left
        try:
            if self.work > MAX_TOTAL_WORK:
                raise BadInput("the workflows before it are too large")
            return list(self._jobs(path, limit))
        except BadInput as error:
            self._pass_over(path, None, error)
            return []
        finally:
            self.work += allowed - limit.left

    def _jobs(self, path: str, limit: WorkLimit) -> Iterator[CiJob]:
        workflow = self.files.document(path) or {}
        events = contexts.triggers(workflow)
        event = contexts.change_event(events) or ("push" if _is_setup_steps(path) else None)
        if not event:
            named = ", ".join("tags" if it == "push" else it for it in events)
            raise BadInput(f"it runs only on {named}" if named else "no event starts it")
        if not mapping(workflow.get("jobs")):
            raise BadInput("it has no jobs")
        run = contexts.run_contexts(workflow, event, self.root)
        call = _WorkflowCall(path, workflow, ExpressionScope(run, self.files.hash_files, limit))
        outputs: dict[str, Any] = {}
        for key in workflow["jobs"]:
            if _is_setup_steps(path) and key != SETUP_STEPS:
                continue
            try:
                rows = list(self._rows(call, key, outputs))
                jobs = [
                    it.read(self.files, self.root, frozenset(events)) for it in linux_rows(rows)
                ]
                if rows and not jobs:
                    raise BadInput("it does not run on Linux")
            except BadInput as error:
                limit.spend(0)  # being too large ends the whole workflow
                self._pass_over(path, key, error)
                continue
            if len(jobs) == 1 and not rows[0].callers:
                outputs[key] = jobs[0][1]
            yield from (job for job, _ in jobs)

    def _rows(self, call: _WorkflowCall, key: str, outputs: dict[str, Any]) -> Iterator[JobRow]:
        """Yield the rows of a job, or those of every job in the workflow that it calls."""
        job = mapping(call.workflow["jobs"][key])
        needs = {
            name: {"result": "success", "outputs": outputs.get(name, UNKNOWN)}
            for name in map(to_text, listed(job.get("needs")))
        }
        scope = call.scope.having(needs=needs)
        scope.limit.spend(5 + len(needs))
        if scope.condition(job.get("if")) is False:
            return
        if not job.get("steps") and not job.get("uses"):
            raise BadInput("it has no steps")
        strategy = job.get("strategy")
        written = UNKNOWN if isinstance(strategy, str) else mapping(strategy).get("matrix")
        rows = matrix_rows(written, scope)
        for index, matrix in enumerate(rows):
            position = PartlyKnown({"job-index": index, "job-total": len(rows)})
            inner = scope.having(matrix=matrix, strategy=position)
            row = call.row | dict(flattened(matrix))
            scope.limit.spend(10 + len(row) + weight(matrix))
            if inner.value(job.get("environment")) and not _is_setup_steps(call.path):
                raise BadInput("it deploys to an environment")
            if "uses" in job:
                yield from self._called_rows(self._call(call, key, inner, row))
            else:
                yield JobRow(call.path, call.workflow, key, job, inner, row, call.calling_jobs)

    def _call(
        self, caller: _WorkflowCall, key: str, scope: ExpressionScope, row: dict[str, str]
    ) -> _WorkflowCall:
        job = caller.workflow["jobs"][key]
        uses = scope.known_text(job["uses"]).partition("@")[0]
        named = re.fullmatch(rf"(\.|[^/]+/[^/]+)/({re.escape(FOLDER)}/[\w .-]{{1,200}})", uses)
        path, is_local = (named[2], named[1] == ".") if named else ("", False)
        workflow = (path and self.files.document(path)) or {}
        events = contexts.triggers(workflow)
        # Another repository's workflow often has the same name as the file that calls it.
        if not is_local and "workflow_call" not in events:
            raise BadInput(f"it calls {uses}, which is in another repository")
        paths = (*caller.calling_paths, caller.path)
        check_call(path, paths)
        if not mapping(workflow.get("jobs")):
            raise BadInput(f"it calls {uses}, which is missing or has no jobs")
        self.called.add(path)
        scope.limit.spend(weight(events))
        given = mapping(scope.value(job.get("with")))
        declared = events.get("workflow_call", {}).get("inputs")
        inputs = contexts.default_inputs(declared, given, scope) | given
        plain = {name: it for name, it in inputs.items() if not isinstance(it, list | dict)}
        scope = scope.having(inputs=plain, matrix={})
        return _WorkflowCall(path, workflow, scope, row, (*caller.calling_jobs, key), paths)

    def _called_rows(self, call: _WorkflowCall) -> Iterator[JobRow]:
        for key in call.workflow["jobs"]:
            try:
                yield from list(self._rows(call, key, {}))
            except BadInput as error:
                call.scope.limit.spend(0)
                self._pass_over(call.path, key, error)

    def _pass_over(self, path: str, key: str | None, error: BadInput) -> None:
        source = label(path, 200) + (f", job {label(key)}" if key else "")
        self.passed_over.append(PassedOver(source, label(str(error).rstrip("."), 300)))


def _is_setup_steps(path: str) -> bool:
    return posixpath.splitext(path)[0] == f"{FOLDER}/{SETUP_STEPS}"
