"""Tells a failed check that a Developer can work on from one that gives it nothing to do."""

import re

from squad_fleet.github.checks import ServiceCheck

_LONGEST_READ = 2_000
# Checks of the pull request's paperwork, by their names and by what they say.
_PAPERWORK_NAME = re.compile(
    r"\b(?:dco|(?:easy)?cla|wip|sign(?:ed)? ?off|signed commits|pullapprove|policy bot|mergeable"
    r"|semantic (?:pr|pull)|(?:pr|pull request) (?:title|label)s?|commit ?lint|milestone"
    r"|required? (?:approval|review|label)s?|(?:approval|review)s? required)\b"
)
_PAPERWORK_HEADLINE = re.compile(
    r"\b(?:contributor licen[cs]e|certificate of origin|signed off by"
    r"|(?:awaiting|missing|needs?|pending|requires?|waiting for) (?:\w+ ){0,3}(?:approval|review)s?"
    r"|(?:approval|review)s? (?:is |are )?(?:needed|pending|required)"
    r"|authori[sz]ation (?:is )?required to deploy|must (?:be authori[sz]ed|have access) to)\b"
)
_LINKS_AND_TAGS = re.compile(r"\w+://\S+|</?\w[^<>]*>|npx vercel inspect.*")
# All that a service says when it only tells that something failed, and where to look.
_STOCK_WORDS = frozenset(
    """
    a after an and are at be been build builds built but by can cannot cd check checks ci cli click
    command commit complete completed could deploy deployment details did docs due during error
    errored errors exit exited code fail failed failing fails failure failures finished for found
    from full h has have here hour hours hr in info information is it job jobs like link log logs
    looks m min mins minute minutes more ms no not of on one or out output page pass pipeline please
    pr preview problem pull read report request result results run s sec second seconds see some
    something stage status step succeed successful task test tests the there this timed to
    unsuccessful view was went were with workflow wrong your
    appveyor aws azure bitrise buildkite circleci cirrus cloudflare codebuild drone gitlab jenkins
    netlify pipelines semaphore teamcity travis vercel woodpecker
    """.split()
)


def is_paperwork(name: str, headline: str = "") -> bool:
    """Tell whether a check waits for a person's signature or approval, which no code can give."""
    return bool(
        _PAPERWORK_NAME.search(_spaced(name)) or _PAPERWORK_HEADLINE.search(_spaced(headline))
    )


def is_actionable(check: ServiceCheck) -> bool:
    """Tell whether a check has failed, may be mended in code, and says more than that it failed."""
    if not check.has_failed or is_paperwork(check.name, check.headline):
        return False
    said = _LINKS_AND_TAGS.sub(" ", f"{check.headline}\n{check.details}"[:_LONGEST_READ])
    return bool(check.annotated_run or _words(said) - _STOCK_WORDS - _words(check.name))


def _spaced(text: str) -> str:
    return re.sub(r"[\W_]+", " ", text[:_LONGEST_READ].lower())


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.lower()))
