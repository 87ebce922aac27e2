"""ContextKit's `config.md`."""

import re
from dataclasses import dataclass
from typing import TypeVar

from squad_fleet.core.errors import BadInput
from squad_fleet.core.escape import printable
from squad_fleet.core.markdown import words
from squad_fleet.pipeline.local.folder import CONFIG, repo_path
from squad_fleet.pipeline.roles import ARCHITECT, PRODUCT_OWNER, Role

T = TypeVar("T")

_CHECKPOINTS = {"po": (PRODUCT_OWNER,), "architect": (PRODUCT_OWNER, ARCHITECT), "none": ()}
_SWITCH = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}


@dataclass(frozen=True)
class ContextKitConfig:
    checkpoints: tuple[Role, ...]
    """A run pauses once each task has had this role's turn."""
    model_routing: bool


def parse_contextkit_config(text: str) -> ContextKitConfig:
    text = re.sub(r"(?s)<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), printable(text))
    return ContextKitConfig(
        _choice(text, "checkpoint", _CHECKPOINTS, default=()),
        _choice(text, "model_routing", _SWITCH, default=False),
    )


def _choice(text: str, key: str, choices: dict[str, T], default: T) -> T:
    for number, line in enumerate(text.split("\n"), 1):
        name, colon, value = line.partition("#")[0].partition(":")
        if colon and words(name) == words(key):
            if words(value) not in choices:
                raise BadInput(
                    f"{repo_path(CONFIG)}, line {number}: {key} is {value.strip()!r}. "
                    f"Set it to one of {', '.join(choices)}."
                )
            return choices[words(value)]
    return default
