"""Versions and ranges as npm writes them, and the names that Node's version managers add."""

import operator
import re
from collections.abc import Callable

Version = tuple[int, ...]

_COMPARATOR = re.compile(r"([<>]=?|[~^=]?) *v?(\d{1,9}(?:\.\d{1,9}){0,2})[\w.*+-]*")
_OPERATORS: dict[str, Callable[[Version, Version], bool]] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_CODENAMES = "argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton".split()
_RECENT = f">={2 * len(_CODENAMES) + 2}"


def version_in(text: str) -> Version:
    """Read the first version in some text, as far as it is given."""
    found = _COMPARATOR.search(text)
    return tuple(map(int, found[2].split("."))) if found else ()


def satisfies(version: Version, allowed: str) -> bool:
    """Tell whether a version lies in a range. One that says nothing allows all."""
    alternatives = re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", allowed[:200]).split("||")
    return any(
        all(_holds(version, sign, version_in(bound)) for sign, bound in _COMPARATOR.findall(each))
        for each in alternatives
    )


def node_range(pin: str) -> str:
    """Turn what asks for a Node into a range. A later release of the same major version will do."""
    pin = pin.strip().lower().removeprefix("node@")
    if (codename := pin.removeprefix("lts/")) in _CODENAMES:
        return f"^{2 * _CODENAMES.index(codename) + 4}"
    if re.fullmatch(r"lts.*|latest|current|node|stable", pin):
        return _RECENT
    return f"^{pin}" if re.fullmatch(r"v?\d[\d.x*]*", pin) else pin


def _holds(version: Version, sign: str, bound: Version) -> bool:
    if compare := _OPERATORS.get(sign):
        return compare(version[: len(bound)], bound)
    fixed = {"^": 1, "~": 2}.get(sign, 3)
    return version >= bound and version[: len(bound[:fixed])] == bound[:fixed]
