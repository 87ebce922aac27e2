"""What each role is told."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MEGABYTE, Files, decode_lossy
from squad_fleet.core.templates import prompt
from squad_fleet.core.text import head_and_tail
from squad_fleet.pipeline.ports import PeerSquads
from squad_fleet.pipeline.roles import (
    ARCHITECT,
    DEVELOPER,
    DOC_WRITER,
    PEER_REVIEWER,
    PRODUCT_OWNER,
    REVIEWER,
    TESTER,
    Role,
)
from squad_fleet.pipeline.settings import PipelineSettings
from squad_fleet.pipeline.working_change import WorkingChange

_MAX_DIFF = 80_000
_SECTIONS_FOR = {REVIEWER: [PRODUCT_OWNER, PEER_REVIEWER], PEER_REVIEWER: [PRODUCT_OWNER]}
_EVERY_ACCOUNT = [PRODUCT_OWNER, ARCHITECT, DEVELOPER, TESTER]


@dataclass
class RolePrompts:
    site: WorkingChange
    settings: PipelineSettings
    peers: PeerSquads | None

    def system(self, role: Role, *, answering: bool = False) -> str:
        return prompt(
            "pipeline",
            "answer" if answering else role.key,
            role=role,
            writes=role.writes and not answering,
            network=self.site.workspace.settings.network,
            test_command=self.site.verifier.commands.test,
            conventions=self._guides,
            squads=self.peers.describe() if self.peers and role == ARCHITECT else [],
            companion_docs=role == DOC_WRITER and self._wants_companion_docs(),
        )

    def task(self, role: Role, question: str = "") -> str:
        run, progress = self.site.run, self.site.run.progress
        its_turn = not question
        gets_issues = role in {DEVELOPER, TESTER, REVIEWER}
        return prompt(
            "pipeline",
            "task",
            title=run.title,
            handoff=run.handoff.excerpt(_SECTIONS_FOR.get(role, _EVERY_ACCOUNT)),
            memories=self.site.memory.recall(role.name, self._subject()),
            diff=head_and_tail(self.site.diff(), _MAX_DIFF),
            evidence=self.site.verify().account() if role.judges else "",
            open_issues=run.handoff.read(REVIEWER, "Prior Issues") if gets_issues else "",
            left_out=progress.left_out,
            requests=progress.requests,
            interrupted=its_turn and progress.interrupted,
            question=question,
        )

    @cached_property
    def _guides(self) -> dict[str, str]:
        return read_guides(self.site.base_files)

    def _subject(self) -> str:
        run = self.site.run
        return "\n".join([run.title, run.handoff.read(PRODUCT_OWNER, "Request"), *run.criteria])

    def _wants_companion_docs(self) -> bool:
        wanted = self.settings.companion_docs
        return has_companion_docs(self.site.base_files) if wanted is None else wanted


# SEAM: What a repository says, and shows, about how work in it is done.
_GUIDES = ("agents.md", "claude.md", ".claude/claude.md")
_STANDARDS = ".contextkit/standards/"
_MAX_CHARACTERS = 40_000
_MAX_GUIDES = 100
_MAX_BYTES = 10 * MEGABYTE
_DOC_SUFFIXES = {".md", ".mdx", ".markdown", ".rst", ".adoc", ".1"}
_DOC_NAMES = {"readme", "changelog", "changes", "history", "news"}
_CODE_SUFFIXES = {".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".java", ".rb", ".cs", ".vue"}


def read_guides(files: Files) -> dict[str, str]:
    """Text by path, cut to what a prompt can carry; a role can read the rest."""
    markdown = [path for path in files.paths() if path.lower().endswith(".md")]
    paths = [path for name in _GUIDES for path in markdown if path.lower() == name]
    paths += [path for path in markdown if path.startswith(_STANDARDS)][:_MAX_GUIDES]
    texts: dict[str, str] = {}
    for path in paths:
        if text := _read(files, path):
            texts.setdefault(text, path)  # one guide is often a link to the other, or a copy of it
    share = _MAX_CHARACTERS // max(len(texts), 1)
    return {path: head_and_tail(text, share) for text, path in texts.items()}


def _read(files: Files, path: str) -> str:
    """As much as can be made of it: the roles can work without a guide."""
    try:
        data = files.read(path, _MAX_BYTES) or b""
    except BadInput as error:
        return f"[Not shown: {error}]"
    return "\n".join(decode_lossy(data).splitlines())


def has_companion_docs(files: Files) -> bool:
    """Whether code files have a `.md` file of the same name beside them, more than by chance."""
    paths = files.paths()
    documented = {path.removesuffix(".md") for path in paths if path.endswith(".md")}
    named = (path.rpartition(".") for path in paths)
    code = [stem for stem, dot, suffix in named if dot + suffix in _CODE_SUFFIXES]
    companions = sum(stem in documented for stem in code)
    return companions > 0 and companions >= min(len(code) / 2, 3)


def is_documentation(path: str) -> bool:
    file = PurePosixPath(path.lower())
    if file.suffix in {"", ".txt"}:
        return file.stem in _DOC_NAMES or (file.suffix == ".txt" and "docs" in file.parts)
    return file.suffix in _DOC_SUFFIXES
