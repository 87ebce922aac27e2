"""Runs a role's tool calls, and takes its result."""

from typing import Any, Generic

from squad_fleet.agent.messages import (
    CONTEXT_FULL,
    IMAGE_REFUSED,
    Block,
    MessageHistory,
    text_block,
    tool_result,
)
from squad_fleet.agent.meter import LONGEST_REPLY, Meter
from squad_fleet.agent.model import Model
from squad_fleet.agent.spec import AgentSpec
from squad_fleet.agent.tools import RESULT_TOOL, Tool, ToolError
from squad_fleet.core.errors import SquadError
from squad_fleet.core.escape import one_line
from squad_fleet.core.models import ModelT
from squad_fleet.core.templates import prompt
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


# SEAM: The agent loop: ask the model, run its calls, and go on until it hands in a result.
MAX_CONTEXTS = 3
MAX_IDLE_TURNS = 4
_DEAD_ENDS = {
    "refusal": ("the model declined to go on", "Reword the task, or choose another model."),
    CONTEXT_FULL: ("the model's context is full", "Split the task into smaller ones."),
    IMAGE_REFUSED: ("the model could not read an image", "Remove the images from the task."),
}
_WHOLE = {"tool_use", "end_turn", "stop_sequence", "pause_turn"}


def run_agent(model: Model, meter: Meter, brief: AgentSpec[ModelT]) -> ModelT:
    toolbox = ToolRunner(brief)
    system = prompt("agent", "system", system=brief.system, result_tool=RESULT_TOOL)
    task, images = brief.task, brief.images
    for _ in range(MAX_CONTEXTS):
        history = MessageHistory(system, list(toolbox.tools.values()), task, images)
        stop_reason = _work(model, meter, brief, toolbox, history)
        if toolbox.result is not None:
            return toolbox.result
        cause, advice = _DEAD_ENDS[stop_reason]
        if stop_reason != "refusal" and not toolbox.done:  # the opening itself was too much
            images = ()
        left_out = len(brief.images) - len(images)
        brief.report(f"{cause}; the images are left out" if left_out else cause)
        note = prompt("agent", "fresh_context", cause=cause, done=toolbox.done, left_out=left_out)
        task = f"{brief.task}\n\n{note}"
    raise SquadError(f"The {brief.role} stopped in {MAX_CONTEXTS} contexts: {cause}. {advice}")


def _work(
    model: Model,
    meter: Meter,
    brief: AgentSpec[Any],
    toolbox: ToolRunner[Any],
    history: MessageHistory,
) -> str:
    """Takes turns until there is a result or this context is a dead end; gives the stop reason."""
    idle_turns = 0
    while idle_turns < MAX_IDLE_TURNS:
        reply = model.reply(brief, history, meter)
        # A reply that only lacked the money to finish is for the meter to stop.
        if reply.stop_reason != "max_tokens" or reply.tokens.output >= LONGEST_REPLY:
            idle_turns += 1
        if reply.stop_reason in _DEAD_ENDS:
            return reply.stop_reason
        if reply.stop_reason not in _WHOLE:  # cut off or malformed, so none of its calls may run
            history.add_answer([text_block(prompt("agent", "discarded", reason=reply.stop_reason))])
            continue
        history.add_reply(reply.content, reply.tokens.total)
        if reply.calls:
            history.add_answer(toolbox.answer(reply.calls))
            if toolbox.result is not None:
                return reply.stop_reason
            idle_turns = 0
        elif reply.stop_reason != "pause_turn":  # a paused turn goes back as it is
            history.add_answer([text_block(prompt("agent", "no_result", result_tool=RESULT_TOOL))])
    raise SquadError(
        f"The {brief.role} replied {MAX_IDLE_TURNS} times without a usable tool call or a result. "
        "Run it again, or choose a stronger model."
    )
