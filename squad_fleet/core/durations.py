"""Lengths of time as people write them: `14d`, `6 hours`, `1h 30m`."""

import re
from datetime import timedelta

_SECONDS_IN = {
    name: seconds
    for names, seconds in {
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86_400,
        "w week weeks": 604_800,
    }.items()
    for name in names.split()
}
_PART = r"(\d{1,9}(?:\.\d+)?)\s*([a-z]+)\s*"
_LONGEST = timedelta(days=3650)


def parse_duration(text: str) -> timedelta:
    """Read a length of time as people write it: `14d`, `6 hours`, `1h 30m`.

    Raises ValueError, so that it also serves as a pydantic validator.
    """
    typed = text.strip().lower()
    parts = re.findall(_PART, typed) if re.fullmatch(f"(?:{_PART})+", typed) else []
    if not parts or any(unit not in _SECONDS_IN for _, unit in parts):
        raise ValueError(f"{text!r} is not a duration; write it like 30m, 6 hours or 14d")
    seconds = sum(float(amount) * _SECONDS_IN[unit] for amount, unit in parts)
    if seconds > _LONGEST.total_seconds():
        raise ValueError(f"{text!r} is longer than ten years")
    return timedelta(seconds=seconds)
