"""The Celery app and its two queues. A message is a job's id, and may be lost or repeated."""

import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from celery import Celery
from kombu import Connection
from kombu.transport import sqlalchemy as sqlite_transport
from sqlalchemy import NullPool

from tempoloom.workers import logs
from tempoloom.workers.errors import Unavailable
from tempoloom.workers.settings import settings
from tempoloom.workers.tables import Job

QUEUES = ("cpu", "gpu")
TASK = "tempoloom.run"
SQLITE = "sqla+sqlite:///"

sqlite_transport.Transport.polling_interval = 0.2  # as a transport option it raises TypeError


def url() -> str:
    return settings().broker_url or f"{SQLITE}{settings().home / 'broker.sqlite'}"


def sqlite_path() -> Path | None:
    return Path(url().removeprefix(SQLITE)) if url().startswith(SQLITE) else None


@cache
def celery() -> Celery:
    app = Celery("tempoloom", broker=url(), set_as_current=False)
    app.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        task_acks_late=False,  # the lease recovers a job; a late ack would repeat every long one
        task_default_queue="cpu",
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={"connect_args": {"timeout": 30}} if sqlite_path() else {},
    )
    return app


def send(jobs: Iterable[Job]) -> None:
    """Announce committed jobs. If the broker is down, they wait in their rows for a sweep."""
    if not (jobs := list(jobs)):
        return
    try:
        with _connection() as connection:
            for job in jobs:
                celery().send_task(TASK, [job.id], queue=job.queue, connection=connection, retry=False)
    except Unavailable:
        logs.event("the broker is down; the job will be sent later", logging.WARNING, job_id=jobs[0].id)


def depths() -> dict[str, int]:
    """The messages that wait in each queue. This also declares the queues."""
    with _connection() as connection:
        return {queue: connection.default_channel.queue_declare(queue).message_count for queue in QUEUES}


def tidy() -> None:
    """Delete delivered messages, which the SQLite transport only hides."""
    if path := sqlite_path():
        with closing(sqlite3.connect(path, timeout=30)) as db, db:
            db.execute("DELETE FROM kombu_message WHERE NOT visible")


@contextmanager
def _connection() -> Iterator[Connection]:
    """A connection that fails at once where Celery's own would keep trying."""
    quick = {"poolclass": NullPool} if sqlite_path() else {"socket_connect_timeout": 2, "socket_timeout": 2}
    try:
        with celery().connection_for_write(transport_options=quick) as connection:
            yield connection.ensure_connection(max_retries=0)
    except Exception as error:  # each transport has exceptions of its own
        raise Unavailable("The broker cannot be reached.") from error
