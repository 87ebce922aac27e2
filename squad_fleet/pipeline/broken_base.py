"""The stop at a base whose tests say nothing, and a person's decision to go ahead all the same."""

from hashlib import sha256
from posixpath import basename
from typing import Literal

from pydantic import BaseModel

from squad_fleet.core.errors import SquadError
from squad_fleet.git.objects import TreeFiles
from squad_fleet.languages.catalog import ALL
from squad_fleet.verification.runner import BrokenTests
from squad_fleet.verification.settings import CheckSettings

_OUTPUT_LINES = 30


class BrokenBase(BaseModel):
    """What was wrong with the base, and whether a person wants the work done anyway."""

    problem: str
    configuration: str
    """The digest of what the commands come from."""
    state: Literal["reported", "confirmed", "under_way"] = "reported"

    def confirm(self) -> None:
        """Note that a person has asked for the work again, after the report."""
        if self.state == "reported":
            self.state = "confirmed"

    def allows(self, configuration: str) -> bool:
        """Tell whether to go ahead. Someone who tried to mend the commands wants them to work."""
        is_confirmed = self.state == "confirmed" and self.configuration == configuration
        return is_confirmed or self.state == "under_way"


class BlindRunStopped(SquadError):
    """The roles were not started, since no test could tell whether their work is right."""

    def __init__(self, cause: BrokenTests, how_to_confirm: str) -> None:
        self.problem = f"The base commit is broken, so no role was started. {cause.problem}"
        self.advice = (
            "set working `setup` and `test` commands in .squad/config.toml: `squad verify` tries "
            "them, and `squad verify --propose` looks for them. If the task is to mend the build, "
            f"{how_to_confirm}, and the work goes ahead."
        )
        self.output = "\n".join(cause.output.splitlines()[-_OUTPUT_LINES:])
        super().__init__(f"{self.problem} Next, {self.advice}")


def configuration_digest(settings: CheckSettings, files: TreeFiles) -> str:
    """Digest the settings, the manifests and the workflows, from which commands are learned."""
    sources = [
        (path, entry)
        for path, entry in sorted(files.entries.items())
        if basename(path) in ALL.manifests or path.startswith(".github/workflows/")
    ]
    # The checks have no part in whether the tests work.
    names = (name for name in CheckSettings.model_fields if name != "checks")
    configured = [getattr(settings, name) for name in names]
    return sha256(ascii([configured, sources]).encode()).hexdigest()
