"""Chooses the script that a new conversation follows."""

import json
import re
import threading
from dataclasses import dataclass, replace
from typing import Self
from uuid import uuid4

from squad_fleet.core.host import Clock, SystemClock
from squad_fleet.testing.model import responses
from squad_fleet.testing.model.request import ModelRequest, PromptCache, tokens_in
from squad_fleet.testing.model.steps import ScriptedFailure, ScriptedTurn, Step, truncated
from squad_fleet.testing.model.validation import validation_errors
from squad_fleet.testing.server import HttpRequest, HttpResponse, LoopbackServer


@dataclass(eq=False)
class RoleScript:
    role: str
    steps: tuple[Step, ...]
    when: str

    def fits(self, request: ModelRequest) -> bool:
        addressed = re.match(rf"You are the {re.escape(self.role)}(?![\w-])", request.system, re.I)
        return bool(addressed) and self.when in f"{request.system}\n{request.task}"


@dataclass(eq=False)
class ScriptedConversation:
    script: RoleScript
    opening: str
    finished: bool = False


class ScriptChooser:
    def __init__(self) -> None:
        self.written: list[RoleScript] = []
        self.started: list[ScriptedConversation] = []

    def start(self, request: ModelRequest) -> ScriptedConversation | None:
        fitting = [script for script in self.written if script.fits(request)]
        if not fitting:
            return None
        closest = max(map(_closeness, fitting))
        fitting = [script for script in fitting if _closeness(script) == closest]
        opening = request.message_ends[0].digest
        self.started.append(ScriptedConversation(self._choose(fitting, opening), opening))
        return self.started[-1]

    def _choose(self, fitting: list[RoleScript], opening: str) -> RoleScript:
        earlier = [talk for talk in self.started if talk.script in fitting]
        if earlier and self._is_rerun_of(earlier[-1], opening):
            return earlier[-1].script
        used = {talk.script for talk in earlier}
        unused = [script for script in fitting if script not in used]
        alike = [talk.script for talk in earlier if talk.opening == opening]
        return (unused or alike or [earlier[-1].script])[0]

    def _is_rerun_of(self, last: ScriptedConversation, opening: str) -> bool:
        """Its caller was killed midway, or just after the result and before keeping it."""
        related = [talk for talk in self.started if talk.script.when in {"", last.script.when}]
        return not last.finished or (last.opening == opening and related[-1] is last)


def _closeness(script: RoleScript) -> tuple[int, bool]:
    return len(script.role), bool(script.when)


# SEAM: The scripted model's server: checks each request, and answers with the next step of a
# SEAM: script.
KEY = "dummy-key-of-the-scripted-model"
_THINKING_TOKENS = 120
_UNUSABLE = {"max_tokens", "schema_enforcement_failed"}

Place = tuple[ScriptedConversation, int]
"""A conversation, and the index of its next step."""


class ScriptedModel:
    def __init__(self, clock: Clock | None = None) -> None:
        self.requests: list[ModelRequest] = []
        self.latency = 0.0
        """Real seconds before each answer."""
        self._scripts = ScriptChooser()
        self._cache = PromptCache(clock or SystemClock())
        self._stop_reasons: dict[str, str] = {}
        self._places: dict[str, Place] = {}
        """Where a request goes on, by the digest of a history that it starts with."""
        self._lock = threading.Lock()
        self._server = LoopbackServer(self.handle)
        self.url = self._server.url
        self.env = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._server.close()

    def script(self, role: str, *steps: Step, when: str = "") -> None:
        """Adds one conversation of `role`, for a system prompt or task that holds `when`."""
        self._scripts.written.append(RoleScript(role, steps, when))

    @property
    def conversations(self) -> list[str]:
        """The role of each conversation that began, in order."""
        return [talk.script.role for talk in self._scripts.started]

    @property
    def finished(self) -> list[str]:
        """The role of each conversation that reached the end of its script."""
        return [talk.script.role for talk in self._scripts.started if talk.finished]

    def requests_of(self, role: str) -> list[ModelRequest]:
        return [request for request in self.requests if request.role == role]

    def handle(self, http: HttpRequest) -> HttpResponse:
        if http.headers.get("authorization") != f"Bearer {KEY}":
            return responses.error_answer(ScriptedFailure(401, "invalid API key"))
        if http.method != "POST" or http.path.removesuffix("/count_tokens") != "/v1/messages":
            return responses.error_answer(ScriptedFailure(404, "Not found"))
        request = ModelRequest(json.loads(http.body))
        if "claude-" not in request.body.get("model", ""):
            return responses.error_answer(
                ScriptedFailure(404, f"model: {request.body.get('model')}")
            )
        if http.path.endswith("/count_tokens"):
            return responses.json_answer(200, {"input_tokens": request.message_ends[-1].tokens})
        answer = self._answer(request)
        SystemClock().sleep(self.latency)
        return (
            responses.error_answer(answer)
            if isinstance(answer, ScriptedFailure)
            else responses.streamed_answer(request, answer)
        )

    def _answer(self, request: ModelRequest) -> ScriptedTurn | ScriptedFailure:
        with self._lock:
            self.requests.append(request)
            if objection := next(validation_errors(request, self._stop_reasons), None):
                return ScriptedFailure(400, objection)
            place = self._place_of(request)
        if place is None:
            return ScriptedFailure(400, f"No script is for: {request.system[:60]}")
        conversation, index = place
        script = conversation.script
        request.role = script.role
        if index == len(script.steps):
            return ScriptedFailure(
                400, f"The {script.role}'s script ran out at: {request.last_output}"
            )
        step = script.steps[index]
        answer = step(request) if callable(step) else step
        with self._lock:
            conversation.finished = index + 1 == len(script.steps)
            if isinstance(answer, ScriptedTurn):
                answer = self._billed(request, _completed(answer))
            self._remember(request, answer, (conversation, index + 1))
        return answer

    def _place_of(self, request: ModelRequest) -> Place | None:
        for end in reversed(request.message_ends):
            if end.digest in self._places:
                return self._places.pop(end.digest)
        conversation = self._scripts.start(request)
        return (conversation, 0) if conversation else None

    def _billed(self, request: ModelRequest, turn: ScriptedTurn) -> ScriptedTurn:
        wanted = turn.output_tokens or _THINKING_TOKENS + sum(map(tokens_in, turn.blocks))
        allowed = request.body["max_tokens"]
        request.usage = self._cache.bill(request) | {"output_tokens": min(wanted, allowed)}
        return truncated(turn) if wanted > allowed else turn

    def _remember(
        self, request: ModelRequest, answer: ScriptedTurn | ScriptedFailure, place: Place
    ) -> None:
        end = request.message_ends[-1]
        if isinstance(answer, ScriptedFailure) or answer.fault or answer.stop_reason in _UNUSABLE:
            if not place[0].finished:  # the caller comes back without this reply
                self._places[end.digest] = place
            return
        for block in answer.blocks:
            end = end.extended("assistant", block)
        self._stop_reasons[end.digest] = answer.stop_reason
        self._places[end.digest] = place


def _completed(turn: ScriptedTurn) -> ScriptedTurn:
    """With ids for its calls, after the empty, signed thinking block of current models."""
    thinking = {"type": "thinking", "thinking": "", "signature": uuid4().hex}
    blocks = (
        block | {"id": f"toolu_{uuid4().hex[:24]}"} if block["type"] == "tool_use" else block
        for block in turn.blocks
    )
    return replace(turn, blocks=(thinking, *blocks))
