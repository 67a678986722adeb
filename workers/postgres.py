"""Connections to PostgreSQL that give up on a server that has gone quiet.

Neither TCP's timeouts nor `statement_timeout` notice a frozen server or proxy: its kernel goes on
acknowledging. So the client keeps the time itself.
"""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.engine import ExceptionContext

from tempoloom.workers import logs
from tempoloom.workers.settings import settings

Answer = TypeVar("Answer")

PAUSE = 1.0
"""Seconds without a new connection after one timed out, so that queued requests do not each wait in turn."""

_patience = ContextVar("patience", default=1.0)


@contextmanager
def patient(times: float) -> Iterator[None]:
    """Let the server be silent this many times longer than usual inside the block."""
    token = _patience.set(times)
    try:
        yield
    finally:
        _patience.reset(token)


class Connection(psycopg.Connection[Any]):
    def wait(self, gen: PQGen[Answer], *args: Any, **kwargs: Any) -> Answer:
        """Every exchange with the server comes through here."""
        return super().wait(self._until_silent(gen), *args, **kwargs)

    def _until_silent(self, exchange: PQGen[Answer]) -> PQGen[Answer]:
        limit, heard = settings().database_timeout_seconds * _patience.get(), time.monotonic()
        try:
            wanted = next(exchange)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > limit:
                    self.pgconn.finish()
                    raise psycopg.OperationalError(f"the server has not answered for {limit:g} s")
                wanted = exchange.send(ready)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]


def engine(url: URL, **options: Any) -> Engine:
    timeout, timed_out, refusal = settings().database_timeout_seconds, -math.inf, ""
    # Nothing is prepared: behind PgBouncer, the next statement may reach another server process.
    arguments = {"connect_timeout": math.ceil(timeout), "prepare_threshold": None}
    made = create_engine(url, pool_pre_ping=True, pool_timeout=timeout, connect_args=arguments, **options)

    @event.listens_for(made, "do_connect")
    def connect(_dialect: object, _record: object, args: list[Any], kwargs: dict[str, Any]) -> Connection:
        nonlocal timed_out, refusal
        if time.monotonic() - timed_out < PAUSE:
            raise psycopg.OperationalError("the server did not answer a moment ago")
        try:
            connection = Connection.connect(*args, **kwargs)
        except psycopg.OperationalError as error:
            if isinstance(error, psycopg.errors.ConnectionTimeout):
                timed_out = time.monotonic()
            if refusal != str(error):  # once an outage, since a 503 does not give the cause
                logs.event("cannot connect to the database", logging.WARNING, cause=(refusal := str(error)))
            raise
        refusal = ""
        return connection

    @event.listens_for(made, "handle_error")
    def leave_read_only(context: ExceptionContext) -> None:
        """After a failover, only a new connection reaches the server that takes writes."""
        if isinstance(context.original_exception, psycopg.errors.ReadOnlySqlTransaction):
            context.is_disconnect = True

    return made
