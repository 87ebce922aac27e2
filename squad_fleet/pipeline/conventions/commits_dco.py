"""Finds out whether a repository wants commits signed off, under the DCO."""

import re

from squad_fleet.git.history import recent_commits_by_people
from squad_fleet.git.sign_off import has_sign_off
from squad_fleet.git.store import ObjectStore
from squad_fleet.pipeline.conventions.commits import any_file_matches

DCO_CHECK = re.compile(r"\bdco\d?\b|sign(?:ed)?[- ]?off", re.IGNORECASE)
"""The name of a check for sign-offs."""

_FEWEST_COMMITS = 5
_MOST = 0.8
_OWN_FILE = re.compile(r"\.github/dco\.ya?ml|dco(?:\.md|\.txt)?", re.IGNORECASE)
_GUIDE = re.compile(r"(?:\.github/|docs/)?(?:contributing|pull_request_template)[.\w]*", re.I)
# A bot's own `git commit --signoff` demands nothing of others.
_IN_A_WORKFLOW = re.compile(
    r"^[ -]*(?:(?:uses|name|run):.*\bdco|.*\bgrep\b.*signed-off-by|dco:)", re.I | re.MULTILINE
)
_IN_A_SENTENCE = re.compile(
    r"(?:^|(?<=\. ))(?![^.\n]*(?:\bno (?:need|longer|dco|cla or)|(?:not|n't) (?:requi|need|use)))"
    r"[^.\n]*(?:\bdco\b|certificate of origin|signed-off-by|git commit (?:(?-i:-s)\b|--signoff))",
    re.IGNORECASE | re.MULTILINE,
)


def asks_for_sign_off(store: ObjectStore, base: str) -> bool:
    """Tell whether the files of `base` ask for sign-offs, or nearly all its commits have one."""
    files = store.files(base)
    signed = [has_sign_off(it.body) for it in recent_commits_by_people(store, base)]
    return (
        (len(signed) >= _FEWEST_COMMITS and sum(signed) >= _MOST * len(signed))
        or any(map(_OWN_FILE.fullmatch, files.paths()))
        or any_file_matches(files, files.paths(".github/workflows"), _IN_A_WORKFLOW)
        or any_file_matches(files, filter(_GUIDE.fullmatch, files.paths()), _IN_A_SENTENCE)
    )
