"""The agent loop: ask the model, run its calls, and go on until it hands in a result."""

from typing import Any

from squad_fleet.agent.messages import MessageHistory, text_block
from squad_fleet.agent.meter import LONGEST_REPLY, Meter
from squad_fleet.agent.model import Model
from squad_fleet.agent.reply import CONTEXT_FULL, IMAGE_REFUSED
from squad_fleet.agent.spec import AgentSpec
from squad_fleet.agent.toolbox import ToolRunner
from squad_fleet.agent.tools import RESULT_TOOL
from squad_fleet.core.errors import SquadError
from squad_fleet.core.models import ModelT
from squad_fleet.core.templates import prompt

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
