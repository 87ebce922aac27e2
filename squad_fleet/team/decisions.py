"""The decisions log, and the inbox in which decisions wait to be merged into it."""

import re
from collections.abc import Sequence
from datetime import date
from hashlib import sha256

from squad_fleet.core.markdown import plain
from squad_fleet.core.templates import render
from squad_fleet.core.text import slug
from squad_fleet.team.entries import Entry, read_log, starts_entry, titled
from squad_fleet.team.layers import PROJECT_FOLDER, Layer
from squad_fleet.team.outline import outline

LOG = "decisions.md"
INBOX = "decisions/inbox"


def read_decisions(layer: Layer) -> list[Entry]:
    """Those of the log, then those of the inbox."""
    waiting = [entry for entries in read_inbox(layer).values() for entry in entries]
    return read_log(layer.read(LOG) or "", layer.name) + waiting


def read_inbox(layer: Layer) -> dict[str, list[Entry]]:
    paths = [path for path in layer.paths(INBOX) if path.lower().endswith(".md")]
    return {path: _in_document(layer.read(path) or "", path, layer.name) for path in paths}


def affected(decision: Entry) -> list[str]:
    """The squads that its `Affects` line names."""
    names = re.split(r"[,;]| and ", plain(decision.field("Affects")))
    return [name.strip(" .") for name in names if name.strip(" .—–-")]


def inbox_file(
    title: str, what: str, *, by: str, day: date, why: str = "", affects: Sequence[str] = ()
) -> tuple[str, str]:
    """A new decision's path in the project, and its text. The same decision gets the same path."""
    text = render(
        "team", "decision", title=title, what=what, by=by, day=day, why=why, affects=affects
    )
    digest = sha256(repr((title, what, why, list(affects))).encode()).hexdigest()[:8]
    name = "-".join(filter(None, [slug(by, 20), slug(title), digest]))
    return f"{PROJECT_FOLDER}/{INBOX}/{name}.md", f"{text}\n"


def _in_document(text: str, path: str, layer: str) -> list[Entry]:
    """An inbox file is one decision, unless it is a run of headings that each announce one."""
    top, *blocks = outline(text)
    if not blocks or top.body:
        top.title = path.rpartition("/")[2][: -len(".md")].replace("-", " ")
        return [titled(top, blocks, layer)] if top.body else []
    starts = [
        i
        for i, b in enumerate(blocks)
        if i == 0 or (b.level <= blocks[0].level and starts_entry(b))
    ]
    ends = [*starts[1:], len(blocks)]
    return [
        titled(blocks[i], blocks[i + 1 : end], layer) for i, end in zip(starts, ends, strict=True)
    ]
