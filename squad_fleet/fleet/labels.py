"""The labels by which squads signal to each other."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from squad_fleet.core.text import slug

CROSS_SQUAD = "squad:cross-squad"
DELEGATED = "squad:delegated"
ACKNOWLEDGED = "squad:acknowledged"
ROUTE = "squad:route"
ESCALATION = "squad:escalation"
DECISION = "squad:decision"
DASHBOARD = "squad:dashboard"
SQUAD_TO_SQUAD = "squad:s2s"

_MAX_LABEL_LENGTH = 50
_SIGNALS = {
    *map(slug, ["squad-ready", CROSS_SQUAD, DELEGATED, ACKNOWLEDGED, ROUTE]),
    *map(slug, [ESCALATION, DECISION, DASHBOARD]),
}


def harmless_labels(labels: Iterable[str]) -> list[str]:
    """Those of another squad's labels that a sender may apply: none that starts or routes work."""
    usable = (
        label for label in labels if slug(label) not in _SIGNALS and len(label) <= _MAX_LABEL_LENGTH
    )
    return list({label.casefold(): label for label in usable}.values())


# SEAM: The prefixes that mark an issue's title as work from another squad.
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
