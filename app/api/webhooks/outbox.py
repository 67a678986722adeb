"""The calls that are owed. Each is a row, written with its job and leased to whoever is making it."""

import logging
import random
from collections.abc import Collection

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session, joinedload

from tempoloom.workers import database, logs
from tempoloom.workers.settings import settings
from tempoloom.workers.tables import Job, Now, Webhook

PAUSES = (2, 10, 30, 120, 600, 1800, 7200, 18_000, 36_000)
"""Seconds between attempts: soon after a blip, and on through a night's outage."""
LONGEST_ASKED = 86_400
"""Seconds. A receiver may ask for a pause that outlasts a daily quota, but cannot put a call off for good."""


def add(db: Session, job_id: str, url: str | None) -> None:
    """Owe a call when a job ends. Use the transaction that starts the job."""
    if url:
        db.add(Webhook(job_id=job_id, url=url))


def copy(db: Session, old_job_id: str, job_id: str) -> None:
    """Give a job the webhook of the one that it repeats."""
    add(db, job_id, db.scalar(select(Webhook.url).filter_by(job_id=old_job_id)))


def lease(busy: Collection[str]) -> list[Webhook]:
    """Take the oldest call that is due of each key but the busy ones."""
    due = (
        select(func.min(Webhook.job_id))
        .join(Webhook.job)
        .where(Webhook.due_at <= Now(), Job.finished_at.is_not(None), Job.owner.not_in(busy))
        .group_by(Job.owner)
    )
    with database.session() as db:
        if db.scalar(due) is None:
            return []
    with database.transaction() as db:
        taken = Webhook.job_id.in_(db.scalars(due).all())
        database.changed(db, update(Webhook).where(taken).values(due_at=Now() + settings().lease_seconds))
        return list(db.scalars(select(Webhook).where(taken).options(joinedload(Webhook.job))))


def record(call: Webhook, failure: str | None, *, final: bool, asked: float) -> None:
    """Note how an attempt went, and when the next is due. The receiver `asked` for so many seconds."""
    again = not final and call.attempts < len(PAUSES)
    due = None
    if again:
        due = Now() + max(PAUSES[call.attempts] * random.uniform(0.9, 1.1), min(asked, LONGEST_ASKED))
    ours = update(Webhook).filter_by(job_id=call.job_id, attempts=call.attempts)
    with database.session() as db:
        database.changed(db, ours.values(attempts=call.attempts + 1, failure=failure, due_at=due))
    if failure:
        logs.event("webhook failed", logging.WARNING, job_id=call.job_id, cause=failure, again=again)
    else:
        logs.event("webhook delivered", job_id=call.job_id)
