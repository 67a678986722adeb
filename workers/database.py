"""Connections to SQLite or PostgreSQL, and the two ways to use one."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from sqlalchemy import URL, Engine, create_engine, event, make_url, text
from sqlalchemy.orm import Session

from tempoloom.workers.settings import settings

WRITER_LOCK = 0x74656D706F  # any number that other users of the database are unlikely to lock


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
    embedded = sqlite_path() is not None
    made = create_engine(
        url(),
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        pool_size=8,
        pool_pre_ping=not embedded,
        connect_args={"timeout": 30} if embedded else {"connect_timeout": 5, "tcp_user_timeout": 30_000},
    )
    if embedded:
        event.listen(made, "connect", _configure_sqlite)
    return made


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


def scrub() -> None:
    """Empty SQLite's write-ahead log, which still holds the pages of what was deleted."""
    if sqlite_path():
        with session() as db:
            db.execute(text("PRAGMA wal_checkpoint(TRUNCATE)"))


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
