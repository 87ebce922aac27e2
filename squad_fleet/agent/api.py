"""Turns whatever a model call raises into one line that names the fix."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import anthropic
import httpx2
from anthropic.types import Message

from squad_fleet.agent.messages import CONTEXT_FULL, IMAGE_REFUSED, ModelReply
from squad_fleet.agent.meter import CallBudget
from squad_fleet.agent.providers import ProviderConnection
from squad_fleet.agent.usage import Tokens
from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.escape import one_line
from squad_fleet.core.retry import TransientError
from squad_fleet.core.text import shorten

LONGEST_WAIT = 300
_TOO_LONG = re.compile(r"(prompt|input) is too long|exceeds? (the )?context", re.IGNORECASE)
# An error in the middle of a stream comes with the 200 that the stream began with.
_PASSING = {200, 408, 409, 429, 499}


class ContextUnusable(SquadError):
    """No request with this history can succeed, but one with a fresh context may."""

    def __init__(self, message: str, stop_reason: str) -> None:
        super().__init__(message)
        self.stop_reason = stop_reason


@contextmanager
def explaining_errors(connection: ProviderConnection, model: str) -> Iterator[None]:
    try:
        yield
    except anthropic.APIStatusError as error:
        raise _refusal(error, connection, model) from error
    except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
        raise TransientError(
            f"The connection to the model at {connection.client.base_url.host} failed. "
            "Check the network and the base URL, then run it again."
        ) from error
    except connection.sign_in_errors as error:
        raise BadInput(
            f"Signing in to the model failed ({_short(error)}). Check {connection.credential}."
        ) from error
    except (anthropic.AnthropicError, ValueError, RuntimeError) as error:
        # The SDK raises plain errors for a stream that it cannot make sense of.
        raise TransientError(
            f"The model's reply could not be read ({_short(error)}). Run it again."
        ) from error


def _refusal(
    error: anthropic.APIStatusError, connection: ProviderConnection, model: str
) -> SquadError:
    status, said = error.status_code, _short(error.api_message or error.message)
    if status == 413 or (status == 400 and _TOO_LONG.search(said)):
        return ContextUnusable(said, CONTEXT_FULL)
    if status == 400 and re.search(r"\bimages?\b", said, re.IGNORECASE):
        return ContextUnusable(said, IMAGE_REFUSED)
    if status in _PASSING or status >= 500:
        named = error.response.headers.get("retry-after", "")
        wait = int(named) if named.isdecimal() else None
        message = f"The model is busy or failing ({said}). Run it again later."
        return (
            SquadError(message) if wait and wait > LONGEST_WAIT else TransientError(message, wait)
        )
    if status == 401:
        return BadInput(
            f"The model refused the credentials ({said}). Check {connection.credential}."
        )
    if status == 402 or "credit balance" in said:
        return SquadError(
            f"The model's account cannot pay ({said}). Add credit, then run it again."
        )
    if status in {403, 404}:
        return BadInput(
            f"{model} cannot be used with {connection.credential} ({said}). "
            "Check the base URL and your access, or choose another `model` in .squad/config.toml."
        )
    return SquadError(
        f"{model} rejected the request ({said}). Check `model` and `effort` in .squad/config.toml."
    )


def _short(cause: object) -> str:
    return shorten(one_line(str(cause)), 300).rstrip(".")


# SEAM: Calls the Messages API, once, and counts what each call used even if it breaks off.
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
