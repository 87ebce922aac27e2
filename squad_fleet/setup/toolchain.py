"""Copies the steps that install a toolchain from the project's CI into the squad's workflow.

There they run outside the sandbox, in a job that has a write token and secrets. So each step is
written anew from what this module knows, and only versions and names of packages are taken over.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from squad_fleet.languages import shell
from squad_fleet.languages.project import Project
from squad_fleet.verification.project.sources import ci_test_jobs
from squad_fleet.verification.project.workflows.model import CiJob, CiStep
from squad_fleet.verification.project.workflows.reader import read_ci


class ToolchainAction(NamedTuple):
    """A well-known action that installs a toolchain, and runs nothing of the project's."""

    versions: str
    """The inputs that choose a version, as words. One that ends in `file` names a file."""
    oldest: int = 0
    """The oldest major version that GitHub still supports. An older tag is raised to it."""
    defaults: Mapping[str, str] = {}
    """The inputs that turn its cache off, or that it requires."""
    defaults_since: int = 0
    """The major version that introduced those."""


_ACTIONS = {
    "actions/setup-python": ToolchainAction(
        "python-version python-version-file allow-prereleases", 5
    ),
    "actions/setup-node": ToolchainAction(
        "node-version node-version-file", 4, {"package-manager-cache": "false"}, 5
    ),
    "actions/setup-java": ToolchainAction(
        "distribution java-version java-version-file", 4, {"distribution": "temurin"}
    ),
    "actions/setup-go": ToolchainAction("go-version go-version-file", 5, {"cache": "false"}),
    "actions/setup-dotnet": ToolchainAction("dotnet-version dotnet-quality global-json-file", 4),
    "astral-sh/setup-uv": ToolchainAction("version version-file", 0, {"enable-cache": "false"}),
    "denoland/setup-deno": ToolchainAction("deno-version deno-version-file"),
    "erlef/setup-beam": ToolchainAction("otp-version elixir-version version-file version-type"),
    "oven-sh/setup-bun": ToolchainAction(
        "bun-version bun-version-file", 0, {"no-cache": "true"}, 2
    ),
    "pnpm/action-setup": ToolchainAction("version package_json_file"),
    "ruby/setup-ruby": ToolchainAction("ruby-version bundler"),
    "shivammathur/setup-php": ToolchainAction("php-version php-version-file", 2),
}
# The runner's own rustup does their work. The first is a moving branch for each toolchain.
_RUST_ACTIONS = (
    "dtolnay/rust-toolchain",
    "actions-rs/toolchain",
    "actions-rust-lang/setup-rust-toolchain",
)
_RUST_TOOLCHAIN = re.compile(r"(?:stable|beta|nightly|1\.[0-9]+)[0-9.-]{0,20}")
_VERSION = re.compile(r"[\w.<>=~^*][\w.<>=~^*,|/+ \n-]{0,200}", re.ASCII)
_REFERENCE = re.compile(r"\w[\w./-]{0,100}", re.ASCII)
_APT_INSTALL = re.compile(r"sudo (?:\S+ )*?apt(?:-get)? (?:\S+ )*?install (.*)")
_APT_PACKAGE = re.compile(r"(?!.*\.deb\Z)[a-z0-9][a-z0-9+.-]{0,100}[a-z0-9+]")


@dataclass(frozen=True)
class ToolchainStep:
    """A step for the squad's workflow: an action with its inputs, or else lines of shell."""

    summary: str
    """What it installs, for people."""
    uses: str = ""
    inputs: Mapping[str, str] = field(default_factory=dict)
    run: Sequence[str] = ()

    @property
    def is_unpinned(self) -> bool:
        """Whether it names an action by a tag or a branch, which its owner can move."""
        return bool(self.uses) and not re.search(r"@[0-9a-f]{40}\Z", self.uses)


def toolchain_steps(project: Project) -> dict[str, list[ToolchainStep]]:
    """Make the steps, by the job that they come from.

    That is `copilot-setup-steps`, or else the best test job of each set of toolchains.
    """
    setup = read_ci(project.files, project.checkout).setup_steps
    if setup and (steps := _steps_of(setup, project)):
        return {setup.source: list(steps.values())}
    found: dict[str, list[ToolchainStep]] = {}
    tools: set[str] = set()
    for number, job in enumerate(ci_test_jobs(project)):
        steps = _steps_of(job, project)
        own = steps.keys() - {"apt"}
        if steps and (number == 0 or (own and tools.isdisjoint(own))):
            found[job.source] = list(steps.values())
            tools |= own
    return found


def _steps_of(job: CiJob, project: Project) -> dict[str, ToolchainStep]:
    """Copy a job's steps, by tool. Of several for one tool, the last is the one in effect."""
    steps = {}
    if packages := " ".join(dict.fromkeys(_apt_packages(job))):
        # One at a time, since apt installs none if it does not know them all.
        install = f"echo {packages} | xargs -n 1 sudo apt-get install -y -qq"
        steps["apt"] = ToolchainStep(f"apt: {packages}", run=["sudo apt-get update -qq", install])
    for step in job.steps:
        if step.uses in _ACTIONS and _REFERENCE.fullmatch(step.reference):
            steps[step.uses] = _action_step(step, project)
        elif step.uses in _RUST_ACTIONS and (rustup := _rustup_step(step)):
            steps["rust"] = rustup
    return steps


def _action_step(step: CiStep, project: Project) -> ToolchainStep:
    action, reference = _ACTIONS[step.uses], step.reference
    tag = re.fullmatch(r"v([0-9]+)(?:\.[0-9]+)*", reference)
    if tag and int(tag[1]) < action.oldest:
        reference = f"v{action.oldest}"
    has_defaults = not tag or max(int(tag[1]), action.oldest) >= action.defaults_since
    chosen = {}
    for name in action.versions.split():
        value = step.inputs.get(name, "").strip().removeprefix(f"{project.checkout}/")
        if name == "java-version":  # only the action's first version knew Java 8 as 1.8
            value = value.removeprefix("1.")
        if _VERSION.fullmatch(value) and (
            not name.endswith("file") or project.has(project.path(value))
        ):
            chosen[name] = value
    uses = f"{step.uses}@{reference}"
    summary = " ".join([uses, *(f"{name}={value}" for name, value in chosen.items())])
    inputs = {**(action.defaults if has_defaults else {}), **chosen}
    return ToolchainStep(summary.replace("\n", ","), uses, inputs)


def _rustup_step(step: CiStep) -> ToolchainStep | None:
    name = step.inputs.get("toolchain") or step.reference
    if not _RUST_TOOLCHAIN.fullmatch(name):
        return None
    run = [f"rustup toolchain install {name} --no-self-update", f"rustup default {name}"]
    return ToolchainStep(f"rustup: {name}", run=run)


def _apt_packages(job: CiJob) -> Iterator[str]:
    """List the packages that the job installs by their plain names."""
    for call in (call for step in job.steps for call in shell.calls(step.run)):
        if install := _APT_INSTALL.fullmatch(call.line[:2000]):
            words = re.sub(r"(?:^| )-[ot] \S+", "", install[1]).split()
            yield from filter(_APT_PACKAGE.fullmatch, (word.partition("=")[0] for word in words))
