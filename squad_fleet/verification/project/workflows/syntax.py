"""Parses an expression into a tree."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from squad_fleet.verification.project.workflows.values import NUMBER, UNKNOWN, to_number

MAX_TOKENS = 500
MAX_NESTING = 50

_NAME = re.compile(r"[A-Za-z_][\w-]*")
_STRING = r"'(?:[^']|'')*+'"
_TOKEN = re.compile(rf"{_STRING}|{_NAME.pattern}|{NUMBER}|[=!<>]=|&&|\|\||\S")
_KEYWORDS = {"true": True, "false": False, "null": None}
_PRECEDENCE = {"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 4, "<=": 4, ">": 4, ">=": 4}


class Expression(NamedTuple):
    """A node of the tree."""

    kind: str
    """An operator, or `literal`, `context`, `call`, `index` or `*`."""
    operands: tuple["Expression", ...] = ()
    value: Any = None
    """A literal's value, or the lower-case name of a context or a function."""


@lru_cache(maxsize=4096)
def parse_expression(text: str) -> Expression:
    """Parse what stands between the braces. What is not valid becomes an unknown literal."""
    try:
        return _ExpressionParser(text).whole()
    except ValueError:
        return Expression("literal", value=UNKNOWN)


class _ExpressionParser:
    def __init__(self, text: str) -> None:
        self._tokens: list[str] = ["", *reversed(_TOKEN.findall(text))]

    def whole(self) -> Expression:
        if len(self._tokens) > MAX_TOKENS:
            raise ValueError("too long")
        tree = self._binary(0)
        self._expect("")
        return tree

    def _binary(self, depth: int, above: int = 0) -> Expression:
        left = self._operand(depth)
        while _PRECEDENCE.get(self._tokens[-1], 0) > above:
            sign = self._tokens.pop()
            left = Expression(sign, (left, self._binary(depth, _PRECEDENCE[sign])))
        return left

    def _operand(self, depth: int) -> Expression:
        if depth > MAX_NESTING:
            raise ValueError("too deep")
        if self._accept("!"):
            return Expression("!", (self._operand(depth + 1),))
        tree = self._primary(depth + 1)
        while self._tokens[-1] in {".", "["}:
            bracket = self._tokens.pop() == "["
            if self._accept("*"):
                tree = Expression("*", (tree,))
            else:
                key = (
                    self._binary(depth + 1) if bracket else Expression("literal", (), self._name())
                )
                tree = Expression("index", (tree, key))
            if bracket:
                self._expect("]")
        return tree

    def _primary(self, depth: int) -> Expression:
        if self._accept("("):
            tree = self._binary(depth)
            self._expect(")")
            return tree
        if re.fullmatch(_STRING, self._tokens[-1]):
            return Expression("literal", value=self._tokens.pop()[1:-1].replace("''", "'"))
        if re.fullmatch(NUMBER, self._tokens[-1]):
            number = to_number(self._tokens.pop())
            return Expression("literal", value=int(number) if number.is_integer() else number)
        name = self._name().lower()
        if name in _KEYWORDS:
            return Expression("literal", value=_KEYWORDS[name])
        if not self._accept("("):
            return Expression("context", value=name)
        arguments: list[Expression] = []
        while not self._accept(")"):
            if arguments:
                self._expect(",")
            arguments.append(self._binary(depth))
        return Expression("call", tuple(arguments), name)

    def _name(self) -> str:
        if not _NAME.fullmatch(self._tokens[-1]):
            raise ValueError("expected a name")
        return self._tokens.pop()

    def _accept(self, token: str) -> bool:
        if found := self._tokens[-1] == token:
            self._tokens.pop()
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise ValueError(f"expected {token!r}")
