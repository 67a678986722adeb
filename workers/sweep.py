"""Repairs after faults. The API and every worker sweep, so it goes on while any of them lives."""

import logging
import math
import threading
import time
from collections.abc import Callable

from sqlalchemy import String, and_, cast, delete, exists, select, update
from sqlalchemy.exc import SQLAlchemyError

from tempoloom.workers import broker, database, deletion, files, jobs, logs
from tempoloom.workers.errors import Internal, Unavailable, explain
from tempoloom.workers.settings import settings
from tempoloom.workers.tables import File, Job, Now, Worker


class Leases:
    """Ends those that ran out, but not just after an outage, in which no worker could renew one."""

    outage_at = -math.inf

    def expire(self) -> None:
        try:
            if time.monotonic() - self.outage_at > settings().lease_seconds:
                expire_leases()
            else:
                database.check_writable()
        except SQLAlchemyError:
            self.outage_at = time.monotonic()
            raise


_leases = Leases()
_purging = threading.Lock()


def sweep() -> None:
    for repair in (
        _leases.expire,
        reroute,
        deletion.expire_results,
        drop_drafts,
        purge_outside,
        database.finish_scrub,
        broker.tidy,
    ):
        _try(repair)


def _try(repair: Callable[[], None]) -> None:
    try:
        repair()
    except Exception as error:  # the next sweep tries again
        cause = explain(error)
        where = {"trace": logs.trace(error)} if isinstance(cause, Internal) else {}
        logs.event("sweep failed", logging.WARNING, repair=repair.__name__, cause=str(cause), **where)


def purge_outside() -> None:
    """In a thread, as a silent bucket must not hold up the other repairs or a worker's heartbeat."""

    def purge() -> None:
        try:
            _try(files.purge_outside)
        finally:
            _purging.release()

    if files.has_orphans_outside() and _purging.acquire(blocking=False):
        threading.Thread(target=purge, daemon=True).start()


def expire_leases() -> None:
    expired = select(Job).where(Job.state == "running", Job.lease_until < Now()).limit(1)
    with database.session() as db:
        if db.scalar(expired) is None:
            return
    error = Unavailable(
        f"The job was interrupted {settings().max_attempts} times. The last time its worker vanished, "
        "which can mean that the machine ran out of memory."
    )
    ready: list[Job] = []
    with database.transaction() as db:
        db.execute(delete(Worker).where(~jobs.worker_is_alive()))
        while job := db.scalar(expired):  # one by one, since a part that fails cancels the others
            ready += jobs.retry(db, job, error)
    broker.send(ready)


def reroute() -> None:
    """Move waiting jobs to the other queue if GPU workers came or went. Free workers find them there."""
    with database.session() as db:
        queue = jobs.gpu_queue(db)
        astray = and_(Job.state == "queued", Job.wants_gpu, Job.queue != queue)
        found = db.scalar(select(exists().where(astray)))
    if found:
        with database.transaction() as db:
            database.changed(db, update(Job).where(astray).values(queue=queue))


def drop_drafts() -> None:
    """Remove what dead attempts and broken uploads were writing, and finish deletions that were cut short."""
    attempts = select(Job.id + "/" + cast(Job.attempt, String)).where(Job.state == "running")
    stalled = File.touched_at < Now() - 3 * settings().lease_seconds
    dead = and_(File.holder.not_in(attempts), File.holder.startswith("job") | stalled)
    with database.session() as db:
        found = db.scalar(select(exists().where(File.holder.is_not(None), dead)))
    if found:
        with database.transaction() as db:
            files.abandon(db, dead)
    files.purge()
