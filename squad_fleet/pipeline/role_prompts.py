"""What a role is told: the opening that all roles share, its own instructions, and its task."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from squad_fleet.core.files import Files
from squad_fleet.core.templates import prompt
from squad_fleet.languages.catalog import ALL
from squad_fleet.pipeline.conventions.changelog import Changelog, changelog_of
from squad_fleet.pipeline.conventions.commits import commit_style
from squad_fleet.pipeline.conventions.instructions import RepositoryInstructions
from squad_fleet.pipeline.conventions.overview import repository_map
from squad_fleet.pipeline.conventions.skills import read_skills
from squad_fleet.pipeline.conventions.template import PullTemplate
from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.idle_roles import is_idle
from squad_fleet.pipeline.places import excerpts, listed_paths
from squad_fleet.pipeline.recorded_evidence import forget_other_evidence, has_evidence
from squad_fleet.pipeline.roles import (
    DEVELOPER,
    DOC_WRITER,
    PATHS,
    PRODUCT_OWNER,
    REVIEWER,
    SEQUENCE,
    Role,
    is_documentation,
)
from squad_fleet.pipeline.settings import PipelineSettings
from squad_fleet.pipeline.working_change import PeerSquads, WorkingChange
from squad_fleet.verification.change import is_test
from squad_fleet.verification.project.suite import in_turn


@dataclass
class TurnGuides:
    """The instructions that apply only to some files. A context is shown each of them once."""

    instructions: RepositoryInstructions
    reviewing: bool
    _shown: set[str] = field(default_factory=set, init=False)

    def news_for(self, paths: Iterable[str]) -> str:
        """Write out those for these files that have not been shown yet, if there are any."""
        found = self.instructions.for_paths(paths, reviewing=self.reviewing)
        new = {path: text for path, text in found.items() if path not in self._shown}
        self._shown.update(new)
        return prompt("pipeline", "guides", guides=new) if new else ""


@dataclass
class RolePrompts:
    """Fills the files in `prompts/` for the roles of one run."""

    change: WorkingChange
    settings: PipelineSettings
    peers: PeerSquads | None
    issue: int | None
    find_template: Callable[[], PullTemplate | None]

    @cached_property
    def opening(self) -> str:
        """What every role is told first. It must not differ between them, since it is cached."""
        change, files = self.change, self.change.base_files
        return prompt(
            "pipeline",
            "opening",
            team=[role.name for role in SEQUENCE],
            network=change.workspace.settings.network,
            services=change.workspace.environment.services,
            test_command=in_turn(change.verifier.suites, "build", "test"),
            check_commands=change.verifier.check_commands,
            broken_base=change.run.progress.broken_base,
            map=repository_map(files),
            guides=self._instructions.always,
            skills=read_skills(files),
        )

    @cached_property
    def changelog(self) -> Changelog | None:
        """The project's changelog, if it keeps one."""
        return changelog_of(self.change.base_files)

    @cached_property
    def unused_fields(self) -> frozenset[str]:
        """The fields of results for which this run has no use, and which so cost nothing."""
        run = self.change.run
        uses = {
            "delegations": self._squads,
            "resolutions": run.handoff.read(PRODUCT_OWNER, "Open Questions"),
            "replies": run.progress.requests,
            "template_sections": self._template_rule,
        }
        return frozenset(name for name, use in uses.items() if not use)

    def guides_for(self, role: Role) -> TurnGuides:
        """Begin a context's record of the instructions that it was shown."""
        return TurnGuides(self._instructions, reviewing="evidence" in role.sees)

    def system(self, role: Role, *, answering: bool = False) -> str:
        """Render the role's instructions for its turn, or for answering a question."""
        run, changelog = self.change.run, self.changelog
        fields = [name for name in role.result.model_fields if name not in self.unused_fields]
        return prompt(
            "pipeline",
            "answer" if answering else role.key,
            role=role,
            writes=role.may_write is not None and not answering,
            fields=["answer"] if answering else fields,
            finished=[each.key for each in SEQUENCE if run.has_finished(each)],
            on_path=[each.key for each in PATHS[run.progress.path]],
            docs_follow=role == REVIEWER and self._has_docs_to_come(),
            has_tests=self.change.verifier.has_tests,
            is_back=bool(run.progress.requests or run.handoff.read(REVIEWER, "Prior Issues")),
            squads=self._squads if "squads" in role.sees else [],
            companion_docs=self._wants_companion_docs,
            changelog=changelog.instruction(self.issue) if changelog else "",
            publishing=self._publishing_rules() if role == DEVELOPER and not answering else [],
        )

    def task(
        self, role: Role, guides: TurnGuides, question: str = "", tree: str | None = None
    ) -> str:
        """Render what the role may see of the task, with the question if it is being asked one.

        `tree` is the work as the asker has it.
        """
        run, progress = self.change.run, self.change.run.progress
        handoff, tree = Handoff(str(run.handoff)), tree or progress.tree
        if tree != progress.tree:
            forget_other_evidence(handoff, tree)
        issues = handoff.read(REVIEWER, "Prior Issues") if "issues" in role.sees else ""
        # Work that was sent back has changed since, so its tests are run again for the next role.
        is_due = "evidence" in role.sees or (issues and not (question or has_evidence(handoff)))
        explorers = role.roles_to_read if "places" in role.sees and not question else []
        shown = excerpts(handoff, explorers, self.change.workspace.store.files(tree))
        if "evidence" in role.sees:  # of changed tests and docs, a review needs only the diff
            in_diff = {
                path for path in self.change.paths if is_test(path) or is_documentation(path)
            }
            shown = [each for each in shown if each.path not in in_diff]
        return prompt(
            "pipeline",
            "task",
            title=run.title,
            handoff=handoff.excerpt(role.roles_to_read),
            memories=self.change.memory.recall(role.name, self._memory_query()),
            red_base=progress.baseline.failures if progress.baseline else "",
            excerpts=shown,
            guides=guides.news_for([*listed_paths(handoff, explorers), *self.change.paths]),
            diff=self.change.diff(tree),
            evidence=self.change.verify().for_prompt() if is_due else "",
            open_issues=issues,
            left_out=progress.left_out,
            withheld=progress.split_protected(self.change.workspace.store).paths,
            requests=progress.requests,
            interrupted=progress.interrupted and not question,
            question=question,
        )

    @cached_property
    def _instructions(self) -> RepositoryInstructions:
        return RepositoryInstructions(self.change.base_files)

    @cached_property
    def _wants_companion_docs(self) -> bool:
        wanted = self.settings.companion_docs
        return _has_companion_docs(self.change.base_files) if wanted is None else wanted

    @cached_property
    def _squads(self) -> list[str]:
        return self.peers.describe() if self.peers else []

    @cached_property
    def _template_rule(self) -> str:
        return template.instruction if (template := self.find_template()) else ""

    def _has_docs_to_come(self) -> bool:
        is_started = self.settings.pipeline == "full" or not is_idle(DOC_WRITER, self.change)
        return is_started and DOC_WRITER in PATHS[self.change.run.progress.path]

    def _publishing_rules(self) -> list[str]:
        """Say how the project words its commits, and what its pull request template asks for."""
        workspace, base = self.change.workspace, self.change.run.progress.base
        workspace.missing.fetch_recent_history(base)
        style = commit_style(workspace.store, base)
        return list(filter(None, [style.instruction, self._template_rule]))

    def _memory_query(self) -> str:
        run = self.change.run
        return "\n".join([run.title, run.handoff.read(PRODUCT_OWNER, "Request"), *run.criteria])


def _has_companion_docs(files: Files) -> bool:
    """Tell whether code files have a `.md` file of the same name, more often than by chance."""
    paths = files.paths()
    documented = {path.removesuffix(".md") for path in paths if path.endswith(".md")}
    named = (path.rpartition(".") for path in paths)
    code = [stem for stem, dot, suffix in named if dot + suffix in ALL.documented_suffixes]
    companions = sum(stem in documented for stem in code)
    return companions > 0 and companions >= min(len(code) / 2, 3)
