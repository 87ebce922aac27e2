"""Calls the Messages API, once, and counts what each call used even if it breaks off."""

from typing import Any

from anthropic.types import Message

from squad_fleet.agent.failures import ContextUnusable, explaining_errors
from squad_fleet.agent.meter import CallBudget
from squad_fleet.agent.providers import ProviderConnection
from squad_fleet.agent.reply import ModelReply
from squad_fleet.agent.usage import Tokens
from squad_fleet.core.retry import TransientError


class MessagesApi:
    def __init__(self, connection: ProviderConnection) -> None:
        self._connection = connection
        self._messages = connection.client.messages

    def close(self) -> None:
        self._connection.client.close()

    def probe(self, model: str) -> None:
        with explaining_errors(self._connection, model):
            self._messages.count_tokens(model=model, messages=[{"role": "user", "content": "Hi"}])

    def stream(self, model: str, request: dict[str, Any], grant: CallBudget) -> ModelReply:
        try:
            with explaining_errors(self._connection, model):
                message = self._receive(model, request, grant)
        except ContextUnusable as end:
            return ModelReply(end.stop_reason, [], Tokens())
        if message is None or message.stop_reason is None:
            raise TransientError(
                "The model's reply broke off. Check the connection and run it again."
            )
        content = [block.to_dict(mode="json", exclude_none=True) for block in message.content]
        return ModelReply(message.stop_reason, content, _used(message, grant))

    def _receive(self, model: str, request: dict[str, Any], grant: CallBudget) -> Message | None:
        message = None
        try:
            with self._messages.stream(model=model, max_tokens=grant.max_tokens, **request) as live:
                for _ in live:
                    message = live.current_message_snapshot
        finally:
            if message:
                grant.used, grant.broke_off = _used(message, grant), message.stop_reason is None
        return message


def _used(message: Message, grant: CallBudget) -> Tokens:
    usage = message.usage
    output = usage.output_tokens
    if message.stop_reason is None:  # the count comes last, so take a token for each byte received
        received = sum(len(block.to_json(indent=None).encode()) for block in message.content)
        output = min(output + received, grant.max_tokens)
    return Tokens(
        input=usage.input_tokens,
        output=output,
        cache_read=usage.cache_read_input_tokens or 0,
        cache_write=usage.cache_creation_input_tokens or 0,
    )
