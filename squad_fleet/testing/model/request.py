"""A request to the model: how tests read it, and how the prompt cache bills it."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from squad_fleet.core.host import Clock

Block = dict[str, Any]
_BYTES_PER_TOKEN = 4
_IMAGE_TOKENS = 1_500
_SHORTEST_PREFIX = 512
_BLOCKS_LOOKED_BACK = 20
_LIFETIMES = {"5m": timedelta(minutes=5), "1h": timedelta(hours=1)}


@dataclass(frozen=True)
class PromptPrefix:
    """The request up to the end of one block, in the order in which the model reads it."""

    digest: str
    tokens: int
    ttl: str | None = None
    """How long the prompt cache is asked to keep it, if it is marked."""

    def extended(self, speaker: str, block: Block) -> "PromptPrefix":
        """Return the prefix that also holds `block`. A cache mark does not change the digest."""
        content = {key: value for key, value in block.items() if key != "cache_control"}
        written = json.dumps([self.digest, speaker, content], sort_keys=True)
        digest = hashlib.sha256(written.encode()).hexdigest()
        return PromptPrefix(digest, self.tokens + tokens_in(content), _ttl(block))


@dataclass
class ModelRequest:
    """The body of one Messages request, with ways to read what the model was told."""

    body: dict[str, Any]
    role: str = ""
    """As its script names it."""
    usage: dict[str, int] = field(default_factory=dict)
    """What was billed for it."""
    cached_for_an_hour: int = 0
    """How many of the tokens that it wrote to the cache cost the higher price."""

    @property
    def model(self) -> str:
        """The id of the model that was asked for."""
        return str(self.body["model"])

    @property
    def messages(self) -> list[tuple[str, list[Block]]]:
        """Each message's speaker and content blocks."""
        return [(message["role"], _blocks(message["content"])) for message in self.body["messages"]]

    @property
    def system(self) -> str:
        """The text of the system prompt."""
        return _text(self.body.get("system", []))

    @property
    def instructions(self) -> str:
        """The last block of the system prompt: the agent's own, after any shared opening."""
        return _text(_blocks(self.body.get("system", []))[-1:])

    @property
    def task(self) -> str:
        """The text of the first message."""
        return _text(self.messages[0][1])

    @property
    def text(self) -> str:
        """Everything that the model has been told."""
        told = [_text(blocks) for speaker, blocks in self.messages if speaker == "user"]
        return "\n".join([self.system, *told])

    @property
    def tools(self) -> list[str]:
        """The names of the tools on offer."""
        return [tool["name"] for tool in self.body.get("tools", [])]

    @property
    def images(self) -> list[Block]:
        """The source of each image: `media_type`, and `data` in base64."""
        return [block["source"] for block in self.blocks_of("image")]

    @property
    def outputs(self) -> list[str]:
        """What each tool call so far returned."""
        return [_text([block]) for block in self.blocks_of("tool_result")]

    @property
    def last_output(self) -> str:
        """The text of the last message, which is usually a tool's result."""
        return _text(self.messages[-1][1])

    def blocks_of(self, kind: str) -> list[Block]:
        """Return the content blocks of one type, from all messages."""
        return [block for _, blocks in self.messages for block in blocks if block["type"] == kind]

    @cached_property
    def prefixes(self) -> list[list[PromptPrefix]]:
        """The prefix at each block, grouped as tools, system prompt and then each message."""
        system = _blocks(self.body.get("system", []))
        parts = [("tools", self.body.get("tools", [])), ("system", system), *self.messages]
        prefix = PromptPrefix(self.model, 0)
        return [
            [prefix := prefix.extended(speaker, block) for block in blocks]
            for speaker, blocks in parts
        ]

    @property
    def message_ends(self) -> list[PromptPrefix]:
        """The prefix at the end of each message."""
        return [prefixes[-1] for prefixes in self.prefixes[2:]]


def tokens_in(block: Block) -> int:
    """Estimate a block's tokens from its size. An image has a fixed price."""
    if block.get("type") == "image":
        return _IMAGE_TOKENS
    return len(json.dumps(block, ensure_ascii=False).encode()) // _BYTES_PER_TOKEN


def is_blank(block: Block) -> bool:
    """Tell whether a block is text that holds only white space."""
    return block["type"] == "text" and not block["text"].strip()


def _ttl(marked: Block) -> str | None:
    return marked["cache_control"].get("ttl", "5m") if "cache_control" in marked else None


def _blocks(content: str | list[Block]) -> list[Block]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content: str | list[Block]) -> str:
    return "\n".join(
        block["text"] if block["type"] == "text" else _text(block.get("content", ""))
        for block in _blocks(content)
        if block["type"] in {"text", "tool_result"}
    )


class PromptCache:
    """The prompt cache, worked out from the prefixes of the requests that really came."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._expiry: dict[str, datetime] = {}

    def bill(self, request: ModelRequest) -> dict[str, int]:
        """Cache the request's marked prefixes, and return the input side of its `usage`."""
        now = self._clock.now()
        prefixes = [prefix for part in request.prefixes for prefix in part]
        prefixes[-1] = replace(prefixes[-1], ttl=prefixes[-1].ttl or _ttl(request.body))
        marks = [index for index, prefix in enumerate(prefixes) if prefix.ttl]
        hits = [
            prefix
            for mark in marks
            for prefix in prefixes[: mark + 1][-_BLOCKS_LOOKED_BACK:]
            if self._expiry.get(prefix.digest, now) > now
        ]
        stored = [prefixes[mark] for mark in marks if prefixes[mark].tokens >= _SHORTEST_PREFIX]
        for prefix in hits + stored:
            self._expiry[prefix.digest] = now + _LIFETIMES[prefix.ttl or "5m"]
        read = max((prefix.tokens for prefix in hits), default=0)
        cached = max((prefix.tokens for prefix in stored), default=0)
        for_an_hour = max((prefix.tokens for prefix in stored if prefix.ttl == "1h"), default=0)
        request.cached_for_an_hour = max(for_an_hour - read, 0)
        return {
            "input_tokens": prefixes[-1].tokens - cached,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": cached - read,
        }
