"""What each role is told."""

from dataclasses import dataclass
from functools import cached_property

from squad_fleet.core.templates import prompt
from squad_fleet.core.text import head_and_tail
from squad_fleet.pipeline import conventions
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
        return conventions.read_guides(self.site.base_files)

    def _subject(self) -> str:
        run = self.site.run
        return "\n".join([run.title, run.handoff.read(PRODUCT_OWNER, "Request"), *run.criteria])

    def _wants_companion_docs(self) -> bool:
        wanted = self.settings.companion_docs
        return conventions.has_companion_docs(self.site.base_files) if wanted is None else wanted
