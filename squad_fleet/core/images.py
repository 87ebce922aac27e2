"""The images that a model can be shown."""

import re
from dataclasses import dataclass
from typing import Self

# The providers take 5 MB of base64.
MAX_IMAGE_BYTES = 3_750_000
_STARTS = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


@dataclass(frozen=True)
class Image:
    """An image of a type and size that the model accepts."""

    media_type: str
    data: bytes

    @classmethod
    def of(cls, data: bytes) -> Self | None:
        """Recognise an image by its content, or return None if the model would not take it."""
        kind = next((kind for kind, start in _STARTS.items() if re.match(start, data)), None)
        return cls(kind, data) if kind and len(data) <= MAX_IMAGE_BYTES else None
