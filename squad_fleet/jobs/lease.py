"""The right to work on one issue, kept in the issue's ref beside its checkpoints."""

import uuid
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, Field

from squad_fleet.core.errors import SquadError, Unfinished
from squad_fleet.core.files import Files, read_text
from squad_fleet.core.host import Host
from squad_fleet.core.locks import is_unlocked, lock_file, locked
from squad_fleet.core.models import validate_stored
from squad_fleet.core.parsers import parse_json
from squad_fleet.git.state import StateRef
from squad_fleet.git.store import Edits

LEASE_FILE = "lease.json"
DEFAULT_LEASE_TIME = timedelta(hours=1)


class LeaseHeld(Unfinished):
    """Another run is at work."""


class LeaseLost(Unfinished):
    """Another run took over, or the ref was deleted."""


class LeaseRecord(BaseModel):
    version: Literal[1] = 1
    id: str = Field(pattern=r"^[0-9a-f]{32}$")
    expires: AwareDatetime
    actions_run: str = ""
    actions_attempt: int = 0
    stop: str | None = None
    """Why this holder was asked to stop."""
    deaths: int = 0
    """How many holders in a row have died before this one, with nothing saved since."""


class Lease:
    """Entering takes it, or raises LeaseHeld. Leaving releases it."""

    files: Files
    """The ref as this run last saw it."""

    def __init__(self, ref: StateRef, host: Host, duration: timedelta = DEFAULT_LEASE_TIME) -> None:
        self._ref, self._host, self._duration = ref, host, duration
        self._id = uuid.uuid4().hex
        self._held: LeaseRecord | None = None
        self._alive = ExitStack()

    @property
    def deaths(self) -> int:
        return self._held.deaths if self._held else 0

    def __enter__(self) -> Self:
        # The system drops this lock when we die, which tells a rerun here that it need not wait.
        self._alive.enter_context(locked(lock_file(_lock_file(self._id, self._host))))
        try:
            self._saw(self._ref.update(self._take, "Take the lease"))
        except BaseException as error:
            self._leave(forget=isinstance(error, LeaseHeld))
            raise
        return self

    def __exit__(self, *error: object) -> None:
        try:
            if self._held:
                with suppress(SquadError):  # it then expires; the work's own outcome matters more
                    self.write({}, "Release the lease", release=True)
        finally:
            self._leave(forget=not self._held)

    def write(
        self, edits: Edits, message: str, release: bool = False, *, mid_step: bool = False
    ) -> None:
        """One push that saves `edits` and renews the lease, or releases it.

        A write in the middle of a step does not end a row of deaths at that step.
        """

        def change(files: Files) -> Edits:
            ours = self._ours(files)
            renewed = self._renewed(ours.stop, deaths=0 if edits and not mid_step else ours.deaths)
            return {**edits, LEASE_FILE: None if release else renewed}

        self._saw(self._ref.update_own(change, message))

    def renew(self) -> None:
        """Pushes only once half the time is used up, so it can be called often."""
        if self._held and self._held.expires - self._host.clock.now() < self._duration / 2:
            self.write({}, "Renew the lease")

    def stop_requested(self) -> str | None:
        """Looks at the ref, and gives the reason if someone asked this run to stop."""
        self.files = self._ref.read()
        return self._ours(self.files).stop

    def _take(self, files: Files) -> Edits:
        if holder := live_holder(files, self._host):
            raise LeaseHeld(
                "Another run is working on this. Wait for it to end; if it has died, "
                f"its lease expires at {holder.expires:%Y-%m-%d %H:%M} UTC."
            )
        dead = _holder(files)
        return {LEASE_FILE: self._renewed(stop=None, deaths=dead.deaths + 1 if dead else 0)}

    def _renewed(self, stop: str | None, deaths: int) -> str:
        run, attempt = _actions_run(self._host)
        expires = self._host.clock.now() + self._duration
        holder = LeaseRecord(
            id=self._id,
            expires=expires,
            actions_run=run,
            actions_attempt=attempt,
            stop=stop,
            deaths=deaths,
        )
        return holder.model_dump_json()

    def _ours(self, files: Files) -> LeaseRecord:
        holder = _holder(files)
        if holder is None or holder.id != self._id:
            self._held = None
            raise LeaseLost("This run no longer holds its lease, so it stopped without writing.")
        return holder

    def _saw(self, files: Files) -> None:
        self.files, self._held = files, _holder(files)

    def _leave(self, forget: bool) -> None:
        if forget:
            _lock_file(self._id, self._host).unlink(missing_ok=True)
        self._alive.close()


def live_holder(files: Files, host: Host) -> LeaseRecord | None:
    """Who holds the lease, unless it has expired or its holder is known to be dead."""
    holder = _holder(files)
    expired = holder is None or holder.expires <= host.clock.now()
    return None if holder is None or expired or _has_died(holder, host) else holder


def request_stop(ref: StateRef, host: Host, reason: str) -> bool:
    """Needs no lease. False if no run is at work; a later run never sees the request."""

    def change(files: Files) -> Edits:
        holder = live_holder(files, host)
        asked = holder and holder.model_copy(update={"stop": reason or "stop"})
        return {LEASE_FILE: asked.model_dump_json()} if asked else {}

    return live_holder(ref.update(change, "Ask the run to stop"), host) is not None


def _holder(files: Files) -> LeaseRecord | None:
    if (text := read_text(files, LEASE_FILE)) is None:
        return None
    return validate_stored(LeaseRecord, parse_json(text, LEASE_FILE), LEASE_FILE)


def _has_died(holder: LeaseRecord, host: Host) -> bool:
    run, attempt = _actions_run(host)
    if run and run == holder.actions_run and attempt > holder.actions_attempt:
        return True
    return is_unlocked(_lock_file(holder.id, host))  # on another machine, there is no file


def _actions_run(host: Host) -> tuple[str, int]:
    attempt = host.env.get("GITHUB_RUN_ATTEMPT", "")
    return host.env.get("GITHUB_RUN_ID", ""), int(attempt) if attempt.isdecimal() else 0


def _lock_file(id: str, host: Host) -> Path:
    return host.cache_dir / "leases" / id
