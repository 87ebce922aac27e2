"""What can go wrong at a write, and who runs the command again afterwards."""

import threading
from dataclasses import replace

from squad_fleet.testing.server import Hangup

CHECKPOINT = r"^PUSH \S+ refs/squad/issues/"
UNTIL_A_LEASE_EXPIRES = 2 * 3600


class Disturbance:
    def __init__(self, stage):
        self.stage, self._starting, self._kept = stage, threading.Lock(), 0
        self.unsaved = range(0)
        """The conversations with the model that no checkpoint held when the job was killed."""
        stage.fake_github.when(CHECKPOINT, times=None).after(self._note_a_checkpoint)

    def run(self, job):
        with self._starting:
            self.job, self._process = job, self.stage.start(job)
        self.stage.finish(self._process)

    def kill(self):
        """Called by the simulator, while the job waits for its answer."""
        with self._starting:
            self._process.kill()
        self.unsaved = range(self._kept, len(self.stage.model.conversations))
        raise Hangup

    def _note_a_checkpoint(self):
        self._kept = len(self.stage.model.conversations)


class AtAWrite(Disturbance):
    def __init__(self, stage, number):
        super().__init__(stage)
        self._fault = stage.fake_github.on_write(number)
        self.arm(self._fault)

    def attend(self, job):
        hits = self._fault.hits
        self.run(job)
        if self._fault.hits > hits:
            self.recover(job)

    def recover(self, job):
        """At once: "Re-run jobs" on a new runner, or the same command on the same machine."""
        again = job.on(self.stage.new_machine()) if job.event else job
        self.stage.run(replace(again, attempt=2))


class KillBefore(AtAWrite):
    def arm(self, fault):
        fault.before(self.kill)


class KillAfter(AtAWrite):
    def arm(self, fault):
        fault.after(self.kill)

    def recover(self, job):
        """Hours later, on a new machine. Nobody reruns an Actions job: the schedule must do."""
        stage = self.stage
        stage.clock.sleep(UNTIL_A_LEASE_EXPIRES)
        again = stage.scheduled_job(job.repo) if job.event else job.on(stage.new_machine())
        stage.run(again)


class Survived(AtAWrite):
    def run(self, job):
        self.stage.run(job)  # nothing is killed, and a fork costs time


class LostAnswer(Survived):
    def arm(self, fault):
        fault.lose_answer()


class BadGateway(Survived):
    def arm(self, fault):
        fault.fail(502)


class SecondaryLimit(Survived):
    def arm(self, fault):
        fault.limit()


class Overtaken(AtAWrite):
    """A second copy runs from start to end while the first one's write is on its way."""

    def arm(self, fault):
        fault.before(self._overtake)

    def recover(self, job):
        self.stage.finish(self._rival)

    def _overtake(self):
        self._rival = self.stage.start(_twin_of(self.stage, self.job))
        self._rival.wait()


class Twins(Disturbance):
    """Every job starts twice, at the same moment."""

    def attend(self, job):
        for process in [self.stage.start(each) for each in (job, _twin_of(self.stage, job))]:
            self.stage.finish(process)


class LeftDead(Disturbance):
    """Kills each job before a request that matches, and runs nothing again."""

    def __init__(self, stage, pattern, skip=0):
        super().__init__(stage)
        self._pattern, self._skip = pattern, skip

    def attend(self, job):
        self.stage.fake_github.faults.clear()
        self.stage.fake_github.when(self._pattern, skip=self._skip).before(self.kill)
        self.run(job)


def _twin_of(stage, job):
    return stage.job_for(job.event) if job.event else job.on(stage.new_machine())


AT_EACH_WRITE = [KillBefore, KillAfter, LostAnswer, BadGateway, SecondaryLimit, Overtaken]
