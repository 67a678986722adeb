"""One attempt at a job: claim it, have a child do it while the lease is kept, and record how it ended."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from sqlalchemy.exc import SQLAlchemyError

from tempoloom.models.errors import TempoloomError
from tempoloom.workers import jobs, logs
from tempoloom.workers.child import Child, Died, Limits
from tempoloom.workers.errors import Internal, OutOfMemory, Unavailable, explain
from tempoloom.workers.jobs import Claim, Lost
from tempoloom.workers.settings import settings

WORK = "tempoloom.workers.work"
BOUNDS_CHECKED = {"NUMBA_BOUNDSCHECK": "1"}
"""The environment in which compiled code checks every index."""


class Stopping(Exception):
    """The worker was asked to stop."""


class Supervisor:
    def __init__(self, queues: Sequence[str], stopping: threading.Event) -> None:
        self.queues, self.stopping = queues, stopping
        self.child = Child(WORK, keep_below=min(1 << 30, settings().max_job_memory // 2))
        self.busy = threading.Lock()

    def run(self, queue: str) -> None:
        """Answer a message: do one job of its queue."""
        self._take([each for each in self.queues if each == queue])

    def keep_looking(self) -> None:
        """Take the jobs that no message announces, so that a lost or silent broker only delays them."""
        while not self.stopping.wait(settings().sweep_seconds):
            with suppress(SQLAlchemyError):
                while jobs.is_overdue(self.queues) and self._take(self.queues):
                    pass

    def _take(self, queues: Sequence[str]) -> bool:
        with self.busy:
            try:
                claim = None if self.stopping.is_set() else jobs.claim(queues)
            except SQLAlchemyError as error:
                logs.event("no job could be taken", logging.WARNING, cause=str(explain(error)))
                return False
            if claim is None:
                return False
            try:
                self._record(self._attempt(claim))
            except Lost:
                logs.event("job was cancelled or taken over", job_id=claim.job_id)
            except SQLAlchemyError:
                logs.event(
                    "the database is down; a sweep will resume the job", logging.WARNING, job_id=claim.job_id
                )
            if not self.stopping.is_set():
                self.child.warm()
            return True

    def close(self) -> None:
        """Wait for the job in hand to be given back, then end the child."""
        with self.busy:
            self.child.stop()

    def _attempt(self, claim: Claim) -> Callable[[], None]:
        """Do the work, and return the call that records its end."""
        child = self.child
        if claim.untrusted:  # one that has seen nobody's data, and ends with its job
            child = Child(WORK, keep_below=0, environment=BOUNDS_CHECKED)
        try:
            answer = child.call(
                claim._asdict(), [], partial(self._watch, claim), _limits(), job_id=claim.job_id
            )
        except Stopping:
            return partial(jobs.give_back, claim, None)
        except Died as death:
            return partial(jobs.give_back, claim, _cause_of_death(death.args[0]))
        except TempoloomError as error:  # if the job was lost, either call raises `Lost`
            return partial(jobs.give_back if error.status == Unavailable.status else jobs.fail, claim, error)
        return partial(jobs.succeed, claim, answer["details"], answer["result"])

    def _watch(self, claim: Claim, step: str, done: float) -> None:
        if self.stopping.is_set():
            raise Stopping
        with suppress(SQLAlchemyError):  # the database may be back before the lease runs out
            jobs.renew(claim, step, done)

    def _record(self, ending: Callable[[], None]) -> None:
        """Wait for a database that is restarting, rather than throw finished work away."""
        deadline = time.monotonic() + settings().lease_seconds
        while time.monotonic() < deadline and not self.stopping.is_set():
            with suppress(SQLAlchemyError):
                return ending()
            time.sleep(0.5)
        return ending()


def _limits() -> Limits:
    memory, seconds = settings().max_job_memory, settings().max_job_seconds
    return Limits(memory, "TEMPOLOOM_MAX_JOB_MEMORY", seconds, "TEMPOLOOM_MAX_JOB_SECONDS")


def _cause_of_death(status: int) -> TempoloomError:
    times = f"The job was interrupted {settings().max_attempts} times."
    if status == -signal.SIGKILL:
        return OutOfMemory(
            f"{times} The last time the system killed it, most likely because it ran out of memory. "
            "Use a smaller log or scale, or a worker with more memory."
        )
    return Internal(f"{times} The last time its process crashed with status {status}.")
