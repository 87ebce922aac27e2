"""What a role is asked to do, and with what."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Self

from squad_fleet.agent.tools import Tool
from squad_fleet.core.data import ModelT

# The providers take 5 MB of base64.
MAX_IMAGE_BYTES = 3_750_000
_IMAGE_STARTS = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


@dataclass(frozen=True)
class Image:
    media_type: str
    data: bytes

    @classmethod
    def of(cls, data: bytes) -> Self | None:
        """With its real type, whatever it was called. None if the model would not take it."""
        kind = next((kind for kind, start in _IMAGE_STARTS.items() if re.match(start, data)), None)
        return cls(kind, data) if kind and len(data) <= MAX_IMAGE_BYTES else None


@dataclass(frozen=True)
class Brief(Generic[ModelT]):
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
    """Hears one line for each thing that happens."""
    before_call: Callable[[], None] | None = None
    """Runs before each model call, and stops the conversation by raising."""

    def report(self, news: str) -> None:
        if self.progress:
            self.progress(news)
