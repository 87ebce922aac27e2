"""The messages of a conversation, in the form of the Messages API."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from squad_fleet.agent.meter import Tokens
from squad_fleet.agent.tools import Tool
from squad_fleet.core.images import Image

Block = dict[str, Any]

_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
_MOST_IMAGE_TOKENS = 5_000
_TOOL_PREAMBLE_TOKENS = 1_000
CONTEXT_FULL = "model_context_window_exceeded"
IMAGE_REFUSED = "image_refused"  # ours: the API says this with an error


@dataclass(frozen=True)
class ModelReply:
    """A reply of the model that arrived whole."""

    stop_reason: str
    content: list[Block]
    tokens: Tokens

    @property
    def calls(self) -> list[Block]:
        """The blocks that call a tool."""
        return [block for block in self.content if block["type"] == "tool_use"]


class MessageHistory:
    """One context of a conversation. It only grows: the API refuses a history that was changed."""

    def __init__(
        self, system: str, tools: Sequence[Tool], task: str, images: Sequence[Image]
    ) -> None:
        self._system = _text_block(system)
        self._tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in tools
        ]
        self._messages: list[Block] = [
            {"role": "user", "content": [*map(_image, images), _text_block(task)]}
        ]
        self.most_tokens = (
            _most_tokens([self._system, *self._tools, _text_block(task)])
            + _TOOL_PREAMBLE_TOKENS
            + _MOST_IMAGE_TOKENS * len(images)
        )
        """An upper bound on the tokens that a request with this history reads."""

    def add_reply(self, content: list[Block], tokens_so_far: int) -> None:
        """Append the model's reply. `tokens_so_far` is the API's count of the context, or 0."""
        if content:
            self._messages.append({"role": "assistant", "content": content})
        if tokens_so_far:  # some gateways report no usage
            self.most_tokens = tokens_so_far
        else:
            self.most_tokens += _most_tokens(content)

    def add_answer(self, content: list[Block]) -> None:
        """Append our side's next message, such as the results of tools."""
        self._messages.append({"role": "user", "content": content})
        self.most_tokens += _most_tokens(content)

    def add_reminder(self, text: str) -> None:
        """Append a message of ours that is only text."""
        self.add_answer([_text_block(text)])

    def request(self) -> dict[str, Any]:
        """Build the request, with cache marks where it ends and where the one before it ended.

        The API looks only 20 blocks back from a mark, and one turn can add more.
        """
        messages = list(self._messages)
        ours = [index for index, message in enumerate(messages) if message["role"] == "user"]
        for index in ours[-2:]:
            *earlier, last = messages[index]["content"]
            messages[index] = {"role": "user", "content": [*earlier, last | _CACHE_MARK]}
        return {"system": [self._system | _CACHE_MARK], "tools": self._tools, "messages": messages}


def _text_block(content: str) -> Block:
    return {"type": "text", "text": _sendable(content)}


def tool_result(call_id: str, output: str, *, failed: bool) -> Block:
    """Wrap a tool's output as the answer to one call."""
    content = _sendable(output)
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": failed}


def _image(image: Image) -> Block:
    data = base64.b64encode(image.data).decode()
    source = {"type": "base64", "media_type": image.media_type, "data": data}
    return {"type": "image", "source": source}


def _sendable(content: str) -> str:
    """Replace blank text and halves of surrogate pairs, which the API refuses."""
    return content.encode(errors="replace").decode() if content.strip() else "(empty)"


def _most_tokens(blocks: list[Block]) -> int:
    """Bound the tokens by the bytes, since a token is never shorter than a byte."""
    return len(json.dumps(blocks, ensure_ascii=False).encode())
