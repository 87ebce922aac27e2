"""Words a description: problems, why, what, the evidence, what to look at, and the rest folded."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from squad_fleet.core.escape import Markdown, fenced, inline, printable, prose, table
from squad_fleet.core.markdown import split_at_fences
from squad_fleet.core.templates import render
from squad_fleet.core.text import counted, head_and_tail
from squad_fleet.git.store import FileChange, ObjectStore
from squad_fleet.github.markers import MAX_BODY
from squad_fleet.github.run_status import TRIGGER_LABEL
from squad_fleet.pipeline.conventions.template import PullTemplate, Topic
from squad_fleet.pipeline.description.changed_files import file_list
from squad_fleet.pipeline.description.facts import verified_facts
from squad_fleet.pipeline.report import summary_rows
from squad_fleet.pipeline.roles import DOC_WRITER, PRODUCT_OWNER, TESTER
from squad_fleet.pipeline.run import PipelineRun

_MAX_LENGTH = MAX_BODY - 10_000  # the rest is for what people add
_SHARES_OF_ROOM = (1, 0.5, 0.2, 0.05)
_ROWS_IN_SIGHT = ("Base", "Result", "Fails without the change", "Checks", "Verdict")
_FILES_IN_SIGHT = 8
_SUMMARY_IN_SIGHT = 700
_BOX = re.compile(r"(?<![^\s>])\[[ xX]\](?!\S)")
# A heading, a bot's command, the target of a link, and an issue that the line above would close.
_ACTIVE_LINE = re.compile(
    r"^(?:[\s>]|[-*+] |\d+[.)] )*+(?=#|/|[=-]+ *$|\[[^\]]*\]:|GH-\d|\S+(?:#|/issues/|/pull/)\d)",
    re.MULTILINE | re.IGNORECASE,
)


@dataclass(frozen=True)
class MergeNotices:
    """What a maintainer must know of the repository's own rules and workflows."""

    base: str
    held_ci: Literal["pull_request", "push"] | None = None
    needs_signing: bool = False
    needs_sign_off: bool = False
    hears_comments: bool = True


@dataclass(frozen=True)
class Description:
    """The description of a run's work as it is in `commit`."""

    run: PipelineRun
    issue: int
    commit: str
    store: ObjectStore
    template: PullTemplate
    notices: MergeNotices

    def text(self) -> Markdown:
        """Render it, with less of each long part until all fits GitHub's limit."""
        wordings = map(self._rendered, _SHARES_OF_ROOM)
        return next((it for it in wordings if len(it) <= _MAX_LENGTH), None) or self._rendered(0.01)

    def _rendered(self, share: float) -> Markdown:
        def room(characters: int) -> int:
            return max(int(characters * share), 2)

        progress, work = self.run.progress, self.run.progress.implementation
        summary, rest = _split(head_and_tail(work.summary, room(4000)) if work else "")
        rows = summary_rows(self.run, self.commit)
        in_sight = [it for it in rows if it[0] in _ROWS_IN_SIGHT]
        details = [it for it in rows if it not in in_sight and len(it[1]) <= room(20_000)]
        answers = {
            section.heading: _as_text(head_and_tail(section.text, room(2000)))
            for section in (work.template_sections if work else [])
        }
        parts: dict[Topic, Markdown] = {
            "why": self._labelled("Why", _as_text(head_and_tail(self._why, room(1000)))),
            "what": self._labelled("What", _as_text(summary)),
            "files": self._files(most=room(500)),
            "evidence": table(["Evidence", "From our own run"], in_sight),
            "look": render(
                "pipeline",
                "look_at",
                has_heading="look" in self.template.topics,
                doubts=[it for it in work.look_at if it.strip()][:3] if work else [],
                packages=progress.packages,
                left_out=progress.left_out,
            ),
            "issue": Markdown(closing_line(self.issue)),
            "authorship": render("pipeline", "authorship"),
        }
        facts = verified_facts(progress.evidence, self._changes)
        return render(
            "pipeline",
            "pull_request",
            room=room,
            problems=self.run.problems,
            main=self.template.filled(parts, answers, facts),
            notices=self.notices,
            withheld=progress.split_protected(self.store),
            rest_of_summary=_as_text(rest),
            details=table(["Detail", "From our own run"], details),
            red_base=progress.baseline.failures if progress.baseline else "",
            label=TRIGGER_LABEL,
            issue=self.issue,
            closing="" if "issue" in self.template.topics else parts["issue"],
        )

    @property
    def _why(self) -> str:
        story = self.run.handoff.read(PRODUCT_OWNER, "User Story").strip()
        return story or f"{self.run.title} (#{self.issue})"

    @cached_property
    def _changes(self) -> Sequence[FileChange]:
        return self.store.changes(self.run.progress.base, self.commit)

    def _files(self, most: int) -> Markdown:
        handoff, work = self.run.handoff, self.run.progress.implementation
        entries = [
            *(work.changes if work else []),
            *handoff.items(TESTER, "Tests Written"),
            *handoff.items(DOC_WRITER, "Files Documented"),
        ]
        listed, count = file_list(self._changes, entries, most), len(self._changes)
        if count <= _FILES_IN_SIGHT:
            return listed
        title = f"{counted(count, 'file')} changed"
        return Markdown(f"<details><summary>{title}</summary>\n\n{listed}\n\n</details>")

    def _labelled(self, label: str, text: Markdown) -> Markdown:
        """Tell why from what, unless the template's headings do."""
        if not text or self.template.parts_why_from_what:
            return text
        starts_a_block = re.match(r"[-*+>|]|\d+[.)] |```|\s", text)
        return Markdown(f"**{inline(label)}:**" + ("\n\n" if starts_a_block else " ") + text)


def closing_line(issue: int) -> str:
    """Write the line by which the pull request closes its issue."""
    return f"Closes #{issue}"


def _split(summary: str) -> tuple[str, str]:
    """Split a long summary into its first paragraph or sentences, and the rest."""
    ends = list(re.finditer(r"\n\n|(?<=[a-z`)]\.) (?=[A-Z])", summary[:_SUMMARY_IN_SIGHT]))
    if len(summary) <= _SUMMARY_IN_SIGHT or not ends:
        return summary, ""
    before_code = [it for it in ends if not re.search("```|~~~", summary[: it.start()])]
    end = before_code[-1].end() if before_code else len(summary)
    return summary[:end].rstrip(), summary[end:]


def _as_text(written: str) -> Markdown:
    """Keep a model's formatting, but not what would pass for a part of the template or of ours."""
    blocks = (
        _ACTIVE_LINE.sub("\\g<0>\u200b", _BOX.sub("", block))
        if language is None
        else fenced(block, language)
        for block, language in split_at_fences(printable(written))
    )
    return Markdown(prose("\n\n".join(blocks)).replace("<!--", "<\u200b!--"))
