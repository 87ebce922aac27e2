"""Gives one role its turn: a fresh context, its own tools and its own copy of the work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import count

from pydantic import Field

from squad_fleet.agent.loop import run_agent
from squad_fleet.agent.meter import Meter
from squad_fleet.agent.model import Model
from squad_fleet.agent.sandbox_tools import reading_tools, writing_tools
from squad_fleet.agent.spec import AgentSpec
from squad_fleet.agent.tools import Tool, ToolError
from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.log import suppressed
from squad_fleet.core.markdown import words
from squad_fleet.core.models import ModelT, StrictModel
from squad_fleet.core.secrets import SecretFound
from squad_fleet.jobs.runner import Checkpointer
from squad_fleet.pipeline import questions
from squad_fleet.pipeline.questions import RoleQuestion
from squad_fleet.pipeline.results import Answer
from squad_fleet.pipeline.role_prompts import RolePrompts
from squad_fleet.pipeline.roles import ResultT, Role, roles_asked_by
from squad_fleet.sandbox.work_copy import WorkCopy
from squad_fleet.verification.runner import CannotTest

MAX_QUESTIONS_A_TURN = 3


# The arguments of the tools. Titles and docstrings are part of the schemas that the model sees.
class AskArguments(StrictModel, title="Asking"):  # noqa: D101
    role: str
    question: str = Field(min_length=1)


class InstallArguments(StrictModel, title="Installing"):  # noqa: D101
    packages: list[str] = Field(min_length=1)
    """Names in the project's package registry, each with a version if it matters."""


class RoleRunner:
    """Runs a role as an agent, and takes its changes into the run.

    `open_meter` is only called once there is something to spend on.
    """

    def __init__(
        self,
        prompts: RolePrompts,
        model: Model,
        open_meter: Callable[[], Meter],
        checkpointer: Checkpointer,
    ) -> None:
        self._prompts, self._model, self._checkpointer = prompts, model, checkpointer
        self._open_meter = open_meter
        self._change, self._run = prompts.change, prompts.change.run
        self._spent_before = self._run.progress.usage

    def take_turn(
        self, role: Role[ResultT], check: Callable[[ResultT], str | None] = lambda _: None
    ) -> ResultT:
        """Run the role until it hands in a result in which `check` finds nothing wrong.

        If the turn is cut short, its unfinished work is kept for the next attempt.
        """
        progress, task = self._run.progress, self._prompts.task(role)
        with self._copy() as copy:
            spec = AgentSpec(
                role=role.name,
                system=self._prompts.system(role),
                task=task,
                result=role.result,
                tools=self._tools(role, copy),
                images=self._run.images if "images" in role.sees else (),
                check=lambda result: check(result) or self._check_for_secrets(role, copy),
                progress=self._report,
                before_call=self._before_call,
            )
            self._change.host.progress(f"{role.name} is working")
            try:
                result = self._run_agent(spec)
            except BaseException:
                with suppressed(SquadError, because="no checkpoint may hold such work"):
                    unfinished = self._tree_after(role, copy)
                    progress.interrupted |= unfinished != progress.tree
                    progress.tree = unfinished
                raise
            progress.tree, progress.interrupted = self._tree_after(role, copy), False
            self._change.note_left_out(copy.left_out())
        return result

    def answer(self, question: RoleQuestion) -> None:
        """Have a role answer a question that waits in the handoff, and record the answer."""
        with self._copy() as copy:
            reply = self._consult(question.asked, question.text, copy)
            questions.answer(self._run.handoff, question, reply)

    @contextmanager
    def _copy(self) -> Iterator[WorkCopy]:
        self._change.prepare()
        with self._change.workspace.copy(self._run.progress.base) as copy:
            copy.reset(self._run.progress.tree)
            yield copy

    def _tools(self, role: Role, copy: WorkCopy) -> list[Tool]:
        if role.may_write:
            tools = writing_tools(copy.sandbox(writable=True), copy.mark_as_source)
        else:
            tools = reading_tools(copy.sandbox(writable=False))
        if "ask" in role.tools and roles_asked_by(role):
            tools.append(self._ask_tool(role, copy))
        if "install" in role.tools:
            tools.append(self._install_tool())
        return tools

    def _ask_tool(self, asker: Role, copy: WorkCopy) -> Tool:
        earlier, handoff, numbers = roles_asked_by(asker), self._run.handoff, count(1)
        names = ", ".join(role.name for role in earlier)

        def ask(arguments: AskArguments) -> str:
            wanted = words(arguments.role)
            asked = next((r for r in earlier if wanted in {words(r.name), words(r.short)}), None)
            if asked is None:
                raise ToolError(f"You can ask: {names}.")
            if next(numbers) > MAX_QUESTIONS_A_TURN:
                raise ToolError(
                    "No more questions. Decide, and say in your result what you assumed."
                )
            reply = self._consult(asked, arguments.question, copy)
            question = questions.ask(handoff, asker, asked, arguments.question)
            questions.answer(handoff, question, reply)
            return reply

        description = (
            f"Puts a question to an earlier role ({names}). "
            "Only for what neither the handoff nor the repository tells you."
        )
        return Tool.of("ask", description, AskArguments, ask)

    def _install_tool(self) -> Tool:
        def install(arguments: InstallArguments) -> str:
            try:
                self._change.install(arguments.packages)
            except (BadInput, CannotTest) as error:
                raise ToolError(str(error)) from error
            return "Installed. Declare them in the project's manifest too."

        description = "Installs packages from the registry. The pull request will list them."
        return Tool.of("install", description, InstallArguments, install)

    def _consult(self, role: Role, question: str, copy: WorkCopy) -> str:
        self._change.host.progress(f"{role.name} is answering a question")
        spec = AgentSpec(
            role=role.name,
            system=self._prompts.system(role, answering=True),
            task=self._prompts.task(role, question),
            result=Answer,
            tools=reading_tools(copy.sandbox(writable=False)),
            progress=self._report,
            before_call=self._before_call,
        )
        return self._run_agent(spec).answer

    def _tree_after(self, role: Role, copy: WorkCopy) -> str:
        """Return the run's tree with the changes that this role may make. Raises SecretFound."""
        store, before = self._change.workspace.store, self._run.progress.tree
        if not role.may_write:
            return before
        tree = copy.snapshot()
        changed = [each.path for each in store.changes(before, tree, renames=False)]
        if not all(map(role.may_write, changed)):
            tree = store.restore(before, tree, filter(role.may_write, changed))
        store.refuse_secrets(before, tree)
        return tree

    def _check_for_secrets(self, role: Role, copy: WorkCopy) -> str | None:
        try:
            self._tree_after(role, copy)
        except SecretFound as error:
            return f"{error} Remove it, or use a value that cannot be taken for a real one."
        return None

    @cached_property
    def _meter(self) -> Meter:
        return self._open_meter()

    def _run_agent(self, spec: AgentSpec[ModelT]) -> ModelT:
        meter = self._meter
        try:
            return run_agent(self._model, meter, spec)
        finally:
            self._count_spend()

    def _before_call(self) -> None:
        self._count_spend()
        self._checkpointer.before_call()

    def _count_spend(self) -> None:
        self._run.progress.usage = self._spent_before + self._meter.usage

    def _report(self, line: str) -> None:
        host = self._change.host
        if host.stderr.isatty():
            host.progress(f"  {line}")
