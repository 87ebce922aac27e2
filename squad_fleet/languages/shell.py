"""Shell scripts as statements and calls, parsed by tree-sitter. Nothing here runs or expands."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from squad_fleet.core.errors import BadInput
from squad_fleet.core.log import suppressed

MAX_SCRIPT_CHARACTERS = 50_000
_BASH = Language(tree_sitter_bash.language())
_LOOKED_UP = re.compile(r"[\"']?(?:`|\$\()(?:which|command -v) (\S+?)[`)][\"']?")
_CONDITION = re.compile(r"\[|!|(?:test|which|type|hash|grep|command -v) ")


@dataclass(frozen=True)
class ShellCall:
    """One program with its arguments, without the variables before it or its redirections."""

    written: tuple[str, ...]
    """Each word as the script has it."""

    @property
    def words(self) -> tuple[str, ...]:
        """Each word without its quotes. Variables and globs stay as they are."""
        return tuple(map(_unquoted, self.written))

    @property
    def program(self) -> str:
        """The program's name without its folder, also where `which` looks it up."""
        looked_up = _LOOKED_UP.fullmatch(self.written[0])
        name = (looked_up[1] if looked_up else self.words[0]).rpartition("/")[2]
        return re.sub(r"^\$\{\w+\}(?=\w)", "", name)  # as in `${PREFIX}pytest`

    @property
    def line(self) -> str:
        """The program's name and its unquoted arguments, for patterns to match."""
        return " ".join([self.program, *self.words[1:]])

    @property
    def text(self) -> str:
        """The call as a shell takes it."""
        return " ".join(self.written)

    def after(self, count: int) -> Self:
        """Return the call that follows the first words, such as `uv run`."""
        return replace(self, written=self.written[count:])

    def option(self, *names: str) -> str | None:
        """Return the value of the last of these options, written with `=` or as the next word."""
        words, value = self.words, None
        for word, following in zip(words, [*words[1:], ""], strict=True):
            name, is_joined, joined = word.partition("=")
            if name in names:
                value = joined if is_joined else following
        return value

    def with_options(self, *options: str) -> Self:
        """Add quoted options at the end, but before a `--`."""
        end = (*self.words, "--").index("--")
        added = map(shlex.quote, options)
        return replace(self, written=(*self.written[:end], *added, *self.written[end:]))

    def without(self, *flags: str) -> Self:
        """Drop these words."""
        return replace(self, written=tuple(w for w in self.written if _unquoted(w) not in flags))


def statements(script: str) -> list[str]:
    """Split a script into what it runs in turn, also at `&&`. Raises BadInput if it is no bash."""
    if len(script) > MAX_SCRIPT_CHARACTERS:
        raise BadInput(f"it is longer than {MAX_SCRIPT_CHARACTERS} characters")
    source, root = script.encode(errors="replace"), _parsed(script)
    if root.has_error:
        raise BadInput("its shell syntax cannot be read")
    found = []
    for node in root.named_children:
        if node.next_sibling and node.next_sibling.type == "&":
            found.append(source[node.start_byte : node.next_sibling.end_byte])
        elif node.type != "comment":
            found += [source[start:end] for start, end in _chained(node, source)]
    return [statement.decode().strip() for statement in found]


def calls(script: str) -> list[ShellCall]:
    """List every call in a script, except those inside `$(...)`, as far as it can be read."""
    return [call for call, _, _ in _located_calls(script)]


def rewrite(script: str, change: Callable[[ShellCall], ShellCall | str]) -> str:
    """Put what `change` makes of each call in its place, and leave the rest as it is."""
    source = script.encode(errors="replace")
    for call, start, end in reversed(_located_calls(script)):
        if (new := change(call)) != call:
            text = new if isinstance(new, str) else new.text
            source = source[:start] + text.encode() + source[end:]
    return source.decode()


def _parsed(script: str) -> Node:
    return Parser(_BASH).parse(script.encode(errors="replace")).root_node


def _chained(node: Node, source: bytes) -> list[tuple[int, int]]:
    """Find the parts of `a && b && c`. What follows a condition stays with it."""
    # The grammar gives the last part's redirection to the whole chain.
    chain = node.children[0] if node.type == "redirected_statement" else node
    parts, end = [], node.end_byte
    while chain.type == "list" and chain.children[1].type == "&&":
        parts.append((chain.children[-1].start_byte, end))
        chain = chain.children[0]
        end = chain.end_byte
    parts = [(node.start_byte, end), *reversed(parts)]
    for index, (start, end) in enumerate(parts):
        if _CONDITION.match(source[start:end].decode()):
            return [*parts[:index], (start, node.end_byte)]
    return parts


@cache
def _located_calls(script: str) -> list[tuple[ShellCall, int, int]]:
    source, found = script.encode(errors="replace"), []
    for command in _commands(_parsed(script[:MAX_SCRIPT_CHARACTERS])):
        words = [*command.children_by_field_name("name")]
        words += command.children_by_field_name("argument")
        if written := tuple(source[w.start_byte : w.end_byte].decode() for w in words):
            found.append((ShellCall(written), words[0].start_byte, words[-1].end_byte))
    return found


def _commands(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type == "command":
            yield node
        elif node.type not in ("command_substitution", "process_substitution"):
            waiting += reversed(node.named_children)


@cache
def _unquoted(word: str) -> str:
    with suppressed(ValueError, because="a word with an odd quote stays as it is"):
        return " ".join(shlex.split(word))
    return word
