"""The tools of one turn.

Every role is offered the same list, or else no role could read the shared opening from the cache.
A tool that is not for a role tells it so.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from pydantic import Field

from squad_fleet.agent.sandbox_tools import Argument, writing_tools
from squad_fleet.agent.tools import Arguments, Tool, ToolError
from squad_fleet.core.errors import BadInput
from squad_fleet.core.markdown import words
from squad_fleet.core.models import ModelT, StrictModel
from squad_fleet.core.templates import prompt
from squad_fleet.core.text import head_and_tail
from squad_fleet.pipeline.edits import EditWatcher
from squad_fleet.pipeline.role_prompts import TurnGuides
from squad_fleet.pipeline.roles import Role
from squad_fleet.pipeline.working_change import WorkingChange
from squad_fleet.sandbox.work_copy import WorkCopy
from squad_fleet.verification.checks.result import checks_summary, new_findings
from squad_fleet.verification.runner import CannotTest

MAX_QUESTIONS_A_TURN = 3
_MAX_INSTALL_OUTPUT = 2000
_MAX_PLACES_READ = 10
_MAX_PATHS_IN_A_COMMAND = 30
_PATH_IN_A_COMMAND = re.compile(r"[\w@./+-]+")
_LINE_NUMBER = re.compile(r"^(\d+)\t", re.MULTILINE)


# The arguments of the tools. Docstrings are part of the schemas that the model sees.
class AskArguments(StrictModel):  # noqa: D101
    role: str
    question: str = Field(min_length=1)


class InstallArguments(StrictModel):  # noqa: D101
    packages: list[str] = Field(min_length=1)
    """Names in the project's package registry, each with a version if it matters."""
    dev: bool = False
    """Whether only tests and tools need them."""
    folder: str | None = None
    """The project or workspace member that needs them, if not the one at the top."""


class TestArguments(StrictModel):  # noqa: D101
    tests: list[Argument] = Field(default=[], max_length=100)
    """Folders, files or `file::name`, from the root of the repository. Leave it out for all."""


class CheckArguments(StrictModel):  # noqa: D101
    pass


@dataclass
class RoleTools:
    """Makes a role's tools on its copy, and notes what it reads with them."""

    change: WorkingChange
    role: Role
    copy: WorkCopy
    guides: TurnGuides
    consult: Callable[[Role, str, str], str]
    """Has a role answer a question about a tree."""
    watcher: EditWatcher | None = None
    _read: list[str] = field(default_factory=list, init=False)
    _questions: int = field(default=0, init=False)

    @property
    def places_read(self) -> list[str]:
        """The lines that the `read` tool has shown, the latest first."""
        return list(dict.fromkeys(reversed(self._read)))[:_MAX_PLACES_READ]

    def offered(self) -> list[Tool]:
        """List the tools: the shell and the file tools, and then ours."""
        verifier, tools = self.change.verifier, []
        for tool in writing_tools(self.copy.sandbox(writable=True), self.copy.mark_as_source):
            watched = self.watcher.watching(tool) if self.watcher and tool.name != "read" else tool
            tools.append(self._noting(watched))
        tools += [
            _tool("ask", AskArguments, self._ask),
            _tool("install", InstallArguments, self._install),
        ]
        if verifier.has_tests:
            tools.append(_tool("test", TestArguments, self._test))
        if verifier.check_commands:
            tools.append(_tool("check", CheckArguments, self._check))
        return tools

    def _noting(self, tool: Tool) -> Tool:
        """Wrap a tool, so that the instructions for the files that it touches follow its output."""

        def run(arguments: Arguments) -> str:
            output, paths = tool.run(arguments), self._paths_in(arguments)
            if tool.name == "read" and paths and (numbers := _LINE_NUMBER.findall(output)):
                self._read.append(f"{paths[0]}:{numbers[0]}-{numbers[-1]}")
            return "\n\n".join(filter(None, [output, self.guides.news_for(paths)]))

        return replace(tool, run=run)

    def _paths_in(self, arguments: Arguments) -> list[str]:
        if "path" in arguments:
            return list(filter(None, [self.copy.repository_path(arguments["path"])]))
        named = (word for word in _PATH_IN_A_COMMAND.findall(arguments["command"]) if "/" in word)
        paths = list(filter(None, map(self.copy.repository_path, dict.fromkeys(named))))
        return list(filter(self.change.base_files.entry, paths[:_MAX_PATHS_IN_A_COMMAND]))

    def _ask(self, arguments: AskArguments) -> str:
        run, wanted = self.change.run, words(arguments.role)
        earlier = self.role.roles_to_ask if "ask" in self.role.tools else []
        earlier = [role for role in earlier if run.has_finished(role)]
        asked = next((r for r in earlier if wanted in {words(r.name), words(r.short)}), None)
        if earlier and asked is None:
            raise ToolError(f"You can ask: {', '.join(role.name for role in earlier)}.")
        self._questions += 1
        if asked is None or self._questions > MAX_QUESTIONS_A_TURN:
            raise ToolError("No more questions. Decide, and say in your result what you assumed.")
        work = self.copy.snapshot() if self.role.may_write else run.progress.tree
        reply = self.consult(asked, arguments.question, work)
        run.handoff.answer(run.handoff.ask(self.role, asked, arguments.question), reply)
        return reply

    def _install(self, arguments: InstallArguments) -> str:
        if "install" not in self.role.tools:
            raise ToolError(
                "Only the Developer's turn can install. Say in your result what is needed."
            )
        try:
            paths = self.change.install(
                self.copy, arguments.packages, arguments.dev, arguments.folder
            )
        except BadInput as error:
            raise ToolError(str(error)) from error
        except CannotTest as error:
            output = head_and_tail(error.output, _MAX_INSTALL_OUTPUT) or error
            raise ToolError(f"Nothing was installed or changed.\n{output}") from error
        reply = f"Installed. Updated {', '.join(paths)}." if paths else "Installed."
        if undeclared := self.change.verifier.packages.undeclared(self.copy.snapshot()):
            reply += f" Now declare {', '.join(undeclared)} in the project's manifest."
        return reply

    def _test(self, arguments: TestArguments) -> str:
        try:
            run = self.change.verifier.test_named(self.copy.snapshot(), arguments.tests)
        except BadInput as error:
            raise ToolError(str(error)) from error
        return prompt("verification", "run", run=run)

    def _check(self, _: CheckArguments) -> str:
        as_written = self.copy.snapshot()
        tree = self.change.formatted(as_written)
        checks = self.change.check(tree, self.change.run.progress.base)
        facts = {"summary": checks_summary(checks), "findings": new_findings(checks)}
        return prompt("pipeline", "checks", is_reformatted=tree != as_written, **facts)


def _tool(name: str, arguments: type[ModelT], function: Callable[[ModelT], str]) -> Tool:
    return Tool.of(name, prompt("pipeline", f"tools/{name}"), arguments, function)
