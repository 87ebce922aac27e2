"""Runs a role's tool calls, and takes its result."""

from typing import Generic

from squad_fleet.agent.messages import Block, tool_result
from squad_fleet.agent.spec import AgentSpec
from squad_fleet.agent.tools import RESULT_TOOL, Tool, ToolError
from squad_fleet.core.errors import SquadError
from squad_fleet.core.escape import one_line
from squad_fleet.core.models import ModelT
from squad_fleet.core.text import head_and_tail, shorten

MAX_OUTPUT = 30_000
MAX_REJECTIONS = 5
_RESULT_DESCRIPTION = "Hand in your result. This ends your work, so call it last and on its own."


class ToolRunner(Generic[ModelT]):
    def __init__(self, brief: AgentSpec[ModelT]) -> None:
        submit = Tool.of(RESULT_TOOL, _RESULT_DESCRIPTION, brief.result, self._accept)
        self.tools = {tool.name: tool for tool in [*brief.tools, submit]}
        self.result: ModelT | None = None
        self.done: list[str] = []
        """A line for each call so far."""
        self._brief = brief
        self._rejections = 0

    def answer(self, calls: list[Block]) -> list[Block]:
        return [self._answer(call, alone=len(calls) == 1) for call in calls]

    def _answer(self, call: Block, *, alone: bool) -> Block:
        summary = _summary(call)
        if call["name"] != RESULT_TOOL:
            self._brief.report(summary)
        try:
            output, failed = self._run(call, alone=alone), False
        except ToolError as error:
            output, failed = str(error), True
        if failed and call["name"] == RESULT_TOOL:
            self._count_rejection(output)
        self.done.append(f"{summary} (failed)" if failed else summary)
        return tool_result(call["id"], head_and_tail(output, MAX_OUTPUT), failed=failed)

    def _run(self, call: Block, *, alone: bool) -> str:
        if call["name"] not in self.tools:
            raise ToolError(f"There is no such tool. You have: {', '.join(self.tools)}.")
        if call["name"] == RESULT_TOOL and not alone:
            raise ToolError("Read what your other calls returned, then call this on its own.")
        return self.tools[call["name"]].run(call["input"])

    def _accept(self, result: ModelT) -> str:
        if self._brief.check and (complaint := self._brief.check(result)):
            raise ToolError(complaint)
        self.result = result
        return "Accepted."

    def _count_rejection(self, complaint: str) -> None:
        self._rejections += 1
        if self._rejections == MAX_REJECTIONS:
            raise SquadError(
                f"The {self._brief.role} handed in {MAX_REJECTIONS} results that could not be used "
                f"({shorten(one_line(complaint), 300)}). Run it again, or choose a stronger model."
            )


def _summary(call: Block) -> str:
    arguments = call["input"]
    values = [arguments.get("path"), *arguments.values()]
    subject = next((value for value in values if isinstance(value, str)), "")
    return shorten(one_line(f"{call['name']}: {subject}").removesuffix(":"), 160)
