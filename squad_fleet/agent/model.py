"""Access to the models. Every call is metered, and repeated after a transient failure.

The SDK takes seconds to import, so that is left until a Model is made.
"""

from typing import Any

from squad_fleet.agent.messages import MessageHistory, ModelReply
from squad_fleet.agent.meter import Meter
from squad_fleet.agent.providers import connect
from squad_fleet.agent.settings import ModelSettings, model_id
from squad_fleet.agent.spec import AgentSpec
from squad_fleet.core.host import Host
from squad_fleet.core.retry import TransientError, retrying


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
