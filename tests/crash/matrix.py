"""Plays a scenario undisturbed, and then compares each disturbed play with that one."""

import re
from difflib import unified_diff

from tests.crash import spend
from tests.crash.disturbances import KillAfter, KillBefore, Overtaken, Twins
from tests.crash.end_state import end_state, hide, without_closed_twins

_ROUNDING = 1e-6
_DONE_OR_WAITING = {0, 4}


class Matrix:
    def __init__(self, stage, scenario):
        self._stage, self._scenario = stage, scenario
        scenario.arrange(stage)
        stage.save()
        self._counted_before = spend.counted(stage.fake_github)
        stage.wind_back()
        scenario.play(stage)
        assert not (failures := list(self._failed_jobs())), failures
        scenario.check(stage.fake_github)
        self._end_state, self._conversations = (
            end_state(stage.fake_github),
            stage.model.conversations,
        )
        self._writes = _writes(stage.fake_github)

    @property
    def points(self):
        """The writes at which to strike, by their number."""
        writes = enumerate(self._writes, 1)
        return {number: write for number, write in writes if re.search(self._scenario.only, write)}

    def problems(self, kind, *number):
        """How the scenario ends differently with this disturbance, at the write of this number."""
        stage = self._stage
        stage.wind_back()
        stage.disturbance = kind(stage, *number)
        self._scenario.play(stage)
        if kind is Twins:
            self._scenario.after_a_race(stage)
        found = [
            *(self._missed(*number) if number else []),
            *self._failed_jobs(),
            *self._differences(raced=kind in {Overtaken, Twins}),
            *self._paid_again(),
            *self._miscounted(killed=kind in {KillBefore, KillAfter}),
        ]
        return "\n".join(found)

    def _missed(self, number):
        if (written := _writes(self._stage.fake_github)[:number]) != self._writes[:number]:
            yield f"The fault did not strike the write that it was meant for: {written}"

    def _failed_jobs(self):
        for result in self._stage.results:
            if result.status not in _DONE_OR_WAITING:
                yield f"A job exited with {result.status}: {result.stdout}{result.stderr}"

    def _differences(self, raced):
        states = [self._end_state, end_state(self._stage.fake_github)]
        states = map(without_closed_twins, states) if raced else states
        return unified_diff(*states, "undisturbed", "disturbed", n=0, lineterm="")

    def _paid_again(self):
        """Only the one role whose checkpoint had not landed at a kill may have its turn again."""
        usual, unsaved = self._conversations, self._stage.disturbance.unsaved
        allowed = usual[: unsaved.stop] + usual[unsaved.start :]
        if len(unsaved) > 1 or self._stage.model.conversations != allowed:
            yield f"Paid for {self._stage.model.conversations} instead of {usual}."

    def _miscounted(self, killed):
        """A killed run's reservation stands, so only then may the count exceed the bill."""
        if not self._scenario.has_a_limit:
            return
        billed = spend.billed(self._stage.model)
        excess = spend.counted(self._stage.fake_github) - self._counted_before - billed
        if excess < -_ROUNDING or (excess > _ROUNDING and not killed):
            yield f"The budget counts ${billed + excess:.4f} of a bill of ${billed:.4f}."


def _writes(fake_github):
    return [hide(str(write)) for write in fake_github.writes]
