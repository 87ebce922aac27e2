"""A repository's pull request template: where it is, what each heading asks, and filling it in."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from squad_fleet.core.errors import BadInput
from squad_fleet.core.escape import Markdown, fenced, inert
from squad_fleet.core.files import Files, decode_lossy
from squad_fleet.core.log import suppressed
from squad_fleet.core.markdown import words
from squad_fleet.core.templates import prompt
from squad_fleet.pipeline.conventions.template_boxes import Fact, ticked
from squad_fleet.pipeline.conventions.template_sections import BOX, FormSection, split_sections

Topic = Literal["why", "what", "files", "evidence", "look", "issue", "authorship"]
"""A part of a description that code writes."""

_THE_CHANGE: tuple[Topic, ...] = ("why", "what", "files")
_MAX_BYTES = 50_000
_MAX_SHOWN = 20_000
_MAX_QUESTIONS = 10
_FOLDERS = (".github/", "", "docs/")
_PATH = re.compile(
    r"(\.github/|docs/|)pull_request_template(?:/([^/]+?))?(?:\.md|\.markdown|\.txt)?", re.I
)
_GENERAL_NAME = r"default|general|standard|pull.?request|^pr\b"
_NAMES = {"fix": "bug|fix", "feat": "feat|enhance", "docs": "doc"}

# Titles are matched as lower-case words. The first match decides.
_FOR_A_PERSON = (
    r"check ?list|\b(?:cla|dco)\b|licen[cs]|agree|certif|pledge|declar|attest|acknowledg|legal"
    r"|sign(?:ed)? ?off|conduct|screen ?(?:shot|cast)|video|picture|\bgif\b|who |^reviewers?$|^cc$"
    r"|\b(?:types?|kind) of\b|\b(?:pr|change) type|before (?:you|submit)|thank|\btrac\b|jira"
    r"|approv|confirm|self review|human"
)
_ABOUT_THE_CHANGE = r"breaking|change ?log|release note|user facing|current behavio|performance"
_HEADINGS: list[tuple[str, tuple[Topic, ...] | None]] = [
    (r"\b(?:ai|llms?)\b(?!.*\b(?:agree|confirm|policy))", ("authorship",)),
    (_FOR_A_PERSON, None),
    (_ABOUT_THE_CHANGE, ()),
    (r"\bwhat\b.*\bwhy\b|\bwhy\b.*\bwhat\b|(?:summary|description) .*motivation", ("why", "what")),
    (r"\btest(?:s|ed|ing)?\b|verif|validat|evidence|\bqa\b", ("evidence",)),
    (r"^(?:related|linked|which|github|associated|relevant) .*issue|relates to", ("issue",)),
    (r"^(?:issues?|fixes|closes|resolves|references?)(?: s| number| link| if .*)?$", ("issue",)),
    (r"\bwhy\b|motivation|rationale|purpose|background|^context|problem", ("why",)),
    (r"reviewer|review (?:notes|focus)|look at", ("look",)),
    (r"^(?:(?:additional|other|further) (?:context|notes?|info\w*|comments)|notes)$", ("look",)),
    (r"summary|descri|overview|solution|new behavio|^what$|^what (?:does|this|i did)", ("what",)),
    (r"^(?:what|proposed|list of|key|main) .*change|^changes?(?: made| proposed.*)?$", ("files",)),
]
_INSTRUCTION = re.compile(
    r"[\s>*_(-]*+(?:please|provide|describe|explain|briefly|include|list|write|summari[sz]e|give|any"
    r"|add|link|replace|tell|insert|enter|a (?:clear|brief|short|few)|e\.g\.|todo|tbd)\b.*"
    r"|[\s>*_-]*+(?:\.{3}|…|\[[^\]]*\]|<[^<>/]* [^<>/=]*>|\{.*\}|[^\n]*\?)?[\s*_]*",
    re.IGNORECASE | re.DOTALL,
)
_EMPTY_FENCE = re.compile(r"^```([\w-]+)\n\s*(?:NONE\s*)?```$", re.MULTILINE)


@dataclass(frozen=True)
class PullTemplate:
    """The sections of a template, in their order."""

    sections: tuple[FormSection, ...] = ()

    @property
    def instruction(self) -> str:
        """The headings that the Developer is to answer, or nothing if code fills all."""
        asked = [self.sections[index] for index in self._questions]
        return prompt("pipeline", "pull_template", sections=asked) if asked else ""

    @property
    def topics(self) -> set[Topic]:
        """The parts of our description for which it has a heading."""
        return {topic for topics in self._topics.values() for topic in topics}

    @property
    def parts_why_from_what(self) -> bool:
        """Whether it has a heading for the reason alone."""
        return ["why"] in self._topics.values()

    def filled(
        self, parts: Mapping[Topic, Markdown], answers: Mapping[str, str], facts: Collection[Fact]
    ) -> Markdown:
        """Put our `parts` and the Developer's `answers`, by title, under their headings.

        The answers must be safe Markdown. Parts without a heading come first, but for the evidence
        and what to look at, which follow the description of the change.
        """
        by_title = {words(title): text for title, text in answers.items()}
        homeless: list[Topic] = [it for it in ("evidence", "look") if it not in self.topics]
        shown: list[str] = [parts[it] for it in _THE_CHANGE if it not in self.topics]
        described = max((n for n, its in self._topics.items() if "files" in its), default=-1)
        if described < 0:
            shown += [parts[it] for it in homeless]
        for index, section in enumerate(self.sections):
            texts: list[str] = [parts[topic] for topic in self._topics.get(index, ())]
            if index in self._questions:
                texts = [by_title.pop(words(section.title), "")]
            body = ticked(section.body, section.title, facts)
            shown += [section.heading, _answered(body, "\n\n".join(filter(None, texts)))]
            if index == described:
                shown += [parts[it] for it in homeless]
        return Markdown("\n\n".join(filter(None, shown)))

    @cached_property
    def _topics(self) -> dict[int, list[Topic]]:
        """What goes under each heading, by its index. A topic goes to the first that asks."""
        places: dict[Topic, int] = {}
        for index, section in enumerate(self.sections):
            for topic in _asked_by(section) or ():
                places.setdefault(topic, index)
        if (changes := places.get("what", places.get("files"))) is not None:
            places = dict.fromkeys(_THE_CHANGE, changes) | places
        found: dict[int, list[Topic]] = {}
        for topic, index in places.items():
            found.setdefault(index, []).append(topic)
        return found

    @cached_property
    def _questions(self) -> list[int]:
        """The indexes of the headings that only the Developer can answer."""
        levels = [section.level for section in self.sections[1:]] + [0]
        return [
            index
            for index, (section, below) in enumerate(zip(self.sections, levels, strict=True))
            if _asked_by(section) in {(), ("why",), ("what",), ("files",)}
            and index not in self._topics
            and not BOX.search(section.body)
            and (section.asks or below <= section.level)  # else it only groups other headings
        ][:_MAX_QUESTIONS]


def pull_template(files: Files, commit_type: str = "") -> PullTemplate | None:
    """Find and read the template. Of several in a folder, the type of the change chooses."""
    for path in _candidates(files, commit_type):
        with suppressed(BadInput, because="a pull request is useful without its template"):
            text = "\n".join(decode_lossy(files.read(path, _MAX_BYTES) or b"").splitlines())
            sections = split_sections(re.sub(r"\A---\n(?:\w+:.*\n)+---\n", "", text))
            if sum(len(it.heading) + len(it.body) for it in sections) <= _MAX_SHOWN:
                return PullTemplate(tuple(sections))
    return None


def _candidates(files: Files, commit_type: str) -> list[str]:
    """List the templates that may serve, best first. One for a release, say, never does."""
    found = [match for path in files.paths() if (match := _PATH.fullmatch(path))]
    found.sort(key=lambda match: _FOLDERS.index(match[1].lower()))
    named = {it[0]: it[2].lower() for it in found if it[2] and it[2].lower() != "readme"}
    wanted = [_NAMES.get(commit_type), _GENERAL_NAME, _NAMES["feat"], _NAMES["fix"]]
    return [
        *(match[0] for match in found if not match[2]),
        *(path for it in wanted if it for path, name in named.items() if re.search(it, name)),
        *(named if len(named) == 1 else ()),
    ]


def _asked_by(section: FormSection) -> tuple[Topic, ...] | None:
    """Return the topics that a heading asks for, or None if it is for a person to answer."""
    title = words(section.title)
    topics = next((its for pattern, its in _HEADINGS if re.search(pattern, title)), ())
    return topics if title else None


def _answered(body: str, answer: str) -> str:
    """Put an answer in the place of a section's instructions. Its boxes and notices stay."""
    if not answer:
        return body
    fence = _EMPTY_FENCE.search(body)  # as for a release note, which a tool reads from there
    if fence and not re.search(r"```|^\|", answer, re.MULTILINE):
        return body.replace(fence[0], fenced(inert(answer), fence[1]), 1)
    if "```" in body:
        return f"{answer}\n\n{body}"
    kept = (it for it in body.split("\n\n") if BOX.search(it) or not _INSTRUCTION.fullmatch(it))
    return "\n\n".join([answer, *kept])
