"""The prefixes that mark an issue's title as work from another squad."""

import re
from dataclasses import dataclass

CROSS_SQUAD_PREFIX = "[cross-squad]"
FROM_HQ_PREFIX = "[from-hq]"

_PREFIX = re.compile(
    r"\s*\[\s*(?:cross-squad|from-hq|"
    r"s2s\s*:(?P<sender>[^\]→>]+?)(?:→|->)(?P<target>[^\]]++))\s*\]",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ParsedTitle:
    text: str
    from_a_squad: bool
    sender: str = ""
    """With `target`, the two squads that an older `[s2s:a→b]` title names."""
    target: str = ""


def parse_title(title: str) -> ParsedTitle:
    found = _PREFIX.match(title)
    if not found:
        return ParsedTitle(title.strip(), from_a_squad=False)
    sender, target = (found[part] or "" for part in ("sender", "target"))
    return ParsedTitle(title[found.end() :].strip(), True, sender.strip(), target.strip())
