"""Chooses the script that a new conversation follows."""

import re
from dataclasses import dataclass

from squad_fleet.testing.model.request import ModelRequest
from squad_fleet.testing.model.steps import Step


@dataclass(eq=False)
class RoleScript:
    role: str
    steps: tuple[Step, ...]
    when: str

    def fits(self, request: ModelRequest) -> bool:
        addressed = re.match(rf"You are the {re.escape(self.role)}(?![\w-])", request.system, re.I)
        return bool(addressed) and self.when in f"{request.system}\n{request.task}"


@dataclass(eq=False)
class ScriptedConversation:
    script: RoleScript
    opening: str
    finished: bool = False


class ScriptChooser:
    def __init__(self) -> None:
        self.written: list[RoleScript] = []
        self.started: list[ScriptedConversation] = []

    def start(self, request: ModelRequest) -> ScriptedConversation | None:
        fitting = [script for script in self.written if script.fits(request)]
        if not fitting:
            return None
        closest = max(map(_closeness, fitting))
        fitting = [script for script in fitting if _closeness(script) == closest]
        opening = request.message_ends[0].digest
        self.started.append(ScriptedConversation(self._choose(fitting, opening), opening))
        return self.started[-1]

    def _choose(self, fitting: list[RoleScript], opening: str) -> RoleScript:
        earlier = [talk for talk in self.started if talk.script in fitting]
        if earlier and self._is_rerun_of(earlier[-1], opening):
            return earlier[-1].script
        used = {talk.script for talk in earlier}
        unused = [script for script in fitting if script not in used]
        alike = [talk.script for talk in earlier if talk.opening == opening]
        return (unused or alike or [earlier[-1].script])[0]

    def _is_rerun_of(self, last: ScriptedConversation, opening: str) -> bool:
        """Its caller was killed midway, or just after the result and before keeping it."""
        related = [talk for talk in self.started if talk.script.when in {"", last.script.when}]
        return not last.finished or (last.opening == opening and related[-1] is last)


def _closeness(script: RoleScript) -> tuple[int, bool]:
    return len(script.role), bool(script.when)
