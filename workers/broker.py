"""The Celery app and its two queues.

A message only wakes a worker, which then takes whichever job of that queue has its turn. It may be lost or
repeated.
"""

import logging
import os
import sqlite3
import ssl
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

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
REDIS_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 2, "health_check_interval": 5}
"""Seconds. Without them, a connection that goes silent is waited on for good."""

sqlite_transport.Transport.polling_interval = 0.2  # as a transport option it raises TypeError


def url() -> str:
    given = settings().broker_url or f"{SQLITE}{settings().home / 'broker.sqlite'}"
    if not given.startswith("rediss:"):
        return given
    address, _, query = given.partition("?")
    checks = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}  # Celery's default is neither
    if authority := settings().broker_ca_file:
        checks["ssl_ca_certs"] = str(authority)
    return f"{address}?{urlencode(checks | dict(parse_qsl(query)))}"


def sqlite_path() -> Path | None:
    return Path(url().removeprefix(SQLITE)) if url().startswith(SQLITE) else None


@cache
def celery() -> Celery:
    """An app that heeds nothing which the environment holds for some other program's Celery."""
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]  # Celery puts them above any argument, and reads them again at each use
    app = Celery("tempoloom", broker=url(), set_as_current=False, fixups=[])  # the one fixup loads Django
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
        broker_transport_options={"connect_args": {"timeout": 30}} if sqlite_path() else REDIS_OPTIONS,
    )
    return app


def send(jobs: Iterable[Job]) -> None:
    """Announce committed jobs. If the broker is down, free workers find them in their rows."""
    if not (jobs := list(jobs)):
        return
    try:
        with _connection() as connection:
            for job in jobs:
                celery().send_task(TASK, [job.queue], queue=job.queue, connection=connection, retry=False)
    except Unavailable as error:
        logs.event("no worker was woken", logging.WARNING, job_id=jobs[0].id, cause=str(error))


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
    quick = {"poolclass": NullPool} if sqlite_path() else {}
    try:
        with celery().connection_for_write(transport_options=quick) as connection:
            yield connection.ensure_connection(max_retries=0)
    except Exception as error:  # each transport has exceptions of its own
        raise Unavailable(_why(error)) from error


def _why(error: BaseException | None) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            "The broker's certificate is not trusted, or is for another host. "
            "TEMPOLOOM_BROKER_CA_FILE names the authority that signed it."
        )
    return _why(error.__cause__ or error.__context__) if error else "The broker cannot be reached."
