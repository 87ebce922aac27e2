"""What an agent is asked to do, and with what."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic

from squad_fleet.agent.tools import Tool
from squad_fleet.core.images import Image
from squad_fleet.core.models import ModelT


@dataclass(frozen=True)
class AgentSpec(Generic[ModelT]):
    """One job for `run_agent`: the prompts, the tools and the type of the result."""

    role: str
    system: str
    task: str
    result: type[ModelT]
    tools: Sequence[Tool] = ()
    images: Sequence[Image] = ()
    model: str | None = None
    """A short name or an id, in place of the model that is configured for the role."""
    effort: str | None = None
    """In place of the configured one."""
    check: Callable[[ModelT], str | None] | None = None
    """Returns what is wrong with a result, which the model is then asked to put right."""
    progress: Callable[[str], None] | None = None
    """Receives one line for each thing that happens."""
    before_call: Callable[[], None] | None = None
    """Runs before each model call, and stops the conversation by raising."""

    def report(self, line: str) -> None:
        """Pass a line to `progress`, if there is one."""
        if self.progress:
            self.progress(line)
