"""Whole-word matching and ranking, both by SQLite's FTS5 with its English stemmer."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing

_STOP_WORDS = frozenset(
    """a about add after again all also always am an and any anything are as at be because been
    before being best between both but by can could d did do does doing don done each else for from
    get go had handle has have here how i if in into involves is it its just know like ll m make may
    me might more most much must my need needs never new no nor not now of on once one only or other
    our out over own per please re s same shall should so some such t tell than that the their them
    then there these they thing things think this those through to too under until up us use used
    uses using ve very via vs want was way we were what when where whether which while who why will
    with without work works would you your""".split()
)
_SHORT_FORMS = {
    "auth": "authentication",
    "config": "configuration",
    "db": "database",
    "deps": "dependencies",
    "docs": "documentation",
    "env": "environment",
    "perf": "performance",
    "postgres": "postgresql",
    "repo": "repository",
}
_SYNONYMS = _SHORT_FORMS | {long: short for short, long in _SHORT_FORMS.items()}
_WORD = re.compile(r"[^\W_]+")
_CAMEL_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_CAMEL_CASE = re.compile(r"[A-Z](?<=[a-z].)[a-z]")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2,}")
_MAX_QUERY_WORDS = 300


def rank(query: str, texts: Sequence[str], limit: int) -> list[int]:
    """Return the positions of the texts that match best. Of two equal matches, the earlier wins."""
    wanted = keywords(query)[:_MAX_QUERY_WORDS]
    wanted += [_SYNONYMS[word] for word in wanted if word in _SYNONYMS]
    if not wanted or not texts:
        return []
    with closing(_build_index([_split_compounds(text) for text in texts])) as index:
        found = index.execute(
            "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY bm25(texts), rowid LIMIT ?",
            (" OR ".join(f'"{word}"' for word in wanted), limit),
        )
        return [position for (position,) in found]


def stems(texts: Sequence[str]) -> list[frozenset[str]]:
    """Reduce each text to the stems of its keywords, so that `tests` and `testing` are one."""
    spelled_out = [" ".join(_SHORT_FORMS.get(w, w) for w in keywords(text)) for text in texts]
    found: list[set[str]] = [set() for _ in texts]
    with closing(_build_index(spelled_out)) as index:
        index.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(texts, instance)")
        for stem, position in index.execute("SELECT term, doc FROM stems"):
            found[position].add(stem)
    return list(map(frozenset, found))


def keywords(text: str) -> list[str]:
    """List a text's distinct words in lower case, without stop words."""
    found = dict.fromkeys(_WORD.findall(_split_compounds(text).lower()))
    return [word for word in found if word not in _STOP_WORDS]


def _build_index(texts: Sequence[str]) -> sqlite3.Connection:
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE texts USING fts5(text, content='', tokenize='porter')")
    index.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))
    return index


def _split_compounds(text: str) -> str:
    """Count `AuthService` as two words too, and scripts without spaces as character pairs."""
    if not text.isascii():
        text = _UNSPACED.sub(lambda run: _bigrams(run[0]), text)
    if _CAMEL_CASE.search(text):
        compounds = filter(_CAMEL_CASE.search, text.split())
        text += "".join(f" {_CAMEL_BOUNDARY.sub(' ', word)}" for word in compounds)
    return text


def _bigrams(run: str) -> str:
    return "".join(f" {run[start : start + 2]} " for start in range(len(run) - 1))
