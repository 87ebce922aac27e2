"""Evaluates the expressions in a workflow's values, as far as they can be known without a run."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from squad_fleet.core.errors import BadInput
from squad_fleet.core.text import shorten
from squad_fleet.verification.project.workflows.functions import call
from squad_fleet.verification.project.workflows.syntax import Expression, parse_expression
from squad_fleet.verification.project.workflows.values import (
    UNKNOWN,
    PartlyKnown,
    Unknown,
    compare,
    first_unknown,
    mapping,
    member,
    to_text,
    truth,
    weight,
)

MAX_WORK = 300_000
"""What reading one workflow may take, in values and operations."""

_EMBEDDED = re.compile(r"\$\{\{((?:[^'}]|'[^']*+'|\}(?!\}))*+)(\}\}|.*)", re.DOTALL)
_UNUSABLE = re.compile(r"\$\{\{|[\0\ud800-\udfff]")
"""What no process may be given: an expression, or a character that it cannot take."""


@dataclass
class WorkLimit:
    """Counts the work on a workflow, which aliases, matrices and calls multiply."""

    left: int = MAX_WORK

    def spend(self, amount: int) -> None:
        """Raise BadInput once the workflow has taken too much."""
        self.left -= amount
        if self.left < 0:
            raise BadInput("it is too large, with its matrices and calls expanded")


@dataclass(frozen=True)
class ExpressionScope:
    """The contexts that expressions see at one place in a workflow."""

    contexts: Mapping[str, Any]
    hash_files: Callable[..., Any] = lambda *_: UNKNOWN
    limit: WorkLimit = field(default_factory=WorkLimit)

    def having(self, **contexts: Any) -> "ExpressionScope":
        """Add contexts, or replace them."""
        return ExpressionScope({**self.contexts, **contexts}, self.hash_files, self.limit)

    def value(self, written: Any) -> Any:
        """Resolve a YAML value at every depth. An expression that stands alone keeps its type."""
        self.limit.spend(weight(written) if isinstance(written, str) else 1)
        if isinstance(written, dict):
            return {key: self.value(entry) for key, entry in written.items()}
        if isinstance(written, list):
            return [self.value(entry) for entry in written]
        if not isinstance(written, str) or "${{" not in written:
            return written
        first, *rest = _EMBEDDED.split(written)
        parts = [first]
        for source, end, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            parts += [self._evaluate_source(source) if end == "}}" else UNKNOWN, text]
        if len(parts) == 3 and not (parts[0] + parts[2]).strip("\n"):
            return parts[1]
        return first_unknown(*parts) or call("join", [parts, ""])

    def text(self, written: Any) -> str | Unknown:
        """Resolve a YAML value to text that holds no expression."""
        return self._as_text(self.value(written))

    def known_text(self, written: Any) -> str:
        """Resolve a YAML value to text, which is empty if it cannot be resolved."""
        text = self.text(written)
        return text if isinstance(text, str) else ""

    def texts(self, written: Any) -> dict[str, str | Unknown]:
        """Resolve an object of texts, such as `env` or `with`."""
        entries = mapping(self.value(written)).items()
        return {key: self._as_text(it) for key, it in entries if re.fullmatch(r"[\w.-]+", key)}

    def condition(self, written: Any) -> bool | None:
        """Evaluate an `if`, whose braces are optional. None means that it is not known."""
        if not isinstance(written, str):
            return written is None or truth(written)
        if "${{" in written:
            return truth(self.value(written.strip()))
        return not written.strip() or truth(self._evaluate_source(written))

    def flag(self, written: Any) -> bool:
        """Tell whether a setting such as `continue-on-error` is known to be on."""
        return self.known_text(written).lower() == "true"

    def _as_text(self, value: Any) -> str | Unknown:
        if isinstance(value, Unknown):
            return value
        text = to_text(value)
        return UNKNOWN if isinstance(value, list | dict) or _UNUSABLE.search(text) else text

    def _evaluate_source(self, source: str) -> Any:
        value = self._evaluate(parse_expression(source))
        self.limit.spend(weight(source) + weight(value))
        if isinstance(value, Unknown) and not value.expression:
            return replace(value, expression=label(source))
        return value

    def _evaluate(self, node: Expression) -> Any:
        if node.kind == "literal":
            return node.value
        if node.kind == "context":
            return self.contexts.get(node.value, UNKNOWN)
        operands = [self._evaluate(operand) for operand in node.operands]
        if node.kind == "index" and not isinstance(operands[0], _FilteredArray):
            self.limit.spend(1 + len(mapping(operands[0])) // 20)
            return member(*operands)
        self.limit.spend(1 + sum(map(weight, operands)))
        if node.kind == "call":
            is_hash = node.value == "hashfiles"
            return self.hash_files(*operands) if is_hash else call(node.value, operands)
        return _operate(node, *operands)


class _FilteredArray(list[Any]):
    """The result of `.*`. What follows applies to each element."""


def _operate(node: Expression, left: Any, right: Any = None) -> Any:
    holds = truth(left)
    match node.kind:
        case "!":
            return left if holds is None else not holds
        case "&&":
            return right if holds or (holds is None and truth(right) is False) else left
        case "||" if holds is None:
            # The author's own fallback is a value with which the step works.
            return right if truth(right) or node.operands[1] == ("literal", (), "") else left
        case "||":
            return left if holds else right
        case "*":
            return _elements(left)
        case "index":
            return _FilteredArray(it for each in left if (it := member(each, right)) is not None)
    return compare(node.kind, left, right)


def _elements(value: Any) -> Any:
    if isinstance(value, Unknown | PartlyKnown):
        return first_unknown(value) or UNKNOWN
    found = _FilteredArray()
    for each in value if isinstance(value, _FilteredArray) else [value]:
        found += each if isinstance(each, list) else mapping(each).values()
    return found


def label(written: Any, limit: int = 80) -> str:
    """Write a name or a quotation for people: on one line, and with no expression's braces."""
    return shorten(_UNUSABLE.sub("…", " ".join(to_text(written).split())), limit)


def only_known(texts: Mapping[str, str | Unknown]) -> dict[str, str]:
    """Leave out what could not be resolved."""
    return {key: text for key, text in texts.items() if isinstance(text, str)}
