"""Every change to a job's state. docs/architecture.md describes the scheme.

A function that takes a session runs in the caller's transaction and returns the jobs that became ready,
which the caller sends to the broker after it commits.
"""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, Update, and_, exists, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from tempoloom.models.errors import TempoloomError
from tempoloom.workers import broker, database, files, joined, logs, quota
from tempoloom.workers.errors import Document, OverQuota, problem
from tempoloom.workers.settings import settings
from tempoloom.workers.tables import UNFINISHED, Job, Now, Resource, Worker

MAKING = ("base", "piece", "assemble")
"""The kinds of part that make a large network."""


class Claim(NamedTuple):
    """One attempt at a job. What it writes counts only while it is the job's current attempt."""

    job_id: str
    attempt: int
    untrusted: bool = False
    """It runs compiled code on arrays that a user made."""

    @property
    def holder(self) -> str:
        return f"{self.job_id}/{self.attempt}"

    @property
    def is_current(self) -> ColumnElement[bool]:
        return and_(Job.id == self.job_id, Job.attempt == self.attempt, Job.state == "running")


class Lost(TempoloomError):
    """It is no fault, even where a child meets it before its worker does."""

    def __init__(self) -> None:
        super().__init__("The job was cancelled or given to another worker.")


def worker_is_alive() -> ColumnElement[bool]:
    return Worker.seen_at > Now() - settings().lease_seconds


def gpu_queue(db: Session) -> str:
    """Where work that wants a GPU goes now."""
    return "gpu" if db.scalar(select(exists().where(Worker.gpu, worker_is_alive()))) else "cpu"


def enqueue(db: Session, jobs: Sequence[Job]) -> Sequence[Job]:
    for job in jobs:
        job.state, job.sent_at = "queued", Now()
        job.queue = gpu_queue(db) if job.wants_gpu else "cpu"
    return jobs


def start(db: Session, job: Job, parts: Sequence[Job] = ()) -> Sequence[Job]:
    """Add a job. One that has parts is done by them, stage by stage."""
    quota.check(db, job.owner, 1)  # every job stores something
    db.add(job)
    db.flush()
    db.add_all(parts)
    return _advance(db, job.id) if parts else enqueue(db, [job])


def claim(queues: Sequence[str]) -> Claim | None:
    """Take the job whose turn it is, if one waits."""
    started = {"state": "running", "started_at": func.coalesce(Job.started_at, Now())}
    lease = {"attempt": Job.attempt + 1, "lease_until": Now() + settings().lease_seconds}
    with database.transaction() as db:
        if (job_id := db.scalar(_next_in_turn(queues))) is None:
            return None
        db.execute(update(Job).filter_by(id=job_id).values(**started, **lease))
        job = db.get_one(Job, job_id)
        db.execute(update(Job).filter_by(id=job.parent_id, state="queued").values(**started, attempt=1))
    logs.event("job started", job_id=job.id, kind=job.kind, attempt=job.attempt, queue=job.queue)
    return Claim(job.id, job.attempt, job.arguments.get("untrusted", False))


def is_overdue(queues: Sequence[str]) -> bool:
    """Whether a job has waited so long that a free worker would have had its message by now."""
    with database.session() as db:
        late = Job.sent_at < Now() - settings().sweep_seconds
        return bool(db.scalar(select(exists().where(_waits_in(queues), late))))


def renew(claim: Claim, step: str, done: float) -> None:
    """Extend the lease and record the progress, or raise `Lost`."""
    lease = update(Job).where(claim.is_current).values(lease_until=Now() + settings().lease_seconds)
    with database.session() as db:
        if not database.changed(db, lease.values(step=step, progress=done)):
            raise Lost


def checkpoint(claim: Claim, details: Document | None = None) -> None:
    """Publish what was made so far. It stays whatever becomes of the job, and a retry goes on from it."""
    with database.transaction() as db:
        _publish(db, claim, details or {})


def queue_pieces(claim: Claim, count: int) -> None:
    """Let so many of the first pieces of a network be made, while this attempt goes on with its base."""
    with database.transaction() as db:
        pieces = select(Job).filter_by(parent_id=_held(db, claim).parent_id, kind="piece")
        waiting = db.scalars(pieces.where(Job.queue.is_(None)).order_by(Job.id))
        ready = enqueue(db, [each for each in waiting if each.arguments["part"][0] < count])
    broker.send(ready)


def succeed(claim: Claim, details: Document, result: str | None) -> None:
    """Publish the attempt's files and end the job, both or neither. It fails if they exceed the quota."""
    try:
        with database.transaction() as db:
            job = _publish(db, claim, details)
            db.execute(_ending("succeeded", Job.id == job.id).values(progress=1, result=result))
            ready = _advance(db, job.parent_id) if job.parent_id else []
    except OverQuota as error:
        fail(claim, error)
        return
    logs.event("job succeeded", job_id=claim.job_id, attempt=claim.attempt)
    broker.send(ready)


def fail(claim: Claim, error: TempoloomError) -> None:
    with database.transaction() as db:
        _fail(db, _held(db, claim), error)


def retry(db: Session, job: Job, error: TempoloomError) -> Sequence[Job]:
    """Queue a job whose attempt was lost, or fail it with this error if that has happened too often."""
    job.failures += 1
    if job.failures >= settings().max_attempts:
        _fail(db, job, error)
        return []
    logs.event("attempt lost", logging.WARNING, job_id=job.id, attempt=job.attempt, cause=error.title)
    job.step, job.progress = None, 0
    return enqueue(db, [job])


def give_back(claim: Claim, error: TempoloomError | None) -> None:
    """Let another attempt be made. Without an error, this one does not count against the job."""
    with database.transaction() as db:
        job = _held(db, claim)
        job.step, job.progress = None, 0
        ready = retry(db, job, error) if error else enqueue(db, [job])
    broker.send(ready)


def cancel(db: Session, job: Job) -> None:
    """End a job with all its parts. Whoever runs one finds out when they next renew their lease."""
    if database.changed(db, _ending("cancelled", _family(job))):  # else a retry may be making the network
        drop_unfinished(db, job)


def drop_unfinished(db: Session, job: Job) -> bool:
    """Whether the job's parts have left a network unfinished. What they made of it is then given up."""
    making = select(Job.id).where(_family(job), Job.kind.in_(MAKING), Job.state != "succeeded")
    if not db.scalar(select(making.exists())):
        return False
    if resource := job.resource_id and db.get(Resource, job.resource_id):
        joined.drop(db, resource)
    return True


def forget_deleted(db: Session) -> None:
    """Cancel the jobs whose resource was just deleted, and drop what they say about its data."""
    deleted = Job.resource_id.is_(None)
    db.execute(_ending("cancelled", deleted))
    said = or_(Job.error.is_not(None), Job.result.is_not(None))
    db.execute(update(Job).where(deleted, said).values(error=None, result=None))


def _waits_in(queues: Sequence[str]) -> ColumnElement[bool]:
    return and_(Job.state == "queued", Job.queue.in_(queues))


def _next_in_turn(queues: Sequence[str]) -> Select[str]:
    """The oldest job or part of the key with the fewest workers. Among equals, the longest unserved."""
    heads = (
        select(Job.owner, func.min(Job.id).label("id"))
        .where(_waits_in(queues))
        .group_by(Job.owner)
        .subquery()
    )
    other = aliased(Job)
    theirs = other.owner == heads.c.owner
    workers = select(func.count()).where(theirs, other.state == "running", other.queue.is_not(None))
    last_turn = select(func.max(other.started_at)).where(theirs)
    order = (workers.scalar_subquery(), func.coalesce(last_turn.scalar_subquery(), 0), heads.c.id)
    return select(heads.c.id).order_by(*order).limit(1)


def _publish(db: Session, claim: Claim, details: Document) -> Job:
    job = _held(db, claim)
    resource = db.get_one(Resource, job.resource_id)
    resource.details = resource.details | details
    files.publish(db, claim.holder, resource)
    return job


def _held(db: Session, claim: Claim) -> Job:
    if (job := db.scalar(select(Job).where(claim.is_current))) is None:
        raise Lost
    return job


def _advance(db: Session, parent_id: str) -> Sequence[Job]:
    """Queue the next stage of parts if the last is done, and end the whole after the final one."""
    left = db.scalars(select(Job).where(Job.parent_id == parent_id, Job.state.in_(UNFINISHED))).all()
    if not left:
        db.execute(_ending("succeeded", Job.id == parent_id).values(progress=1))
        return []
    stage = min(part.stage for part in left)
    waiting = [part for part in left if part.stage == stage and part.queue is None]
    return enqueue(db, sorted(waiting, key=lambda part: part.id))


def _fail(db: Session, job: Job, error: TempoloomError) -> None:
    db.execute(_ending("failed", Job.id.in_([job.id, job.parent_id or job.id])).values(error=problem(error)))
    db.execute(_ending("cancelled", _family(job)))
    drop_unfinished(db, job)
    logs.event("job failed", logging.WARNING, job_id=job.id, attempt=job.attempt, cause=error.title)


def _family(job: Job) -> ColumnElement[bool]:
    root = job.parent_id or job.id
    return or_(Job.id == root, Job.parent_id == root)


def _ending(state: str, which: ColumnElement[bool]) -> Update:
    """The only statement that ends a job. It passes over one that has ended, so each ends once."""
    return (
        update(Job)
        .where(which, Job.state.in_(UNFINISHED))
        .values(state=state, step=None, lease_until=None, finished_at=Now())
        .execution_options(synchronize_session=False)
    )
