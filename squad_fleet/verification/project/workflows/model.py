"""What a project's workflows come to. No text in here holds an expression."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class CiStep:
    """One step of a job. Those of a local composite action stand in that action's place."""

    source: str
    """Where people find it: `.github/workflows/test.yml, job build, step 4`."""
    name: str = ""
    run: str = ""
    """The script. It is empty for an action, and for a step that is skipped."""
    uses: str = ""
    """The action, in lower case and without its reference: `actions/setup-python`."""
    reference: str = ""
    """What follows the action's `@`, as written."""
    inputs: Mapping[str, str] = field(default_factory=dict)
    """The action's `with`, except what cannot be resolved."""
    env: Mapping[str, str] = field(default_factory=dict)
    """The variables of the workflow, the job and the step, except secrets and the unresolved."""
    folder: str = ""
    """The working directory, relative to the repository's root, for which it is empty."""
    optional: bool = False
    """Whether the step or its job has `continue-on-error`."""
    lacks_secret: bool = False
    """Whether its own `env` holds a secret, which is left out as on a fork's pull request."""
    skipped: str = ""
    """Why it must not run, as a phrase: `it needs a secret`."""


@dataclass(frozen=True)
class CiContainer:
    """An entry of a job's `services`."""

    name: str
    image: str
    env: Mapping[str, str] = field(default_factory=dict)
    ports: tuple[str, ...] = ()
    options: str = ""


@dataclass(frozen=True, kw_only=True)
class CiJob:
    """One job, for one Linux row of its matrix."""

    workflow: str
    """The path of the file that defines it."""
    title: str = ""
    """The workflow's name."""
    key: str
    name: str = ""
    source: str
    """Where people find it: `.github/workflows/test.yml, job build (python 3.11)`."""
    row: Mapping[str, str] = field(default_factory=dict)
    """The matrix row, with that of any calling job. Nested values have keys such as `a.b`."""
    callers: tuple[str, ...] = ()
    """The keys of the jobs through which its workflow is called."""
    events: frozenset[str] = frozenset()
    """What triggers the workflow, or the one that calls it."""
    container: str = ""
    """The image that the job runs in."""
    optional: bool = False
    """Whether it has `continue-on-error`."""
    services: tuple[CiContainer, ...] = ()
    steps: tuple[CiStep, ...] = ()


@dataclass(frozen=True)
class PassedOver:
    """A workflow or a job that is of no use, and why, as a phrase."""

    source: str
    reason: str


@dataclass(frozen=True)
class Ci:
    """All of a project's workflows."""

    setup_steps: CiJob | None = None
    """The job of `copilot-setup-steps.yml`."""
    jobs: tuple[CiJob, ...] = ()
    """The other jobs in the order of their files, and their rows in that of the matrix."""
    passed_over: tuple[PassedOver, ...] = ()
