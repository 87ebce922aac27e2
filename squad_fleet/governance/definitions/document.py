"""Splits a definition into its frontmatter and its Markdown, keeping line numbers."""

import re
from dataclasses import dataclass
from typing import Self

from squad_fleet.core import markdown
from squad_fleet.core.markdown import Section, words
from squad_fleet.governance.definitions.blocks import YamlValue
from squad_fleet.governance.definitions.problems import DefinitionProblems

_KNOWN_KEY = re.compile(r" *(?:name|schema|mission|role|model|context|budget|approvals) *:", re.I)


@dataclass(frozen=True)
class DefinitionFile:
    front: YamlValue
    body: Section
    report: DefinitionProblems
    lines: list[str]
    """Of the body; those of the frontmatter are empty."""

    @classmethod
    def parse(cls, text: str, report: DefinitionProblems, *, holds_policy: bool) -> Self:
        # Text that was copied from a web page is often indented with no-break spaces.
        lines = text.replace("\u00a0", " ").split("\n")
        start, end = _frontmatter(lines)
        if end is None:
            cause = "the frontmatter has no closing `---`. Add that line after its last key"
            report.add(start + 1, cause, stops_runs=holds_policy)
            end = start
        source = "\n".join(lines[start + 1 : max(end, 0)])
        front = YamlValue.parse(source, start + 2, report, stops_runs=holds_policy)
        if not isinstance(front.data, dict | None):
            front.complain("the frontmatter should hold keys and values", stops_runs=holds_policy)
        lines[start : end + 1] = [""] * (end + 1 - start)
        return cls(front, markdown.parse("\n".join(lines)), report, lines)

    def line_of(self, text: str) -> int:
        return next((number for number, line in enumerate(self.lines, 1) if text in line), 1)

    def sections(self, *titles: str) -> list[Section]:
        """Those below the title, which might be `# Budget` for a squad of that name."""
        return [s for s in self.body.walk() if s.level > 1 and words(s.title) in titles]

    def text(self, *titles: str) -> str:
        return "\n\n".join(section.text for section in self.sections(*titles))

    def blocks(self, name: str, *titles: str, stops_runs: bool = False) -> list[YamlValue]:
        """`name:` in the frontmatter or in any fence, and bare YAML under one of `titles`."""
        found = [self.front[name]]
        titled = [below for section in self.sections(name, *titles) for below in section.walk()]
        for section in self.body.walk():
            for fence in section.fences:
                named = re.match(rf"(?ims)(?:.*?^| *){name} *:", fence.text)
                bare = fence.language in {"yaml", "yml"} and any(s is section for s in titled)
                if fence.language in {"yaml", "yml", ""} and (named or bare):
                    block = YamlValue.parse(
                        fence.text, fence.line, self.report, stops_runs=stops_runs
                    )
                    found.append(block[name] if named else block)
        return [block for block in found if block.present]


def _frontmatter(lines: list[str]) -> tuple[int, int | None]:
    """The indexes of its two `---` lines; an empty range if there is none. A title may be above."""
    rules = [index for index, line in enumerate(lines) if line.rstrip() == "---"]
    for start, end in zip(rules, [*rules[1:], None], strict=False):
        above = [line for line in lines[:start] if line.strip()]
        if any(line.startswith(("## ", "```")) for line in above):
            break
        inside = [line for line in lines[start + 1 : end] if line.strip()]
        keyed = inside and re.match(r" *[\w-]+ *:|# ", inside[0])
        if (not above and end) or (keyed and any(map(_KNOWN_KEY.match, inside))):
            return start, end
    return 0, -1
