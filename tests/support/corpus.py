"""Files in the formats that other tools write, as people write them.

Those in own_corpus/ were made up for these tests, and are always read. Real public files are not
ours to ship; if they lie in a folder beside the repository, the same tests read them too.
"""

from pathlib import Path

import pytest

OWN = Path(__file__).with_name("own_corpus")
PUBLIC = Path(__file__).parents[3] / "shared" / "corpus"
CORPORA = {"own": OWN} | ({"public": PUBLIC} if PUBLIC.is_dir() else {})


def cases(**by_corpus):
    """Join the test cases of the corpora that are here: `cases(own=[...], public=[...])`."""
    return [case for name in CORPORA for case in by_corpus[name]]


def for_each_corpus(**expected):
    """Run a test with each `corpus` folder, and with what is `expected` of it if that is given."""
    if not expected:
        return pytest.mark.parametrize("corpus", list(CORPORA.values()), ids=list(CORPORA))
    pairs = [(folder, expected[name]) for name, folder in CORPORA.items()]
    return pytest.mark.parametrize(("corpus", "expected"), pairs, ids=list(CORPORA))


def read_sample(kind, name, suffix=".md"):
    """Return the text of a file, from whichever corpus has it."""
    files = (folder / kind / f"{name}{suffix}" for folder in CORPORA.values())
    return next(file for file in files if file.exists()).read_text("utf-8")


def squad_md_manual():
    """Return the public page on which squads-cli describes SQUAD.md, with its two examples."""
    pages = (file.read_text() for file in PUBLIC.parent.rglob("*.txt"))
    return next(page for page in pages if "spend_approval" in page)
