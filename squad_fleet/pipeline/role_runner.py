"""Gives one role its turn: a fresh context, its own tools and its own copy of the work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count
from typing import TypeVar

from pydantic import Field

from squad_fleet.agent.loop import run_agent
from squad_fleet.agent.meter import Meter
from squad_fleet.agent.model import Model
from squad_fleet.agent.sandbox_tools import reading_tools, writing_tools
from squad_fleet.agent.spec import AgentSpec
from squad_fleet.agent.tools import Tool, ToolError
from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.markdown import words
from squad_fleet.core.models import ModelT, StrictModel
from squad_fleet.core.secrets import SecretFound
from squad_fleet.pipeline import questions, role_prompts
from squad_fleet.pipeline.ports import RunCheckpointer
from squad_fleet.pipeline.questions import RoleQuestion
from squad_fleet.pipeline.results import Answer, RoleResult
from squad_fleet.pipeline.role_prompts import RolePrompts
from squad_fleet.pipeline.roles import DEVELOPER, DOC_WRITER, Role, can_ask
from squad_fleet.pipeline.working_change import WorkingChange
from squad_fleet.sandbox.work_copy import WorkCopy
from squad_fleet.verification.runner import CannotTest

ResultT = TypeVar("ResultT", bound=RoleResult)


class RoleRunner:
    def __init__(
        self,
        briefing: RolePrompts,
        model: Model,
        open_meter: Callable[[], Meter],
        keeper: RunCheckpointer,
    ) -> None:
        """`open_meter` is only called once there is something to spend on."""
        self._briefing, self._model, self._keeper = briefing, model, keeper
        self._open_meter = open_meter
        self._site, self._run = briefing.site, briefing.site.run
        self._spent_before = self._run.progress.usage

    def take_turn(
        self,
        role: Role,
        result: type[ResultT],
        objection: Callable[[ResultT], str | None] = lambda _: None,
    ) -> ResultT:
        progress, task = self._run.progress, self._briefing.task(role)
        with self._copy() as copy:
            brief = AgentSpec(
                role=role.name,
                system=self._briefing.system(role),
                task=task,
                result=result,
                tools=self._tools(role, copy),
                images=self._run.images if role.sees_images else (),
                check=lambda handed_in: objection(handed_in) or self._secret_in(role, copy),
                progress=self._report,
                before_call=self._before_call,
            )
            self._site.host.progress(f"{role.name} is working")
            try:
                handed_in = self._converse(brief)
            except BaseException:
                with suppress(SquadError):  # such as a secret, which no checkpoint may hold
                    unfinished = self._work_of(role, copy)
                    progress.interrupted |= unfinished != progress.tree
                    progress.tree = unfinished
                raise
            progress.tree, progress.interrupted = self._work_of(role, copy), False
            self._site.note_left_out(copy.left_out())
        return handed_in

    def answer(self, question: RoleQuestion) -> None:
        with self._copy() as copy:
            questions.answer(
                self._run.handoff, question, self._consult(question.asked, question.text, copy)
            )

    @cached_property
    def _meter(self) -> Meter:
        return self._open_meter()

    @contextmanager
    def _copy(self) -> Iterator[WorkCopy]:
        self._site.prepare()
        with self._site.workspace.copy(self._run.progress.base) as copy:
            copy.reset(self._run.progress.tree)
            yield copy

    def _converse(self, brief: AgentSpec[ModelT]) -> ModelT:
        meter = self._meter
        try:
            return run_agent(self._model, meter, brief)
        finally:
            self._count_spend()

    def _before_call(self) -> None:
        self._count_spend()
        self._keeper.before_call()

    def _count_spend(self) -> None:
        self._run.progress.usage = self._spent_before + self._meter.usage

    def _tools(self, role: Role, copy: WorkCopy) -> list[Tool]:
        def consult(asked: Role, text: str) -> str:
            reply, handoff = self._consult(asked, text, copy), self._run.handoff
            questions.answer(handoff, questions.ask(handoff, role, asked, text), reply)
            return reply

        sandbox = copy.sandbox(writable=role.writes)
        tools = (
            writing_tools(sandbox, copy.mark_as_source) if role.writes else reading_tools(sandbox)
        )
        if earlier := can_ask(role):
            tools.append(ask_tool(earlier, consult))
        if role == DEVELOPER:
            tools.append(install_tool(self._site))
        return tools

    def _consult(self, role: Role, question: str, copy: WorkCopy) -> str:
        self._site.host.progress(f"{role.name} is answering a question")
        brief = AgentSpec(
            role=role.name,
            system=self._briefing.system(role, answering=True),
            task=self._briefing.task(role, question),
            result=Answer,
            tools=reading_tools(copy.sandbox(writable=False)),
            progress=self._report,
            before_call=self._before_call,
        )
        return self._converse(brief).answer

    def _work_of(self, role: Role, copy: WorkCopy) -> str:
        """The tree with the changes that this role may make. Raises SecretFound."""
        store, before = self._site.workspace.store, self._run.progress.tree
        if not role.writes:
            return before
        tree = copy.snapshot()
        if role == DOC_WRITER:  # nobody reviews after it
            changed = (change.path for change in store.changes(before, tree, renames=False))
            tree = store.restore(before, tree, filter(role_prompts.is_documentation, changed))
        store.refuse_secrets(before, tree)
        return tree

    def _secret_in(self, role: Role, copy: WorkCopy) -> str | None:
        try:
            self._work_of(role, copy)
        except SecretFound as error:
            return f"{error} Remove it, or use a value that cannot be taken for a real one."
        return None

    def _report(self, news: str) -> None:
        host = self._site.host
        if host.stderr.isatty():
            host.progress(f"  {news}")


# SEAM: The tools that only the pipeline's roles have.
MAX_QUESTIONS_A_TURN = 3


class Asking(StrictModel):
    role: str
    question: str = Field(min_length=1)


class Installing(StrictModel):
    packages: list[str] = Field(min_length=1)
    """Names in the project's package registry, each with a version if it matters."""


def ask_tool(earlier: list[Role], consult: Callable[[Role, str], str]) -> Tool:
    names, asked = ", ".join(role.name for role in earlier), count(1)

    def ask(arguments: Asking) -> str:
        wanted = words(arguments.role)
        role = next((r for r in earlier if wanted in {words(r.name), words(r.short)}), None)
        if role is None:
            raise ToolError(f"You can ask: {names}.")
        if next(asked) > MAX_QUESTIONS_A_TURN:
            raise ToolError("No more questions. Decide, and say in your result what you assumed.")
        return consult(role, arguments.question)

    description = (
        f"Puts a question to an earlier role ({names}). "
        "Only for what neither the handoff nor the repository tells you."
    )
    return Tool.of("ask", description, Asking, ask)


def install_tool(site: WorkingChange) -> Tool:
    def install(arguments: Installing) -> str:
        try:
            site.install(arguments.packages)
        except (BadInput, CannotTest) as error:
            raise ToolError(str(error)) from error
        return "Installed. Declare them in the project's manifest too."

    description = "Installs packages from the registry. The pull request will list them."
    return Tool.of("install", description, Installing, install)
