"""Changes a file's text, and keeps its line endings, byte-order mark and undecodable bytes."""

import re
from difflib import get_close_matches

from squad_fleet.agent.tools import ToolError

_MARK = "\ufeff"
_LINE_END = r"(?:\r\n|(?<!\r)\n)"


def replace_text(content: bytes, old: str, new: str, *, everywhere: bool = False) -> bytes:
    text = _decode(content)
    old, new = _plain(old), _plain(new)
    if not old or old == new:
        raise ToolError("`old` must not be empty, and `new` must differ from it.")
    pattern = _LINE_END.join(map(re.escape, old.split("\n")))
    starts = [found.start() for found in re.finditer(f"(?={pattern})", text)]
    if not starts:
        raise ToolError(f"`old` is not in the file. {_hint(_plain(text), old, new)}")
    if len(starts) > 1 and not everywhere:
        lines = ", ".join(str(_line_at(text, start)) for start in starts[:10])
        raise ToolError(
            f"`old` is in the file {len(starts)} times, first on lines {lines}. "
            "Include more of the text around it, or set `everywhere`."
        )
    return _encode(re.sub(pattern, lambda at: new.replace("\n", _ending(text, at.start())), text))


def rewrite_text(content: bytes, new: str) -> bytes:
    """`new`, saved the way that `content` was."""
    if not content:
        return _encode(new)
    text = _decode(content)
    mark = _MARK if text.startswith(_MARK) else ""
    return _encode(mark + _plain(new).replace("\n", _ending(text, 0)))


def _hint(text: str, old: str, new: str) -> str:
    words = old.split()
    if words and (found := re.search(r"\s+".join(map(re.escape, words)), text)):
        line = _line_at(text, found.start())
        lines = text.split("\n")[line - 1 : _line_at(text, found.end())]
        return f"Only the whitespace differs from line {line}, which reads:\n" + "\n".join(lines)
    if new.strip() and new in text:
        return f"`new` is, on line {_line_at(text, text.index(new))}: is the edit already made?"
    lines = [line.strip()[:200] for line in text.split("\n")]
    for wanted in (line.strip()[:200] for line in old.split("\n")[:20]):
        if wanted not in lines and (close := get_close_matches(wanted, lines, n=1)):
            return f"Line {lines.index(close[0]) + 1} comes close:\n{close[0]}"
    return "Read the file again, and copy the text without the line numbers."


def _ending(text: str, position: int) -> str:
    """Of the line at `position`, or of the one before if that is the last and has none."""
    end = text.find("\n", position)
    end = end if end >= 0 else text.rfind("\n")
    return "\r\n" if end > 0 and text[end - 1] == "\r" else "\n"


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _plain(text: str) -> str:
    return text.removeprefix(_MARK).replace("\r\n", "\n")


def _decode(content: bytes) -> str:
    return content.decode(errors="surrogateescape")


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
