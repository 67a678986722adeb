"""Connections to SQLite or PostgreSQL, and the two ways to use one."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

from sqlalchemy import (
    URL,
    CursorResult,
    Engine,
    Executable,
    create_engine,
    delete,
    event,
    false,
    make_url,
    text,
)
from sqlalchemy.orm import Session

from tempoloom.workers.settings import settings
from tempoloom.workers.tables import Worker

WRITER_LOCK = 0x74656D706F  # any number that other users of the database are unlikely to lock
SCRUB_SECONDS = 0.5
"""How long a deletion waits for SQLite's readers: past a query, but not a backup. Writers wait too."""

_scrubbed = threading.Event()
"""Clear while SQLite's log may hold something deleted, as it may after a crash."""


def url() -> URL:
    if (given := settings().database_url) is None:
        return URL.create("sqlite", database=str(settings().home / "tempoloom.sqlite"))
    parsed = make_url(given)
    return parsed.set(drivername="postgresql+psycopg") if given.startswith("postgres") else parsed


@cache
def sqlite_path() -> Path | None:
    return Path(str(url().database)) if url().drivername == "sqlite" else None


@cache
def engine() -> Engine:
    options = {"isolation_level": "AUTOCOMMIT", "hide_parameters": True, "pool_size": 8}
    if not sqlite_path():
        from tempoloom.workers import postgres  # here, so that SQLite's users do not wait for psycopg

        return postgres.engine(url(), **options)
    made = create_engine(url(), connect_args={"timeout": 30}, **options)
    event.listen(made, "connect", _configure_sqlite)
    return made


def patient(times: float) -> AbstractContextManager[None]:
    """For slow statements: wait for PostgreSQL this many times longer than usual inside the block."""
    if sqlite_path():
        return nullcontext()
    from tempoloom.workers import postgres

    return postgres.patient(times)


def session() -> Session:
    """A session in which each statement commits by itself."""
    return Session(engine(), expire_on_commit=False)


@contextmanager
def transaction() -> Iterator[Session]:
    """A transaction that runs alone, on PostgreSQL as on SQLite.

    Changes of state are small and rare, so they can take turns, and then what one has read stays true
    until it commits. File contents and heartbeats do not come through here.
    """
    with session() as db, db.begin():
        if sqlite_path():
            db.execute(text("BEGIN IMMEDIATE"))
        else:
            # The timeout keeps a frozen process from holding up the rest.
            patience = f"{max(settings().lease_seconds, 5):.0f}s"
            db.execute(text("BEGIN"))
            db.execute(text(f"SET LOCAL idle_in_transaction_session_timeout = '{patience}'"))
            db.execute(text(f"SELECT pg_advisory_xact_lock({WRITER_LOCK})"))
        yield db


def changed(db: Session, statement: Executable) -> int:
    """Run an UPDATE or DELETE, and return the number of rows that it met. SQLite 3.34 has no RETURNING."""
    result = db.execute(statement, execution_options={"synchronize_session": False})
    return cast(CursorResult[Any], result).rowcount


def check_writable() -> None:
    """Raise unless the database takes writes. Nothing is changed."""
    with session() as db:
        changed(db, delete(Worker).where(false()))


def scrub() -> None:
    """Empty SQLite's write-ahead log, which still holds the pages of what was deleted."""
    _scrubbed.clear()
    finish_scrub(SCRUB_SECONDS)


def finish_scrub(seconds: float = 0) -> None:
    """Try again to empty a log that a reader was using."""
    if (path := sqlite_path()) and not _scrubbed.is_set():
        _scrubbed.set()  # first, so that a deletion that commits meanwhile is not forgotten
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path, timeout=seconds)) as db:
            busy, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not busy:
                return
        _scrubbed.clear()


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
