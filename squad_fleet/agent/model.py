"""What an agent is asked to do, and with what."""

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


# SEAM: Access to the models. Every call is metered, and repeated after a transient failure.  The
# SEAM: SDK takes seconds to import, so that is left until a Model is made.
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
        """Get the next reply from the agent's model, metering each attempt."""
        settings = self._settings
        model = model_id(spec.model or settings.model_for(spec.role), settings.provider)
        level = spec.effort or settings.effort
        effort = {"output_config": {"effort": level}} if level else {}

        def attempt() -> ModelReply:
            if spec.before_call:
                spec.before_call()
            try:
                with meter.call(spec.role, model, history.most_tokens) as budget:
                    return self._api.stream(model, history.request() | effort, budget)
            except TransientError:
                spec.report("a model call failed")
                raise

        return retrying(attempt, self._clock, attempts=7, pause=2)
