"""A reply of the model that arrived whole."""

from dataclasses import dataclass

from squad_fleet.agent.messages import Block
from squad_fleet.agent.usage import Tokens

CONTEXT_FULL = "model_context_window_exceeded"
IMAGE_REFUSED = "image_refused"  # ours: the API says this with an error


@dataclass(frozen=True)
class ModelReply:
    stop_reason: str
    content: list[Block]
    tokens: Tokens

    @property
    def calls(self) -> list[Block]:
        return [block for block in self.content if block["type"] == "tool_use"]
