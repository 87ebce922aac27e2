"""Finds what a repository tells agents: in every task, and for certain paths."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from posixpath import normpath

from squad_fleet.core.files import Files
from squad_fleet.core.globs import PathGlobs
from squad_fleet.core.text import fair_share, head_and_tail
from squad_fleet.pipeline.conventions.contributing import contributing_guide
from squad_fleet.pipeline.conventions.front_matter import FrontMatter
from squad_fleet.pipeline.conventions.imports import imported_paths
from squad_fleet.pipeline.conventions.reading import plain_paths, read_guide

_ROOM_ALWAYS = 40_000
_ROOM_FOR_PATHS = 20_000
_MAX_FILES_ALWAYS = 120
_MAX_FILES_FOR_PATHS = 40
_MAX_FILES_A_FOLDER = 300
_MAX_IMPORTS = 50
_MAX_HOPS = 4

# In the order in which they are shown. Each follows the folder that it is for.
_KINDS = {
    "agents": r"agents\.md",
    "claude": r"claude\.md",
    "hidden_claude": r"\.claude/claude\.md",
    "copilot": r"(?<!/)\.github/copilot-instructions\.md",
    "standard": r"(?<!/)\.contextkit/standards/.+\.md",
    "rule": r"\.claude/rules/.+\.md",
    "copilot_rule": r"(?<!/)\.github/instructions/.+\.instructions\.md",
}
_INSTRUCTION_FILE = re.compile(
    "(?:(?P<folder>.+?)/)??(?:{})".format("|".join(f"(?P<{k}>{v})" for k, v in _KINDS.items())),
    re.IGNORECASE,
)
_REVIEWERS = frozenset({"code-review"})
_AUTHORS = frozenset({"cloud-agent", "coding-agent"})


@dataclass(frozen=True)
class _Instruction:
    path: str
    text: str
    globs: PathGlobs | None = None
    """The paths below its folder to which it applies, if not to all."""
    excluded: frozenset[str] = frozenset()
    """The kinds of agent that it is not for."""


class RepositoryInstructions:
    """The instruction files of one commit, by path.

    They are cut to what a prompt can carry; a role can read the rest. A folder's files are read
    only once a path in it is asked about.
    """

    def __init__(self, files: Files) -> None:
        self._files = files
        self._read = cache(partial(read_guide, files))
        self._of_folder = cache(self._read_folder)

    @cached_property
    def always(self) -> dict[str, str]:
        """The instructions for every role in every task."""
        texts = {it.path: it.text for it in self._general}
        for_people = contributing_guide(self._files, self._paths, texts.values(), _ROOM_ALWAYS)
        return _fitted(texts | for_people, _ROOM_ALWAYS)

    def for_paths(self, paths: Iterable[str], *, reviewing: bool) -> dict[str, str]:
        """Return the further instructions for these files or folders, with the nearest last."""
        below: dict[str, list[tuple[str, bool]]] = defaultdict(list, {"": []})
        for typed in set(paths):
            path = normpath(typed)
            if path.partition("/")[0] in {"", ".", ".."}:
                continue
            is_folder = typed.endswith("/") or path in self._folders
            for folder in filter(self._index.__contains__, _from_the_top(path)):
                below[folder].append((path[len(folder) :].lstrip("/"), is_folder))
        agents = _REVIEWERS if reviewing else _AUTHORS
        found = [
            it
            for folder in sorted(below, key=lambda it: (len(_from_the_top(it)), it))
            for it in self._of_folder(folder)
            if not it.excluded & agents and _applies(it.globs, below[folder])
        ]
        further = _distinct(found, shown=self._general)[-_MAX_FILES_FOR_PATHS:]
        return _fitted(
            {it.path: it.text for it in further if it.path not in self.always}, _ROOM_FOR_PATHS
        )

    @cached_property
    def _paths(self) -> list[str]:
        return plain_paths(self._files)

    @cached_property
    def _path_set(self) -> set[str]:
        return set(self._paths)

    @cached_property
    def _folders(self) -> set[str]:
        parents = {path.rpartition("/")[0] for path in self._paths}
        return {folder for parent in parents for folder in _from_the_top(parent)}

    @cached_property
    def _index(self) -> dict[str, list[tuple[str, str]]]:
        """The kind and path of each instruction file, by the folder that it is for."""
        index = defaultdict(list)
        for path in [*self._paths, *self._behind_links()]:
            if path[-3:].lower() == ".md" and (found := _INSTRUCTION_FILE.fullmatch(path)):
                index[found["folder"] or ""].append((str(found.lastgroup), path))
        return dict(index)

    def _behind_links(self) -> Iterator[str]:
        """Guess the files of a folder that is a link, from those in folders of the same name."""
        if ".claude" in self._path_set:
            yield ".claude/CLAUDE.md"
        for folder in filter(self._may_exist, (".claude/rules", ".github/instructions")):
            name = folder[folder.index("/") :] + "/"
            below = (f"/{path}".partition(name)[2] for path in self._paths)
            yield from (f"{folder}/{path}" for path in dict.fromkeys(below) if path)

    @cached_property
    def _general(self) -> list[_Instruction]:
        found = (it for it in self._of_folder("") if not it.globs and not it.excluded)
        return _distinct(found)[:_MAX_FILES_ALWAYS]

    def _read_folder(self, folder: str) -> list[_Instruction]:
        listed = sorted(self._index.get(folder, []), key=lambda it: list(_KINDS).index(it[0]))
        found: list[_Instruction] = []
        for kind, path in listed[:_MAX_FILES_A_FOLDER]:
            instruction = _parsed(kind, path, self._read(path))
            if instruction and kind in {"agents", "claude", "hidden_claude", "rule"}:
                found += self._with_imports(instruction)
            elif instruction:
                found.append(instruction)
        return found

    def _may_exist(self, path: str) -> bool:
        """Tell whether a path is a file, or leads through what may be a link to a folder."""
        return path.isprintable() and not self._path_set.isdisjoint(_from_the_top(path))

    def _with_imports(self, first: _Instruction) -> Iterator[_Instruction]:
        """Yield a file and what it imports, the fewest hops first."""
        seen, pending = {first.path}, [(first, 0)]
        for instruction, hops in pending:
            named = imported_paths(instruction.path, instruction.text) if hops < _MAX_HOPS else []
            imported = list(filter(self._may_exist, named))
            if not (imported and len(instruction.text.split()) == 1):  # or it only points there
                yield instruction
            for path in imported:
                if path not in seen and len(seen) <= _MAX_IMPORTS:
                    seen.add(path)
                    pending.append((replace(first, path=path, text=self._read(path)), hops + 1))


def _parsed(kind: str, path: str, text: str) -> _Instruction | None:
    """Read where a file applies. One of Copilot's that does not say so applies nowhere."""
    if kind not in {"rule", "copilot_rule"}:
        return _Instruction(path, text)
    top = FrontMatter(text)
    listed = top.items("paths" if kind == "rule" else "applyTo")
    if kind == "copilot_rule" and not listed:
        return None
    globs = PathGlobs(listed or ["**"])
    excluded = frozenset(map(str.lower, top.items("excludeAgent"))) & (_REVIEWERS | _AUTHORS)
    return _Instruction(path, top.body, None if globs.matches_everything else globs, excluded)


def _applies(globs: PathGlobs | None, paths: list[tuple[str, bool]]) -> bool:
    return globs is None or any(
        globs.names_folder(path) if is_folder else globs.matches(path) for path, is_folder in paths
    )


def _from_the_top(path: str) -> list[str]:
    """List the folders that lead to a path, from the root, and then the path itself."""
    return ["", *(path[: end.start()] for end in re.finditer(r"/|(?<=.)\Z", path))]


def _distinct(
    found: Iterable[_Instruction], shown: Iterable[_Instruction] = ()
) -> list[_Instruction]:
    """Drop the empty and the repeated: one file is often a link to another, or a copy of it."""
    seen = {key for it in shown for key in (it.path, it.text)}
    kept = []
    for it in found:
        if it.text.strip() and seen.isdisjoint((it.path, it.text)):
            seen |= {it.path, it.text}
            kept.append(it)
    return kept


def _fitted(texts: dict[str, str], room: int) -> dict[str, str]:
    share = fair_share(list(texts.values()), room)
    return {path: head_and_tail(text, share) for path, text in texts.items()}
