"""Resolves one row of a job: its runner, its services and its steps."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from squad_fleet.core.text import shorten
from squad_fleet.verification.project.workflows.checkouts import JobCheckouts
from squad_fleet.verification.project.workflows.contexts import ARCHITECTURE
from squad_fleet.verification.project.workflows.documents import CiFiles
from squad_fleet.verification.project.workflows.expressions import (
    ExpressionScope,
    label,
    only_known,
)
from squad_fleet.verification.project.workflows.model import CiContainer, CiJob
from squad_fleet.verification.project.workflows.steps import StepList, StepReader
from squad_fleet.verification.project.workflows.values import PartlyKnown, listed, mapping

_OTHER_SYSTEMS = re.compile(r"windows|macos|darwin|bsd|(?<![a-z])(?:win|mac|osx)(?![a-z])")


@dataclass(frozen=True)
class JobRow:
    """A job with one row of its matrix, whose steps have not been read yet."""

    path: str
    workflow: dict[str, Any]
    key: str
    job: dict[str, Any]
    scope: ExpressionScope
    row: dict[str, str]
    callers: tuple[str, ...]
    """The keys of the jobs through which its workflow is called."""

    def runner(self) -> str:
        """Return the labels of `runs-on` as words, as far as they are known."""
        written = self.scope.value(self.job.get("runs-on"))
        parts = written.values() if isinstance(written, dict) else [written]
        return " ".join(self.scope.known_text(it) for part in parts for it in listed(part)).lower()

    def read(
        self, files: CiFiles, root: Path, events: frozenset[str]
    ) -> tuple[CiJob, dict[str, Any]]:
        """Resolve the job, and its outputs."""
        scope, job = self.scope, self.job
        env = scope.texts(self.workflow.get("env"))
        env |= scope.having(env=env).texts(job.get("env"))
        scope = scope.having(env=env)
        services = _services(job.get("services"), scope)
        container = _container("", scope.value(job.get("container")), scope)
        ports = {it.name: PartlyKnown({"ports": _host_ports(it)}) for it in services}
        scope = scope.having(
            job=PartlyKnown({"status": "success", "services": ports}),
            github=PartlyKnown(scope.contexts["github"] | {"job": self.key}),
        )
        source = f"{label(self.path, 200)}, job {label(self.key)}"
        optional = scope.flag(job.get("continue-on-error"))
        defaults = _run_defaults(self.workflow) | _run_defaults(job)
        block = StepList(source, job.get("steps"), scope, optional, defaults)
        reader = StepReader(
            files, JobCheckouts(root), {**container.env, **env}, "pull_request" in events
        )
        details = [f"{key} {value}" for key, value in self.row.items() if value]
        details += [f"called by {label(key)}" for key in self.callers[:1]]
        resolved = CiJob(
            workflow=label(self.path, 300),
            title=label(self.workflow.get("name")),
            key=label(self.key),
            name=label(scope.known_text(job.get("name")) or self.key),
            source=f"{source} ({shorten(', '.join(details), 100)})" if details else source,
            row=self.row,
            callers=tuple(map(label, self.callers)),
            events=events,
            container=container.image,
            optional=optional,
            services=services,
            steps=tuple(reader.read(block)),
        )
        return resolved, reader.scope_after(block).texts(job.get("outputs"))


def linux_rows(rows: list[JobRow]) -> list[JobRow]:
    """Keep the rows for Linux. Of those that differ only in the runner, keep the most usual."""
    kept: dict[object, tuple[tuple[bool, bool], JobRow]] = {}
    for row in rows:
        runner = row.runner()
        if _OTHER_SYSTEMS.search(runner):
            continue
        rest = frozenset(it for it in row.row.items() if not _names_runner(it[1].lower(), runner))
        is_arm = bool(re.search(r"\barm|aarch64", runner))
        rank = (is_arm == (ARCHITECTURE == "ARM64"), runner == "ubuntu-latest")
        identity = (row.callers, row.key, rest)
        if identity not in kept or rank > kept[identity][0]:
            kept[identity] = rank, row
    return [row for _, row in kept.values()]


def _names_runner(value: str, runner: str) -> bool:
    return value.replace(", ", " ") == runner or ("ubuntu" in value and value in runner)


def _run_defaults(owner: dict[str, Any]) -> dict[str, Any]:
    written = mapping(mapping(owner.get("defaults")).get("run"))
    return {key: written[key] for key in ("shell", "working-directory") if key in written}


def _services(written: Any, scope: ExpressionScope) -> tuple[CiContainer, ...]:
    """Resolve `services`. One without an image is not started."""
    entries = mapping(scope.value(written)).items()
    return tuple(it for name, entry in entries if (it := _container(name, entry, scope)).image)


def _container(name: str, entry: Any, scope: ExpressionScope) -> CiContainer:
    settings = entry if isinstance(entry, dict) else {"image": entry}
    return CiContainer(
        label(name),
        scope.known_text(settings.get("image")),
        only_known(scope.texts(settings.get("env"))),
        tuple(filter(None, map(scope.known_text, listed(settings.get("ports"))))),
        scope.known_text(settings.get("options")),
    )


def _host_ports(service: CiContainer) -> dict[str, str]:
    """Map each port of the container to the host's, which is the same unless one is given."""
    mappings = (port.partition("/")[0].split(":")[-2:] for port in service.ports)
    return {ports[-1]: ports[0] or ports[-1] for ports in mappings}
