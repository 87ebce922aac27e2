"""The agent loop: ask the model, run its tool calls, and go on until it hands in a result."""

from typing import Any, Generic

from squad_fleet.agent.messages import (
    CONTEXT_FULL,
    IMAGE_REFUSED,
    Block,
    MessageHistory,
    tool_result,
)
from squad_fleet.agent.meter import LONGEST_REPLY, Meter
from squad_fleet.agent.model import AgentSpec, Model
from squad_fleet.agent.tools import MAX_OUTPUT, RESULT_TOOL, Tool, ToolError
from squad_fleet.core.errors import SquadError
from squad_fleet.core.escape import one_line
from squad_fleet.core.models import ModelT
from squad_fleet.core.templates import prompt
from squad_fleet.core.text import head_and_tail, shorten

MAX_CONTEXTS = 3
MAX_IDLE_TURNS = 4
MAX_REJECTIONS = 5
# The stop reasons after which only a fresh context can help, each with its cause and our advice.
_NEEDS_FRESH_CONTEXT = {
    "refusal": ("the model declined to go on", "Reword the task, or choose another model."),
    CONTEXT_FULL: ("the model's context is full", "Split the task into smaller ones."),
    IMAGE_REFUSED: (
        "the model could not read an image",
        "Remove the images from the task.",
    ),
}
_COMPLETE = {"tool_use", "end_turn", "stop_sequence", "pause_turn"}
_RESULT_DESCRIPTION = "Hand in your result. This ends your work, so call it last and on its own."


def run_agent(model: Model, meter: Meter, spec: AgentSpec[ModelT]) -> ModelT:
    """Let the model work with its tools until it hands in a valid result.

    A context that is full or refused is replaced by a fresh one, which is told of the calls so far.
    Raises CapReached if the meter allows no more calls, and SquadError if the model gets nowhere.
    """
    runner = ToolRunner(spec)
    system = prompt("agent", "system", system=spec.system, result_tool=RESULT_TOOL)
    task, images = spec.task, spec.images
    for _ in range(MAX_CONTEXTS):
        history = MessageHistory(system, list(runner.tools.values()), task, images)
        stop_reason = _run_context(model, meter, runner, history)
        if runner.result is not None:
            return runner.result
        cause, advice = _NEEDS_FRESH_CONTEXT[stop_reason]
        if stop_reason != "refusal" and not runner.done:  # the opening itself was too much
            images = ()
        left_out = len(spec.images) - len(images)
        spec.progress(f"{cause}; the images are left out" if left_out else cause)
        note = prompt("agent", "fresh_context", cause=cause, done=runner.done, left_out=left_out)
        task = f"{spec.task}\n\n{note}"
    raise SquadError(f"The {spec.role} stopped in {MAX_CONTEXTS} contexts: {cause}. {advice}")


def _run_context(
    model: Model, meter: Meter, runner: "ToolRunner[Any]", history: MessageHistory
) -> str:
    """Take turns until there is a result or the context is unusable, and return the stop reason."""
    idle_turns = 0
    while idle_turns < MAX_IDLE_TURNS:
        reply = model.reply(runner.spec, history, meter)
        # A reply that only lacked the money to finish is for the meter to stop.
        if reply.stop_reason != "max_tokens" or reply.tokens.output >= LONGEST_REPLY:
            idle_turns += 1
        if reply.stop_reason in _NEEDS_FRESH_CONTEXT:
            return reply.stop_reason
        if reply.stop_reason not in _COMPLETE:  # cut off or malformed, so none of its calls may run
            history.add_reminder(prompt("agent", "discarded", reason=reply.stop_reason))
            continue
        history.add_reply(reply.content, reply.tokens.total)
        if reply.calls:
            history.add_answer(runner.answer(reply.calls))
            if runner.result is not None:
                return reply.stop_reason
            idle_turns = 0
        elif reply.stop_reason != "pause_turn":  # a paused turn goes back as it is
            history.add_reminder(prompt("agent", "no_result", result_tool=RESULT_TOOL))
    raise SquadError(
        f"The {runner.spec.role} replied {MAX_IDLE_TURNS} times without a usable tool call or a "
        "result. Run it again, or choose a stronger model."
    )


class ToolRunner(Generic[ModelT]):
    """Runs an agent's tool calls, and takes its result through one more tool."""

    def __init__(self, spec: AgentSpec[ModelT]) -> None:
        submit = Tool.of(RESULT_TOOL, _RESULT_DESCRIPTION, spec.result, self._accept)
        self.tools = {tool.name: tool for tool in [*spec.tools, submit]}
        self.result: ModelT | None = None
        self.done: list[str] = []
        """A line for each call so far."""
        self.spec = spec
        self._rejections = 0

    def answer(self, calls: list[Block]) -> list[Block]:
        """Run the calls of one reply in order, and return a tool result for each."""
        return [self._answer(call, alone=len(calls) == 1) for call in calls]

    def _answer(self, call: Block, *, alone: bool) -> Block:
        summary = _describe(call)
        if call["name"] != RESULT_TOOL:
            self.spec.progress(summary)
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
        if complaint := self.spec.check(result):
            raise ToolError(complaint)
        self.result = result
        return "Accepted."

    def _count_rejection(self, complaint: str) -> None:
        self._rejections += 1
        if self._rejections == MAX_REJECTIONS:
            raise SquadError(
                f"The {self.spec.role} handed in {MAX_REJECTIONS} results that could not be used "
                f"({shorten(one_line(complaint), 300)}). Run it again, or choose a stronger model."
            )


def _describe(call: Block) -> str:
    arguments = call["input"]
    values = [arguments.get("path"), *arguments.values()]
    subject = next((value for value in values if isinstance(value, str)), "")
    return shorten(one_line(f"{call['name']}: {subject}").removesuffix(":"), 160)
