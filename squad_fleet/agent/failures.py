"""Turns whatever a model call raises into one line that names the fix."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import anthropic
import httpx2

from squad_fleet.agent.providers import ProviderConnection
from squad_fleet.agent.reply import CONTEXT_FULL, IMAGE_REFUSED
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
