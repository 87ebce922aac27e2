"""A Markdown file that belongs to the user: edited by line, and otherwise kept byte for byte."""

import re
from dataclasses import dataclass
from functools import cached_property

from squad_fleet.core.files import decode
from squad_fleet.core.markdown import words
from squad_fleet.team.memory.outline import OutlineBlock, outline


@dataclass(frozen=True)
class MarkdownFile:
    data: bytes
    name: str

    @cached_property
    def text(self) -> str:
        return decode(self.data, self.name)

    @cached_property
    def blocks(self) -> list[OutlineBlock]:
        return outline(self.text)

    def section(self, title: str) -> range | None:
        """The lines of the last second-level section with this title."""
        tops = [block for block in self.blocks if block.level in {1, 2}]
        ends = [block.line for block in tops[1:]] + [len(self._lines)]
        spans = (
            range(block.line, end)
            for block, end in reversed(list(zip(tops, ends, strict=False)))
            if block.level == 2 and words(block.title) == words(title)
        )
        return next(spans, None)

    def appended(self, text: str, *, joined: bool = False) -> "MarkdownFile":
        """After a blank line, unless it is `joined` to the last one."""
        return self.replaced(range(len(self._lines), len(self._lines)), text, joined=joined)

    def replaced(self, lines: range, text: str, *, joined: bool = False) -> "MarkdownFile":
        above, below = self._lines[: lines.start], self._lines[lines.stop :]
        newline = found[0] if (found := re.search(rb"\r\n|\r|\n", self.data)) else b"\n"
        gap = b""
        if above and text:
            gap += newline * (not above[-1].endswith((b"\n", b"\r")))
            gap += newline * (bool(above[-1].strip()) and not joined)
        new = (text + "\n" * (1 + bool(below)) if text else "").encode().replace(b"\n", newline)
        return MarkdownFile(b"".join([*above, gap, new, *below]), self.name)

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.data.splitlines(keepends=True)
