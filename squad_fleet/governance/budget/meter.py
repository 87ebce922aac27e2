"""Holds a run to the limits of the squads that govern it."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from squad_fleet.agent.meter import Allowance, CallBudget, Meter
from squad_fleet.agent.settings import ModelSettings
from squad_fleet.core.errors import LimitReached, Refused, SquadError, Unfinished
from squad_fleet.core.gate import BUDGET_SPEND, Gate, PolicyAction
from squad_fleet.core.host import Host
from squad_fleet.core.text import dollars, slug
from squad_fleet.governance.budget.ledger import SpendLedger, SpendRecord
from squad_fleet.governance.rules import Rules

# No call starts after `max_minutes`; this is for the last call and what follows it.
_GRACE = timedelta(minutes=30)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MeteredWork:
    """What a run's spend is recorded under."""

    purpose: str
    issue: int | None = None
    squad: str | None = None


class BudgetMeter(Meter):
    """A meter that reserves at the first model call, so that a run without one costs nothing."""

    def __init__(
        self,
        host: Host,
        settings: ModelSettings,
        rules: Rules,
        ledger: SpendLedger,
        gate: Gate,
        work: MeteredWork,
    ) -> None:
        super().__init__(settings, host.clock)
        self._host, self._rules, self._ledger = host, rules, ledger
        self._gate, self._work = gate, work
        self._run: SpendRecord | None = None
        self._started = False
        self._one_at_a_time = threading.Lock()
        self._squads = rules.governing(work.squad)
        self._reserves = any(squad.limits.by_period for squad in self._squads)
        for squad in self._squads:
            if work.squad and squad.name == self._squads[0].name and not squad.active:
                raise Refused(f"Squad {squad.name} is paused. Change `status` in {squad.path}.")
            if (most := squad.limits.per_run) is not None:
                name = f"the limit for one run of squad {squad.name}"
                self.narrow(Allowance(most, name, "Raise it in SQUAD.md."))

    @contextmanager
    def call(self, role: str, model: str, most_input: int) -> Iterator[CallBudget]:
        """Meter one model call. The first also passes the gate and reserves the run's budget."""
        with self._one_at_a_time:
            run = self._run if self._run and self._started else self._start()
        try:
            with super().call(role, model, most_input) as call_budget:
                yield call_budget
        finally:
            if not self._reserves and self.usage.calls:  # else a kill would leave no trace
                with self._one_at_a_time:
                    self._ledger.outbox.keep(run.becoming("running", self.usage))

    def settle(self, error: BaseException | None) -> None:
        """Record the run's spend and outcome, and give back the rest of its reservation.

        This never fails the run: a reservation that stands is the safe side of the limit.
        """
        if not self._run or not (self._reserves or self.usage.calls):
            return
        outcome = "unfinished" if isinstance(error, Unfinished) else "failed" if error else "done"
        # A signal can arrive while other threads still wait for their answers.
        spent, usage = self.close(), self.usage
        if self._reserves and usage.unpriced_tokens:
            spent = self.budget
        ended = {"dollars": spent, "outcome": outcome, "until": self._clock.now()}
        try:
            self._ledger.settle(self._run.becoming("settled", usage, **ended))
        except (SquadError, OSError) as failure:
            _log.debug("The spend was not settled: %r", failure)
            if self._reserves:
                self._host.progress(f"The spend is kept here until the next run: {failure}")

    def _start(self) -> SpendRecord:
        work, most = self._work, self.budget
        about = f"Spend up to {dollars(most)} on one run ({work.purpose})"
        action = PolicyAction(BUDGET_SPEND, about, about, work.issue, 0, cost_usd=most)
        with self._gate.permit(action):
            # Set first, so that a reservation whose answer never comes is still given back.
            self._run = run = self._run or self._new_run()
            try:
                if self._reserves:
                    self.narrow(self._ledger.reserve(self._rules, run))
            except LimitReached:
                self._run = None
                raise
        self._started = True
        return run

    def _new_run(self) -> SpendRecord:
        work = self._work
        parts = [slug(work.purpose), work.issue, uuid.uuid4().hex[:12]]
        name = "-".join(str(part) for part in parts if part)
        return SpendRecord(
            id=f"{name}.reserved",
            at=self._clock.now(),
            name=name,
            state="reserved",
            purpose=work.purpose,
            squad=self._squads[0].name if work.squad else None,
            issue=work.issue,
            dollars=self.budget,
            until=self._deadline + _GRACE,
        )
