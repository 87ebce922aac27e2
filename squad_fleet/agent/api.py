"""Single calls to the Messages API, and their failures as one line that names the fix."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import anthropic
import httpx2
from anthropic.types import Message

from squad_fleet.agent.messages import CONTEXT_FULL, IMAGE_REFUSED, ModelReply
from squad_fleet.agent.meter import CallBudget, Tokens
from squad_fleet.agent.providers import ProviderConnection
from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.escape import one_line
from squad_fleet.core.retry import TransientError
from squad_fleet.core.text import shorten

_log = logging.getLogger(__name__)

LONGEST_WAIT = 300
_TOO_LONG = re.compile(r"(prompt|input) is too long|exceeds? (the )?context", re.IGNORECASE)
# An error in the middle of a stream comes with the 200 that the stream began with.
_TRANSIENT_STATUSES = {200, 408, 409, 429, 499}


class MessagesApi:
    """Makes each call once, and counts what it used even if it breaks off."""

    def __init__(self, connection: ProviderConnection) -> None:
        self._connection = connection
        self._messages = connection.client.messages

    def close(self) -> None:
        """Close the SDK's client."""
        self._connection.client.close()

    def probe(self, model: str) -> None:
        """Check that the model can be reached, by counting tokens, which is free."""
        with explaining_errors(self._connection, model):
            self._messages.count_tokens(model=model, messages=[{"role": "user", "content": "Hi"}])

    def stream(self, model: str, request: dict[str, Any], budget: CallBudget) -> ModelReply:
        """Receive one reply, and record its tokens in `budget`.

        A request that is too long, or whose image is refused, gives an empty reply with that stop
        reason.
        """
        try:
            with explaining_errors(self._connection, model):
                message = self._receive(model, request, budget)
        except ContextUnusable as error:
            return ModelReply(error.stop_reason, [], Tokens())
        if message is None or message.stop_reason is None:
            raise TransientError(
                "The model's reply broke off. Check the connection and run it again."
            )
        content = [block.to_dict(mode="json", exclude_none=True) for block in message.content]
        return ModelReply(message.stop_reason, content, _tokens_used(message, budget))

    def _receive(self, model: str, request: dict[str, Any], budget: CallBudget) -> Message | None:
        message = None
        with self._messages.stream(model=model, max_tokens=budget.max_tokens, **request) as events:
            try:
                for _ in events:
                    message = events.current_message_snapshot
            finally:
                reason = message.stop_reason if message else None
                if message:
                    budget.used, budget.broke_off = _tokens_used(message, budget), reason is None
                _log.debug("%s: %s, %s, request %s", model, reason, budget.used, events.request_id)
        return message


def _tokens_used(message: Message, budget: CallBudget) -> Tokens:
    usage = message.usage
    output = usage.output_tokens
    if message.stop_reason is None:  # the count comes last, so take a token for each byte received
        received = sum(len(block.to_json(indent=None).encode()) for block in message.content)
        output = min(output + received, budget.max_tokens)
    return Tokens(
        input=usage.input_tokens,
        output=output,
        cache_read=usage.cache_read_input_tokens or 0,
        cache_write=usage.cache_creation_input_tokens or 0,
    )


class ContextUnusable(SquadError):
    """No request with this history can succeed, but one with a fresh context may."""

    def __init__(self, message: str, stop_reason: str) -> None:
        super().__init__(message)
        self.stop_reason = stop_reason


@contextmanager
def explaining_errors(connection: ProviderConnection, model: str) -> Iterator[None]:
    """Turn whatever the SDK raises into one of our errors, transient if a retry may help."""
    try:
        yield
    except anthropic.APIStatusError as error:
        _log.debug("%s answered %d, request %s", model, error.status_code, error.request_id)
        raise _status_error(error, connection, model) from error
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


def _status_error(
    error: anthropic.APIStatusError, connection: ProviderConnection, model: str
) -> SquadError:
    status, cause = error.status_code, _short(error.api_message or error.message)
    if status == 413 or (status == 400 and _TOO_LONG.search(cause)):
        return ContextUnusable(cause, CONTEXT_FULL)
    if status == 400 and re.search(r"\bimages?\b", cause, re.IGNORECASE):
        return ContextUnusable(cause, IMAGE_REFUSED)
    if status in _TRANSIENT_STATUSES or status >= 500:
        retry_after = error.response.headers.get("retry-after", "")
        wait = int(retry_after) if retry_after.isdecimal() else None
        message = f"The model is busy or failing ({cause}). Run it again later."
        return (
            SquadError(message) if wait and wait > LONGEST_WAIT else TransientError(message, wait)
        )
    if status == 401:
        return BadInput(
            f"The model refused the credentials ({cause}). Check {connection.credential}."
        )
    if status == 402 or "credit balance" in cause:
        return SquadError(
            f"The model's account cannot pay ({cause}). Add credit, then run it again."
        )
    if status in {403, 404}:
        return BadInput(
            f"{model} cannot be used with {connection.credential} ({cause}). "
            "Check the base URL and your access, or choose another `model` in .squad/config.toml."
        )
    return SquadError(
        f"{model} rejected the request ({cause}). Check `model` and `effort` in .squad/config.toml."
    )


def _short(cause: object) -> str:
    return shorten(one_line(str(cause)), 300).rstrip(".")
