"""What tokens cost."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from squad_fleet.agent.settings import ModelSettings, Price, model_id
from squad_fleet.agent.usage import Tokens, Usage, UsageLine
from squad_fleet.core.errors import Unfinished
from squad_fleet.core.host import Clock
from squad_fleet.core.text import counted, dollars

_PROVIDER_IDS = {"anthropic": "anthropic", "bedrock": "aws", "vertex": "google"}


def token_cost(settings: ModelSettings, model: str, tokens: Tokens) -> float | None:
    """Dollars, at the configured price or else the published one; None if there is neither."""
    prices = {model_id(name, settings.provider): price for name, price in settings.prices.items()}
    if model in prices:
        return _at_price(prices[model], tokens)
    return _as_published(settings.provider, model, tokens)


def _at_price(price: Price, tokens: Tokens) -> float:
    cache_read = price.input / 10 if price.cache_read is None else price.cache_read
    reading = (tokens.input + 1.25 * tokens.cache_write) * price.input
    return (reading + tokens.cache_read * cache_read + tokens.output * price.output) / 1_000_000


def _as_published(provider: str, model: str, tokens: Tokens) -> float | None:
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=tokens.total - tokens.output,  # here it includes the cached ones
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        output_tokens=tokens.output,
    )
    try:
        price = genai_prices.calc_price(usage, model, provider_id=_PROVIDER_IDS[provider])
    except LookupError:
        return None
    return float(price.total_price)


# SEAM: Holds a run to its caps, by setting aside the worst that a call can cost before it starts.
LONGEST_REPLY = 32_000
# Thinking counts as output, so a reply with less room than this would only be cut off.
SHORTEST_REPLY = 1_000

Cap = Literal["dollars", "allowance", "turns", "time", "tokens"]


class CapReached(Unfinished):
    """The next model call would not fit. The work so far is untouched."""

    def __init__(self, cap: Cap, message: str) -> None:
        super().__init__(message)
        self.cap = cap


@dataclass(frozen=True)
class Allowance:
    """What a wider limit, such as an issue's or a day's, has left for this run."""

    dollars: float
    name: str
    """Such as `the daily limit`."""
    advice: str
    """A sentence on how to get more."""


@dataclass(eq=False)
class CallBudget:
    """Leave to make one call. The caller sets `used` as soon as it knows of any use."""

    max_tokens: int
    worst: UsageLine
    used: Tokens | None = None
    broke_off: bool = False
    """The reply ended before its output was counted, so `used` may be too little."""


class Meter:
    def __init__(
        self, settings: ModelSettings, clock: Clock, allowance: Allowance | None = None
    ) -> None:
        self.usage = Usage()
        self._settings = settings
        self._clock = clock
        self._allowance: Allowance | None = None
        self.budget = settings.budget
        self._deadline = clock.now() + timedelta(minutes=settings.max_minutes)
        self._open: list[CallBudget] = []
        self._in_doubt: list[UsageLine] = []
        self._settled = threading.Condition()
        if allowance:
            self.narrow(allowance)

    def narrow(self, allowance: Allowance) -> None:
        """The least of all allowances holds."""
        if allowance.dollars < self.budget:
            self._allowance, self.budget = allowance, allowance.dollars

    def close(self) -> float:
        """Lets no more calls start. Gives the dollars spent, unsettled calls at their worst."""
        with self._settled:
            self._deadline = self._clock.now()
            return self._at_worst().dollars

    @contextmanager
    def call(self, role: str, model: str, most_input: int) -> Iterator[CallBudget]:
        """Raises CapReached unless a call with up to `most_input` tokens fits under every cap."""
        grant = self._reserve(role, model, most_input)
        try:
            yield grant
        finally:
            with self._settled:
                self._open.remove(grant)
                if grant.used:
                    self.usage += Usage(lines=(self._line(role, model, grant.used),))
                if grant.used and grant.broke_off:
                    unseen = Tokens(output=grant.max_tokens - grant.used.output)
                    self._in_doubt.append(self._line(role, model, unseen, calls=0))
                self._settled.notify_all()

    def _reserve(self, role: str, model: str, most_input: int) -> CallBudget:
        def worst(output: int) -> UsageLine:
            # The cache may have expired, and writing it anew is the dearest way to be read.
            return self._line(role, model, Tokens(cache_write=most_input, output=output))

        with self._settled:
            # What other threads have set aside mostly comes back, so it is worth waiting for.
            while self._open and self._exceeded(worst(LONGEST_REPLY)):
                self._settled.wait()
            max_tokens = LONGEST_REPLY
            while cap := self._exceeded(worst(max_tokens)):
                max_tokens //= 2
                if max_tokens < SHORTEST_REPLY:
                    raise CapReached(cap, self._explain(cap, model))
            self._open.append(CallBudget(max_tokens, worst(max_tokens)))
            return self._open[-1]

    def _line(self, role: str, model: str, tokens: Tokens, calls: int = 1) -> UsageLine:
        price = token_cost(self._settings, model, tokens)
        return UsageLine(role=role, model=model, calls=calls, tokens=tokens, dollars=price)

    def _at_worst(self, *more: UsageLine) -> Usage:
        open_calls = (grant.worst for grant in self._open)
        return Usage(lines=(*self.usage.lines, *self._in_doubt, *open_calls, *more))

    def _exceeded(self, call: UsageLine) -> Cap | None:
        worst = self._at_worst(call)
        if self._clock.now() >= self._deadline:
            return "time"
        if worst.calls > self._settings.max_turns:
            return "turns"
        if worst.dollars >= self.budget:
            return "allowance" if self._allowance else "dollars"
        if worst.unpriced_tokens > self._settings.max_unpriced_tokens:
            return "tokens"
        return None

    def _explain(self, cap: Cap, model: str) -> str:
        settings, spent = self._settings, dollars(self.usage.dollars)
        if cap == "allowance" and self._allowance:
            left = dollars(max(self.budget, 0))
            return (
                f"The next model call could go over {self._allowance.name}, which had {left} left "
                f"for this run ({spent} spent). {self._allowance.advice}"
            )
        cause, key = {
            "dollars": (
                f"The next model call could go over the budget of {dollars(settings.budget)} "
                f"({spent} spent)",
                "budget",
            ),
            "turns": (
                f"The run has made its {counted(settings.max_turns, 'model call')}",
                "max_turns",
            ),
            "time": (
                f"The run has reached its {settings.max_minutes:g}-minute limit",
                "max_minutes",
            ),
            "tokens": (
                f"{model} has no known price, and its next call could go over the cap of "
                f"{settings.max_unpriced_tokens:,} tokens",
                "max_unpriced_tokens",
            ),
        }[cap]
        other_way = ", or give the model a price under `prices`" if cap == "tokens" else ""
        return f"{cause}. Raise `{key}` in .squad/config.toml{other_way}."
