"""Resolves a job's steps in order, with local composite actions inlined."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from squad_fleet.verification.project.workflows.checkouts import JobCheckouts
from squad_fleet.verification.project.workflows.contexts import default_inputs
from squad_fleet.verification.project.workflows.documents import CiFiles, check_call
from squad_fleet.verification.project.workflows.expressions import (
    ExpressionScope,
    label,
    only_known,
)
from squad_fleet.verification.project.workflows.model import CiStep
from squad_fleet.verification.project.workflows.outputs import action_outputs, written_to
from squad_fleet.verification.project.workflows.values import (
    UNKNOWN,
    PartlyKnown,
    Unknown,
    first_unknown,
    listed,
    mapping,
    member,
    to_text,
    weight,
)

_SET_BY_ACTIONS = dict.fromkeys(("pythonLocation", "JAVA_HOME"), UNKNOWN)
"""Variables that are not empty in `env` after a set-up action, though no workflow sets them."""


@dataclass(frozen=True)
class StepList:
    """The steps of a job or of a composite action, and what they share."""

    source: str
    steps: Any
    scope: ExpressionScope
    optional: bool
    defaults: dict[str, Any] = field(default_factory=dict)
    """The job's `defaults.run`, which composite actions do not get."""
    env: dict[str, str | Unknown] = field(default_factory=dict)
    """The variables of the steps that call the action."""
    callers: tuple[str, ...] = ()
    results: dict[str, Any] = field(default_factory=dict)
    """The `steps` context, which grows as they are read."""


@dataclass
class StepReader:
    """Reads the steps of one job, and keeps what each leaves for the next."""

    files: CiFiles
    checkouts: JobCheckouts
    env: dict[str, str | Unknown]
    runs_on_forks: bool
    """Whether GitHub also runs the job without secrets, so that steps work without them."""

    def read(self, block: StepList) -> Iterator[CiStep]:
        """Yield the steps that would run. Raises BadInput for a broken or recursive action."""
        for number, written in enumerate(map(mapping, listed(block.steps)), 1):
            block.scope.limit.spend(5 + (weight(self.env) + weight(block.env)) // 10)
            scope = self.scope_after(block)
            own_env = scope.texts(written.get("env"))
            scope = scope.having(env=scope.contexts["env"] | own_env)
            runs = scope.condition(written.get("if"))
            outputs: Any = {}
            if runs is not False:
                name = label(scope.known_text(written.get("name")))
                step = CiStep(
                    f"{block.source}, step " + (f'"{name}"' if name else str(number)),
                    name,
                    optional=block.optional or scope.flag(written.get("continue-on-error")),
                )
                if runs is None and _is_unwise(written, scope):
                    steps, outputs = [replace(step, skipped=_unknown_if(written))], UNKNOWN
                elif "uses" in written:
                    steps, outputs = self._action(step, written, block, scope, own_env)
                else:
                    steps, outputs = self._script(step, written, block, scope, own_env)
                yield from steps
            outcome = "skipped" if runs is False else "success"
            result = {"outcome": outcome, "conclusion": outcome, "outputs": outputs}
            block.results[to_text(written.get("id"))] = result

    def scope_after(self, block: StepList) -> ExpressionScope:
        """Return what expressions see after the steps that have been read."""
        return block.scope.having(env=_SET_BY_ACTIONS | self.env | block.env, steps=block.results)

    def _script(
        self,
        step: CiStep,
        written: dict[str, Any],
        block: StepList,
        scope: ExpressionScope,
        own_env: dict[str, str | Unknown],
    ) -> tuple[list[CiStep], Any]:
        settings = block.defaults | written
        env = self.env | block.env | own_env
        script, directory, shell = (
            scope.text(settings.get(key)) for key in ("run", "working-directory", "shell")
        )
        folder = self.checkouts.locate(directory) if isinstance(directory, str) else ""
        program = posixpath.basename(to_text(shell).removeprefix("/usr/bin/env ").split(" ")[0])
        needed = [script, directory, shell, *_named_unknowns(to_text(script), env)]
        secrets = [it for it in own_env.values() if isinstance(it, Unknown) and it.secret]
        if not self.runs_on_forks:
            needed += secrets
        if unknown := first_unknown(*needed):
            skipped = unknown.reason
        elif program not in {"", "bash", "sh"}:
            skipped = f"its shell is {label(program)}"
        else:
            skipped = "its folder is outside the repository" if folder is None else ""
        text = script if isinstance(script, str) else to_text(written.get("run"))
        variables, outputs = written_to("GITHUB_ENV", text), written_to("GITHUB_OUTPUT", text)
        if isinstance(script, Unknown):
            variables, outputs = dict.fromkeys(variables, script), {}
        self.env |= variables
        run = "" if skipped else self.checkouts.moved_to_root(text)
        step = replace(step, run=run, env=self._known(env), folder=folder or "", skipped=skipped)
        step = replace(step, lacks_secret=bool(secrets))
        return [step] if run.strip() or skipped else [], PartlyKnown(outputs)

    def _action(
        self,
        step: CiStep,
        written: dict[str, Any],
        block: StepList,
        scope: ExpressionScope,
        own_env: dict[str, str | Unknown],
    ) -> tuple[list[CiStep], Any]:
        uses, _, reference = scope.known_text(written["uses"]).strip().partition("@")
        inputs = {name.lower(): it for name, it in scope.texts(written.get("with")).items()}
        path, action = self._local_action(uses)
        runs = mapping(action.get("runs"))
        if runs.get("using") != "composite":
            if uses.lower() == "actions/checkout":
                self.checkouts.add(only_known(inputs))
            step = replace(
                step,
                uses=uses.lower(),
                reference=reference,
                inputs=self._known(inputs),
                env=self._known(self.env | block.env | own_env),
            )
            return [step], action_outputs(step.uses, step.inputs)
        check_call(path, block.callers)
        folder = self.checkouts.in_workspace(posixpath.dirname(path))
        inner = StepList(
            f"{block.source}, action {label(posixpath.dirname(path) or '.')}",
            runs.get("steps"),
            scope.having(
                github=PartlyKnown(scope.contexts["github"] | {"action_path": folder}),
                inputs=_as_texts(default_inputs(action.get("inputs"), inputs, scope)) | inputs,
            ),
            step.optional,
            env=block.env | own_env | {"GITHUB_ACTION_PATH": folder},
            callers=(*block.callers, path),
        )
        steps = list(self.read(inner))
        outputs = mapping(action.get("outputs")).items()
        return steps, self.scope_after(inner).texts(
            {k: mapping(v).get("value") for k, v in outputs}
        )

    def _local_action(self, uses: str) -> tuple[str, dict[str, Any]]:
        """Find the action in this repository, which may also go by the repository's name."""
        folder = None
        if uses == "." or uses.startswith("./"):
            folder = self.checkouts.locate(uses)
        elif named := re.fullmatch(r"[^/]+/[^/]+/(\.github(?:/\w[\w.-]*)+)/?", uses):
            folder = named[1]
        if folder is None or not re.fullmatch(r"[\w ./@+-]{0,200}", folder):
            return "", {}
        for name in ("action.yml", "action.yaml"):
            if action := self.files.document(path := posixpath.join(folder, name)):
                return path, action
        return "", {}

    def _known(self, texts: dict[str, str | Unknown]) -> dict[str, str]:
        return {key: self.checkouts.moved_to_root(it) for key, it in only_known(texts).items()}


def _as_texts(inputs: dict[str, Any]) -> dict[str, str | Unknown]:
    """Convert an action's inputs, which are always strings."""
    return {name: first_unknown(value) or to_text(value) for name, value in inputs.items()}


def _named_unknowns(script: str, env: dict[str, str | Unknown]) -> list[Unknown]:
    """List the variables that were left out, and that the script names."""
    unknown = {name: value for name, value in env.items() if isinstance(value, Unknown)}
    words = set(re.findall(r"\w+", script)) if unknown else set()
    return [value for name, value in unknown.items() if name in words]


def _is_unwise(step: dict[str, Any], scope: ExpressionScope) -> bool:
    """Tell whether a step with an unknown condition may be for another row, or only fails."""
    row = scope.contexts["matrix"]
    keys = re.findall(r"\bmatrix\.([\w-]+)", to_text(step.get("if")))
    is_for_a_row = any(isinstance(member(row, key), Unknown) for key in keys)
    return is_for_a_row or bool(re.search(r"(?m)^exit [1-9]", to_text(step.get("run"))))


def _unknown_if(step: dict[str, Any]) -> str:
    condition = to_text(step.get("if")).strip().removeprefix("${{").removesuffix("}}")
    return Unknown(expression=label(condition)).reason
