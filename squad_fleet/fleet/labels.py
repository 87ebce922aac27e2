"""The labels by which squads signal to each other."""

from collections.abc import Iterable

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
