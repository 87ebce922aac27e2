"""The way to the models: every call is metered, and repeated if it fails in passing.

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
    """Serves any number of conversations at once."""

    def __init__(self, host: Host, settings: ModelSettings) -> None:
        connection = connect(host, settings.provider)

        from squad_fleet.agent.api import MessagesApi

        self._api = MessagesApi(connection)
        self._clock = host.clock
        self._settings = settings

    def close(self) -> None:
        self._api.close()

    def check_access(self) -> list[str]:
        """The ids of the configured models, once each has counted some tokens, which is free."""
        settings = self._settings
        names = [settings.model, *settings.models.values(), settings.cheap_model]
        models = list(dict.fromkeys(model_id(name, settings.provider) for name in names))
        for model in models:
            self._api.probe(model)
        return models

    def reply(self, brief: AgentSpec[Any], history: MessageHistory, meter: Meter) -> ModelReply:
        settings = self._settings
        model = model_id(brief.model or settings.model_for(brief.role), settings.provider)
        level = brief.effort or settings.effort
        effort = {"output_config": {"effort": level}} if level else {}

        def attempt() -> ModelReply:
            if brief.before_call:
                brief.before_call()
            try:
                with meter.call(brief.role, model, history.most_tokens) as grant:
                    return self._api.stream(model, history.request() | effort, grant)
            except TransientError:
                brief.report("a model call failed")
                raise

        return retrying(attempt, self._clock, attempts=7, pause=2)
