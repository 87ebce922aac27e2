"""What each role is told: its instructions, the repository's conventions and the task so far."""

from dataclasses import dataclass
from functools import cached_property

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MEGABYTE, Files, decode_lossy
from squad_fleet.core.templates import prompt
from squad_fleet.core.text import head_and_tail
from squad_fleet.languages.catalog import gather
from squad_fleet.pipeline.ports import PeerSquads
from squad_fleet.pipeline.roles import PRODUCT_OWNER, REVIEWER, SEQUENCE, Role, roles_read_by
from squad_fleet.pipeline.settings import PipelineSettings
from squad_fleet.pipeline.working_change import WorkingChange

_MAX_DIFF_CHARACTERS = 80_000
_GUIDES = ("agents.md", "claude.md", ".claude/claude.md")
_STANDARDS = ".contextkit/standards/"
_MAX_STANDARDS = 100
_MAX_GUIDE_BYTES = 10 * MEGABYTE
_CHARACTERS_FOR_ALL_GUIDES = 40_000
_CODE_SUFFIXES = set(gather(lambda language: language.documented_suffixes))


@dataclass
class RolePrompts:
    """Fills the files in `prompts/` for the roles of one run."""

    change: WorkingChange
    settings: PipelineSettings
    peers: PeerSquads | None

    def system(self, role: Role, *, answering: bool = False) -> str:
        """Render the role's instructions for its turn, or for answering a question."""
        return prompt(
            "pipeline",
            "answer" if answering else role.key,
            role=role,
            team=_team(),
            writes=role.may_write is not None and not answering,
            network=self.change.workspace.settings.network,
            test_command=self.change.verifier.commands.test,
            conventions=self._guides,
            squads=self.peers.describe() if self.peers and "squads" in role.sees else [],
            companion_docs=self._wants_companion_docs,
        )

    def task(self, role: Role, question: str = "") -> str:
        """Render what the role may see of the task, with the question if it is being asked one."""
        run, progress = self.change.run, self.change.run.progress
        return prompt(
            "pipeline",
            "task",
            title=run.title,
            handoff=run.handoff.excerpt(roles_read_by(role)),
            memories=self.change.memory.recall(role.name, self._memory_query()),
            diff=head_and_tail(self.change.diff(), _MAX_DIFF_CHARACTERS),
            evidence=self.change.verify().for_prompt() if "evidence" in role.sees else "",
            open_issues=run.handoff.read(REVIEWER, "Prior Issues") if "issues" in role.sees else "",
            left_out=progress.left_out,
            requests=progress.requests,
            interrupted=progress.interrupted and not question,
            question=question,
        )

    @cached_property
    def _guides(self) -> dict[str, str]:
        return read_guides(self.change.base_files)

    @cached_property
    def _wants_companion_docs(self) -> bool:
        wanted = self.settings.companion_docs
        return _has_companion_docs(self.change.base_files) if wanted is None else wanted

    def _memory_query(self) -> str:
        run = self.change.run
        return "\n".join([run.title, run.handoff.read(PRODUCT_OWNER, "Request"), *run.criteria])


def read_guides(files: Files) -> dict[str, str]:
    """Read the repository's instructions for agents, by path.

    They are cut to what a prompt can carry; a role can read the rest.
    """
    markdown = [path for path in files.paths() if path.lower().endswith(".md")]
    paths = [path for name in _GUIDES for path in markdown if path.lower() == name]
    paths += [path for path in markdown if path.startswith(_STANDARDS)][:_MAX_STANDARDS]
    texts: dict[str, str] = {}
    for path in paths:
        if text := _read_guide(files, path):
            texts.setdefault(text, path)  # one guide is often a link to the other, or a copy of it
    share = _CHARACTERS_FOR_ALL_GUIDES // max(len(texts), 1)
    return {path: head_and_tail(text, share) for text, path in texts.items()}


def _read_guide(files: Files, path: str) -> str:
    """Read as much as can be made of it, since the roles can work without a guide."""
    try:
        data = files.read(path, _MAX_GUIDE_BYTES) or b""
    except BadInput as error:
        return f"[Not shown: {error}]"
    return "\n".join(decode_lossy(data).splitlines())


def _has_companion_docs(files: Files) -> bool:
    """Tell whether code files have a `.md` file of the same name, more often than by chance."""
    paths = files.paths()
    documented = {path.removesuffix(".md") for path in paths if path.endswith(".md")}
    named = (path.rpartition(".") for path in paths)
    code = [stem for stem, dot, suffix in named if dot + suffix in _CODE_SUFFIXES]
    companions = sum(stem in documented for stem in code)
    return companions > 0 and companions >= min(len(code) / 2, 3)


def _team() -> str:
    """List the roles to open a sentence, as in `A Developer, an Architect and a Tester`."""
    *others, last = (f"{'an' if r.name[0] in 'AEIOU' else 'a'} {r.name}" for r in SEQUENCE)
    listed = f"{', '.join(others)} and {last}"
    return listed[0].upper() + listed[1:]
