"""The Conventional Commit for a run's work, and the name of its branch."""

import re
import textwrap
from typing import get_args

from squad_fleet.core.escape import inert, one_line
from squad_fleet.core.text import shorten, slug
from squad_fleet.pipeline.results import CommitType
from squad_fleet.pipeline.run import PipelineRun

_CONVENTIONAL_TITLE = re.compile(r"(feat|fix)(?:ure)?(?:\(.*?\))?!?: *", re.IGNORECASE)
_TYPE_IN_FRONT = re.compile(
    rf"^(?:{'|'.join(get_args(CommitType))}|feature)(?:\(.*?\))?!?: *", re.I
)
_SKIPS_CI = re.compile(r"\[((?:skip|no) (?:ci|actions)|(?:ci|actions) skip)\]", re.IGNORECASE)


def commit_message(run: PipelineRun, footer: str, scope: str = "", prefix: str = "") -> str:
    """Write the Conventional Commit from the Developer's result, or else from the title.

    The footer is always last, so that nothing in the model's text reads as a trailer.
    """
    work = run.progress.implementation
    subject = _TYPE_IN_FRONT.sub("", work.commit_subject if work else run.title)
    kind = (work.commit_type if work else _branch_type(run)) + (f"({scope})" if scope else "")
    heading = shorten(f"{kind}: {prefix}{_inert_line(subject)}", 100)
    body = textwrap.fill(_inert_line(work.summary), 72, break_long_words=False) if work else ""
    return "\n\n".join(filter(None, [heading, body, footer]))


def branch_name(run: PipelineRun, prefix: str = "") -> str:
    """Name the branch after the task: `fix/issue-7-wrong-total` for the prefix `issue-7-`."""
    work = run.progress.implementation
    described = slug(run.title) or slug(work.commit_subject if work else "") or "task"
    return f"{_branch_type(run)}/{prefix}{described}"


def _branch_type(run: PipelineRun) -> str:
    if stated := _CONVENTIONAL_TITLE.match(run.title):
        return stated[1].lower()
    work = run.progress.implementation
    return "fix" if work and work.commit_type == "fix" else "feat"


def _inert_line(text: str) -> str:
    return _SKIPS_CI.sub(r"(\1)", inert(one_line(text)))
