"""How a repository words its commits, as its history and its linters show."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from squad_fleet.core.escape import one_line
from squad_fleet.core.files import Files
from squad_fleet.core.templates import prompt
from squad_fleet.git.history import LoggedCommit, recent_commits_by_people
from squad_fleet.git.store import ObjectStore
from squad_fleet.languages.project import searchable_text
from squad_fleet.pipeline.results import CommitType

SubjectForm = Literal["conventional", "area", "bracket", "emoji", "plain"]

_FEWEST_SUBJECTS = 5
_MOST = 0.6
_SOME = 0.2
_TYPES = "|".join([*get_args(CommitType), "feature"])
_FORMS: dict[SubjectForm, re.Pattern[str]] = {
    "conventional": re.compile(rf"(?:{_TYPES}|style)(?:\((?P<scope>[^)]+)\))?!?: +"),
    "area": re.compile(r"(?P<scope>[\w./*(){}+-]+(?:, ?[\w./*-]+)*): +"),
    "bracket": re.compile(r"\[(?P<scope>[^\]]+)\]:? +"),
    "emoji": re.compile(r"(?::\w+:|[\u2190-\u2bff\U0001f300-\U0001faff]\ufe0f?) *"),
    "plain": re.compile(""),
}
_TYPE_IN_FRONT = re.compile(rf"^(?:(?:{_TYPES})(?:\(.*?\))?!?:|(?:fixup|squash|amend)!) *", re.I)
_TICKET = re.compile(r"^\[?(?:[A-Z][A-Z\d]+-|gh-|#)\d+\]?[:\s-]*")
_PULL_NUMBER = re.compile(r" \(#\d+\)$")
# What git or a release tool worded.
_GENERATED = re.compile(r'Merge |Revert "|Initial commit$|\S*\d+\.\d+\S*$|chore\(release\)')
_COMMITLINT = re.compile(r"(?:\.github/|\.config/)?(?:\.?commitlintrc|commitlint\.config)[.\w]*")
_LINTS_COMMITS = re.compile(r"@commitlint/config-(?:conventional|angular)|conventional-pre-commit")
_LINTS_TITLES = re.compile(r"uses:.*(?:semantic-pull-request|conventional-(?:pr|commit))")
_EMOJI = {
    "feat": "✨",
    "fix": "🐛",
    "docs": "📝",
    "refactor": "♻️",
    "perf": "⚡️",
    "test": "✅",
    "ci": "👷",
}


@dataclass(frozen=True)
class CommitStyle:
    """The form of a repository's commit subjects. The default is a Conventional Commit."""

    form: SubjectForm = "conventional"
    names_scope: bool = False
    capitalized: bool | None = None
    """Of the first word after any prefix. None leaves it as it was written."""
    full_stop: bool = False
    in_titles: bool = False
    """Whether a pull request's title has this form too, since it is squashed or linted."""
    examples: tuple[str, ...] = ()

    @property
    def instruction(self) -> str:
        """What the Developer must know of it: nothing, unless subjects name a scope."""
        return prompt("pipeline", "commit_style", style=self) if self.names_scope else ""

    def subject(self, kind: str, scope: str, text: str) -> str:
        """Word the subject for a type of commit, the part of the project, and what it does."""
        scope = one_line(re.sub(r"[^\w./,-]", " ", scope)) if self.names_scope else ""
        text = _TYPE_IN_FRONT.sub("", one_line(text)) or kind
        if scope:
            text = re.sub(rf"(?i)^(?:{re.escape(scope)}:|\[{re.escape(scope)}\]) +", "", text)
        prefix = {
            "conventional": f"{kind}({scope}): " if scope else f"{kind}: ",
            "area": scope and f"{scope}: ",
            "bracket": scope and f"[{scope}] ",
            "emoji": f"{_EMOJI.get(kind, '🔧')} ",
            "plain": "",
        }[self.form]
        # An identifier keeps its case.
        if self.capitalized is not None and re.match(r"[^\W\d_][a-z-]*(?: |$)", text):
            text = (text[0].upper() if self.capitalized else text[0].lower()) + text[1:]
        return prefix + (f"{text.rstrip('.')}." if self.full_stop else text)


@dataclass(frozen=True)
class _Subject:
    """A subject from the history, taken apart."""

    whole: str
    form: SubjectForm
    scope: str
    text: str
    is_squashed: bool


def commit_style(store: ObjectStore, base: str) -> CommitStyle:
    """Learn the style from the commits up to `base`, as far as the store has them."""
    commits, files = recent_commits_by_people(store, base), store.files(base)
    subjects = [_parse(it) for it in commits if not _GENERATED.match(it.subject)]
    is_linted = _lints_commits(files)
    form = "conventional" if is_linted else _usual_form(subjects)
    lints_titles = _lints_titles(files)
    if form is None or (lints_titles and form != "conventional"):
        return CommitStyle(in_titles=lints_titles)
    alike = [it for it in subjects if it.form == form]
    scoped = {it.scope: it.whole for it in reversed(alike) if it.scope}
    commonest = Counter(it.scope for it in alike if it.scope).most_common(3)
    initials = [it.text[0] for it in alike if it.text[:1].isalpha()]
    return CommitStyle(
        form,
        names_scope=_share(bool(it.scope) for it in alike) >= _SOME,
        capitalized=not is_linted and _share(map(str.isupper, initials)) > 0.5,
        full_stop=not is_linted and _share(it.text.endswith(".") for it in alike) >= _MOST,
        in_titles=lints_titles or _share(it.is_squashed for it in subjects) >= _SOME,
        examples=tuple(scoped[scope] for scope, _ in commonest),
    )


def _parse(commit: LoggedCommit) -> _Subject:
    whole, numbers = _PULL_NUMBER.subn("", _TICKET.sub("", one_line(commit.subject)))
    form, prefix = next((form, found) for form, it in _FORMS.items() if (found := it.match(whole)))
    scope = prefix.groupdict().get("scope") or ""
    return _Subject(whole[:100], form, scope, whole[prefix.end() :], bool(numbers))


def _usual_form(subjects: list[_Subject]) -> SubjectForm | None:
    """Return the form that most subjects have, or None if they are too few or too mixed."""
    if len(subjects) < _FEWEST_SUBJECTS:
        return None
    shares = {form: _share(it.form == form for it in subjects) for form in _FORMS}
    if shares["area"] >= _SOME and shares["conventional"] < _MOST:
        shares["area"] += shares["conventional"]  # `docs` and `ci` are areas too
    return next((form for form, share in shares.items() if share >= _MOST), None)


def _lints_commits(files: Files) -> bool:
    configs = [*filter(_COMMITLINT.fullmatch, files.paths()), "package.json"]
    return any_file_matches(files, [*configs, ".pre-commit-config.yaml"], _LINTS_COMMITS)


def _lints_titles(files: Files) -> bool:
    has_app = ".github/semantic.yml" in files.paths(".github")
    return has_app or any_file_matches(files, files.paths(".github/workflows"), _LINTS_TITLES)


def any_file_matches(files: Files, paths: Iterable[str], pattern: re.Pattern[str]) -> bool:
    """Tell whether the pattern is found in one of these files."""
    return any(pattern.search(searchable_text(files, path)) for path in paths)


def _share(facts: Iterable[bool]) -> float:
    listed = list(facts)
    return sum(listed) / max(len(listed), 1)
