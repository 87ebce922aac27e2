"""What an agent is asked to do, and the client that gets its model's replies.

The SDK takes seconds to import, so that is left until a Model is made.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from squad_fleet.agent.messages import MessageHistory, ModelReply
from squad_fleet.agent.meter import Meter
from squad_fleet.agent.providers import connect
from squad_fleet.agent.settings import ModelSettings, model_id
from squad_fleet.agent.tools import Tool
from squad_fleet.core.host import Host
from squad_fleet.core.images import Image
from squad_fleet.core.models import ModelT
from squad_fleet.core.retry import TransientError, retrying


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
    """How hard the model thinks, in place of the configured effort."""
    check: Callable[[ModelT], str | None] = lambda result: None
    """Returns what is wrong with a result, which the model is then asked to put right."""
    progress: Callable[[str], None] = lambda line: None
    """Receives one line for each thing that happens."""
    before_call: Callable[[], None] = lambda: None
    """Runs before each model call, and stops the conversation by raising."""


class Model:
    """The client for the configured provider. It serves any number of agents at once."""

    def __init__(self, host: Host, settings: ModelSettings) -> None:
        connection = connect(host, settings.provider)

        from squad_fleet.agent.api import MessagesApi

        self._api = MessagesApi(connection)
        self._clock = host.clock
        self._settings = settings

    def close(self) -> None:
        """Close the connections to the provider."""
        self._api.close()

    def check_access(self) -> list[str]:
        """Have each configured model count some tokens, which is free, and return their ids."""
        settings = self._settings
        names = [settings.model, *settings.models.values(), settings.cheap_model]
        models = list(dict.fromkeys(model_id(name, settings.provider) for name in names))
        for model in models:
            self._api.probe(model)
        return models

    def reply(self, spec: AgentSpec[Any], history: MessageHistory, meter: Meter) -> ModelReply:
        """Get the next reply, metering each attempt and repeating it after a transient failure."""
        settings = self._settings
        model = model_id(spec.model or settings.model_for(spec.role), settings.provider)
        level = spec.effort or settings.effort
        effort = {"output_config": {"effort": level}} if level else {}

        def attempt() -> ModelReply:
            spec.before_call()
            try:
                with meter.call(spec.role, model, history.most_tokens) as budget:
                    return self._api.stream(model, history.request() | effort, budget)
            except TransientError:
                spec.progress("a model call failed")
                raise

        return retrying(attempt, self._clock, attempts=7, pause=2)
