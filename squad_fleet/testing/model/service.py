"""The scripted model's server: picks a script's next step, and sends it as the API would."""

import json
import re
import threading
from dataclasses import dataclass, replace
from typing import Self
from uuid import uuid4

from squad_fleet.core.host import Clock, SystemClock
from squad_fleet.testing.model.answers import error_answer, json_answer, stream_answer
from squad_fleet.testing.model.request import ModelRequest, PromptCache, is_blank, tokens_in
from squad_fleet.testing.model.steps import ScriptedFailure, ScriptedTurn, Step, truncated
from squad_fleet.testing.model.validation import image_errors, validation_errors
from squad_fleet.testing.server import HttpRequest, HttpResponse, LoopbackServer

KEY = "dummy-key-of-the-scripted-model"
_MAX_REQUEST_BYTES = 32_000_000
_THINKING_TOKENS = 120
_COMPLETE = {"end_turn", "pause_turn"}
_UNUSABLE = {"max_tokens", "schema_enforcement_failed"}
ScriptPosition = tuple["ScriptedConversation", int]
"""A conversation, and the index of its next step."""


class ScriptedModel:
    """A Messages API that follows scripts, and keeps every request for a test to look at.

    Give `env` to the code under test.
    """

    def __init__(self, clock: Clock | None = None) -> None:
        self.requests: list[ModelRequest] = []
        self.latency = 0.0
        """Real seconds before each answer."""
        self.workspace: str | None = None
        """If it is set, the key spans workspaces, and each request must name this one."""
        self._scripts = ScriptChooser()
        self._cache = PromptCache(clock or SystemClock())
        self._stop_reasons: dict[str, str] = {}
        self._positions: dict[str, ScriptPosition] = {}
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
        """Stop the server."""
        self._server.close()

    def script(self, role: str, *steps: Step, when: str = "") -> None:
        """Add one conversation of `role`, for a system prompt or task that holds `when`."""
        self._scripts.written.append(RoleScript(role, steps, when))

    @property
    def conversations(self) -> list[str]:
        """The role of each conversation that began, in order."""
        return [each.script.role for each in self._scripts.started]

    @property
    def finished(self) -> list[str]:
        """The role of each conversation that reached the end of its script."""
        return [each.script.role for each in self._scripts.started if each.finished]

    def requests_of(self, role: str) -> list[ModelRequest]:
        """Return the requests that a script of `role` answered, in order."""
        return [request for request in self.requests if request.role == role]

    def handle(self, http: HttpRequest) -> HttpResponse:
        """Answer one HTTP request, after checking its key, path, model and body."""
        response = self._respond(http)
        response.headers["request-id"] = f"req_{len(self.requests):04}"
        return response

    def _respond(self, http: HttpRequest) -> HttpResponse:
        if len(http.body) > _MAX_REQUEST_BYTES:
            return error_answer(ScriptedFailure(413, "Request exceeds the maximum size"))
        if http.headers.get("authorization") != f"Bearer {KEY}":
            return error_answer(ScriptedFailure(401, "invalid API key"))
        if self.workspace and http.headers.get("anthropic-workspace-id") != self.workspace:
            return error_answer(ScriptedFailure(400, "anthropic-workspace-id is required"))
        if http.method != "POST" or http.path.removesuffix("/count_tokens") != "/v1/messages":
            return error_answer(ScriptedFailure(404, "Not found"))
        request = ModelRequest(json.loads(http.body))
        if "claude-" not in request.body.get("model", ""):
            return error_answer(ScriptedFailure(404, f"model: {request.body.get('model')}"))
        if http.path.endswith("/count_tokens"):
            if problem := next(image_errors(request), None):
                return error_answer(ScriptedFailure(400, problem))
            return json_answer(200, {"input_tokens": request.message_ends[-1].tokens})
        answer = self._answer(request)
        SystemClock().sleep(self.latency)
        if isinstance(answer, ScriptedFailure):
            return error_answer(answer)
        return stream_answer(request, answer)

    def _answer(self, request: ModelRequest) -> ScriptedTurn | ScriptedFailure:
        with self._lock:
            self.requests.append(request)
            if problem := next(validation_errors(request, self._stop_reasons), None):
                return ScriptedFailure(400, problem)
            position = self._position_of(request)
        if position is None:
            return ScriptedFailure(400, f"No script is for: {request.instructions[:60]}")
        conversation, index = position
        script = conversation.script
        request.role = script.role
        if index == len(script.steps):
            problem = f"The {script.role}'s script ran out at: {request.last_output}"
            return ScriptedFailure(400, problem)
        step = script.steps[index]
        answer = step(request) if callable(step) else step
        with self._lock:
            conversation.finished = index + 1 == len(script.steps)
            if isinstance(answer, ScriptedTurn):
                answer = self._billed(request, _completed(answer))
            self._remember(request, answer, (conversation, index + 1))
        return answer

    def _position_of(self, request: ModelRequest) -> ScriptPosition | None:
        for end in reversed(request.message_ends):
            if end.digest in self._positions:
                return self._positions.pop(end.digest)
        conversation = self._scripts.start(request)
        return (conversation, 0) if conversation else None

    def _billed(self, request: ModelRequest, turn: ScriptedTurn) -> ScriptedTurn:
        wanted = turn.output_tokens or _THINKING_TOKENS + sum(map(tokens_in, turn.blocks))
        allowed = request.body["max_tokens"]
        request.usage = self._cache.bill(request) | {"output_tokens": min(wanted, allowed)}
        return truncated(turn) if wanted > allowed else turn

    def _remember(
        self,
        request: ModelRequest,
        answer: ScriptedTurn | ScriptedFailure,
        position: ScriptPosition,
    ) -> None:
        end = request.message_ends[-1]
        if isinstance(answer, ScriptedFailure) or answer.fault or answer.stop_reason in _UNUSABLE:
            if not position[0].finished:  # the caller comes back without this reply
                self._positions[end.digest] = position
            return
        kept = [block for block in answer.blocks if not is_blank(block)]
        if answer.stop_reason in _COMPLETE and all(block["type"] == "thinking" for block in kept):
            self._positions[end.digest] = position  # the caller may leave out a blank reply
        for block in kept:
            end = end.extended("assistant", block)
        self._stop_reasons[end.digest] = answer.stop_reason
        self._positions[end.digest] = position


@dataclass(eq=False)
class RoleScript:
    """The replies of one conversation, and which requests may start it."""

    role: str
    steps: tuple[Step, ...]
    when: str

    def fits(self, request: ModelRequest) -> bool:
        """Tell whether the request addresses this role and holds the text `when`."""
        address = rf"You are the {re.escape(self.role)}(?![\w-])"
        addressed = re.match(address, request.instructions, re.IGNORECASE)
        return bool(addressed) and self.when in f"{request.system}\n{request.task}"


@dataclass(eq=False)
class ScriptedConversation:
    """One use of a script, known by the digest of its first message."""

    script: RoleScript
    opening: str
    finished: bool = False


class ScriptChooser:
    """All scripts, and the choice of the one that a new conversation follows."""

    def __init__(self) -> None:
        self.written: list[RoleScript] = []
        self.started: list[ScriptedConversation] = []

    def start(self, request: ModelRequest) -> ScriptedConversation | None:
        """Begin a conversation with the most specific script that fits, if any does."""
        fitting = [script for script in self.written if script.fits(request)]
        if not fitting:
            return None
        closest = max(map(_specificity, fitting))
        fitting = [script for script in fitting if _specificity(script) == closest]
        opening = request.message_ends[0].digest
        self.started.append(ScriptedConversation(self._choose(fitting, opening), opening))
        return self.started[-1]

    def _choose(self, fitting: list[RoleScript], opening: str) -> RoleScript:
        earlier = [each for each in self.started if each.script in fitting]
        if earlier and self._is_rerun_of(earlier[-1], opening):
            return earlier[-1].script
        used = {each.script for each in earlier}
        unused = [script for script in fitting if script not in used]
        alike = [each.script for each in earlier if each.opening == opening]
        return (unused or alike or [earlier[-1].script])[0]

    def _is_rerun_of(self, last: ScriptedConversation, opening: str) -> bool:
        """Tell whether the caller was killed midway, or before it could keep the result."""
        related = [each for each in self.started if each.script.when in {"", last.script.when}]
        return not last.finished or (last.opening == opening and related[-1] is last)


def _specificity(script: RoleScript) -> tuple[int, bool]:
    return len(script.role), bool(script.when)


def _completed(turn: ScriptedTurn) -> ScriptedTurn:
    """Add ids to a turn's calls, and the empty, signed thinking block of current models."""
    thinking = {"type": "thinking", "thinking": "", "signature": uuid4().hex}
    blocks = (
        block | {"id": f"toolu_{uuid4().hex[:24]}"} if block["type"] == "tool_use" else block
        for block in turn.blocks
    )
    return replace(turn, blocks=(thinking, *blocks))
