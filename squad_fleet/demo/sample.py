"""A small project, with what the scripted model does to it. Each is a file in `samples/`."""

import json
import tomllib
from importlib.resources import files
from typing import Any, Self

from pydantic import BaseModel

from squad_fleet.core.models import StrictModel
from squad_fleet.testing.model.service import ScriptedModel
from squad_fleet.testing.model.steps import call, result

TEST_COMMAND = "python3 -m unittest -v"
# The stage plays the runner, so only what GitHub checks before a dispatch is needed.
_WORKFLOW = "on:\n  workflow_dispatch:\n    inputs:\n      issue: {}\n      checkpoint: {}\n"


class SampleStep(BaseModel, extra="allow"):
    tool: str
    """The other keys are its arguments."""


class SampleTurn(StrictModel):
    role: str
    steps: list[SampleStep] = []
    results: list[dict[str, Any]]
    """All but the last are sent back by the pipeline."""


class SampleProject(StrictModel):
    repo: str
    files: dict[str, str] = {}
    title: str = ""
    """Of its issue, which a person or another squad opens."""
    body: str = ""
    trusts: list[str] = []
    turns: list[SampleTurn] = []

    @classmethod
    def named(cls, name: str) -> Self:
        text = (files(__package__) / "samples" / f"{name}.toml").read_text("utf-8")
        return cls.model_validate(tomllib.loads(text))

    def contents(self, hq: str | None) -> dict[str, str]:
        config = f'test = "{TEST_COMMAND}"\nsetup = ""\n'
        if hq:
            fleet = {"orgs": [hq.partition("/")[0]], "hq": hq, "trusted": self.trusts}
            config += "\n[fleet]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in fleet.items())
        return self.files | {".squad/config.toml": config, ".github/workflows/squad.yml": _WORKFLOW}

    def teach(self, model: ScriptedModel) -> None:
        for turn in self.turns:
            calls = [call(step.tool, **(step.model_extra or {})) for step in turn.steps]
            results = [result(**fields) for fields in turn.results]
            model.script(turn.role, *calls, *results, when=f"# Task: {self.title}")
