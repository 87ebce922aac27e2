"""Real public files, read from a folder beside the repository when it is there."""

from pathlib import Path

import pytest

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not on this machine")


def squad_md_manual():
    """The page on which squads-cli describes SQUAD.md, with its two examples."""
    pages = (file.read_text() for file in CORPUS.parent.rglob("*.txt"))
    return next(page for page in pages if "spend_approval" in page)
