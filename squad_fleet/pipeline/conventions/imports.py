"""Finds the files that an instruction file takes in with `@path`."""

import re
from posixpath import dirname, join, normpath

from squad_fleet.core.markdown_lines import scan_lines

_MAX_SEARCHED = 200_000
_CODE_SPAN = re.compile(r"``.*?``|`[^`]*`", re.DOTALL)
_IMPORT = re.compile(r"(?<![^\s(\[*])@((?:\\ |[^\s#)\]*<\"])+)")


def imported_paths(importer: str, text: str) -> list[str]:
    """List the paths inside the repository that `text` may import, whether or not they exist."""
    lines = text[:_MAX_SEARCHED].split("\n")
    for span in list(scan_lines(lines)):
        if span.kind != "heading":
            lines[span.start : span.stop] = [""] * (span.stop - span.start)
    prose = " ".join(_CODE_SPAN.sub("`", it) for it in "\n".join(lines).split("\n\n"))
    names = (name.replace("\\ ", " ").rstrip(".,;:!?") for name in _IMPORT.findall(prose))
    paths = (normpath(join(dirname(importer), name)) for name in names if name[:1] not in "~/")
    return [path for path in dict.fromkeys(paths) if path.partition("/")[0] != ".."]
