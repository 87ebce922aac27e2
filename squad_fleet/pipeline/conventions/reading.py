"""Reads the files that only guide the roles, and so must never stop a run."""

import re

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MEGABYTE, Files, decode_lossy
from squad_fleet.core.markdown_lines import scan_lines

NOT_SHOWN = "[Not shown:"

_MAX_BYTES = 10 * MEGABYTE
_UNDERLINE = re.compile(r"([=~^*+-])\1{2,}\s*")


def read_guide(files: Files, path: str) -> str:
    """Read as much as can be made of a file, or say why it is not shown.

    One that is missing, or is not text, reads as empty.
    """
    try:
        text = decode_lossy(files.read(path, _MAX_BYTES) or b"")
    except BadInput as error:
        return f"{NOT_SHOWN} {error}]"
    is_binary = "\0" in text and "\ufffd" in text
    return "" if is_binary else "\n".join(text.replace("\0", "").splitlines()).rstrip()


def plain_paths(files: Files) -> list[str]:
    """List the files whose names can stand in a prompt as they are."""
    return [it for it in files.paths() if it.isprintable() and '"' not in it and "<" not in it]


def heading_lines(lines: list[str]) -> list[int]:
    """Find the indexes of the headings, in Markdown or reStructuredText."""
    # Tildes underline a heading far more often than they fence code.
    spans = list(scan_lines(["" if line.startswith("~") else line for line in lines]))
    in_spans = {index for span in spans for index in range(span.start, span.stop)}
    underlined = (
        index
        for index, below in enumerate(lines[1:])
        if _UNDERLINE.fullmatch(below) and lines[index].strip() and index not in in_spans
    )
    return sorted([*underlined, *(span.start for span in spans if span.kind == "heading")])
