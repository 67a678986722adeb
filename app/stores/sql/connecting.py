"""One transaction on a user's database, whose errors show no password."""

import hashlib
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import sqlalchemy as sa

from tempoloom.app.addresses import is_url, shown, without_passwords
from tempoloom.models.errors import BadFile, BadOption

DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
}
"""Where an address names none."""
EXTRAS = {"pymysql": "tempoloom[mysql]", "pyodbc": "tempoloom[mssql]", "psycopg2": "psycopg2-binary"}
READ_ONLY = {
    "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
    "sqlite": "BEGIN",  # the file is opened for reading
    "mysql": "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
    "mariadb": "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
}
"""What opens a snapshot. Any other database is only sent SELECTs, in a transaction that is rolled back."""
CONNECT_SECONDS = 15


def url_of(place: str) -> sa.URL:
    if not is_url(place):
        return sa.URL.create("sqlite", database=place)
    try:
        url = sa.make_url(place)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or (url.get_backend_name() != "sqlite" and "@" in f"{url.host}{url.database}"):
        raise BadOption(
            "A database's address is written as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
            "with %40 for an @ in the password."
        )
    return url.set(drivername=DRIVERS.get(url.drivername, url.drivername))


def file_of(url: sa.URL) -> Path | None:
    return Path(url.database or "").expanduser().resolve() if url.get_backend_name() == "sqlite" else None


@contextmanager
def transaction(place: str, *, writes: bool, doing: str) -> Iterator[sa.Connection]:
    """It is committed only if it `writes`, and the block succeeds."""
    url = url_of(place)
    engine = _engine(url, place, writes)
    try:
        with engine.connect() as connection:
            name = engine.dialect.name
            if (
                opening := ("BEGIN IMMEDIATE" if name == "sqlite" else None)
                if writes
                else READ_ONLY.get(name)
            ):
                connection.exec_driver_sql(opening)
            yield connection
            connection.commit() if writes else connection.rollback()
    except (sa.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
        raise BadFile(f"{shown(place)} cannot be {doing}: {_cause(error, url)}.") from None
    finally:
        engine.dispose()


def _engine(url: sa.URL, place: str, writes: bool) -> sa.Engine:
    if file := file_of(url):
        address = f"file:{quote(str(file))}?mode={'rwc' if writes else 'ro'}"
        # With no isolation level, the driver starts no transaction, and so ours covers CREATE TABLE.
        return sa.create_engine(
            "sqlite://", creator=lambda: sqlite3.connect(address, uri=True, isolation_level=None)
        )
    arguments: dict[str, object] = {}
    if url.drivername == DRIVERS["postgresql"]:  # nothing is prepared, for the sake of PgBouncer
        arguments = {
            "prepare_threshold": None,
            "connect_timeout": url.query.get("connect_timeout", CONNECT_SECONDS),
        }
    try:
        return sa.create_engine(url, connect_args=arguments)
    except ImportError as error:
        wanted = EXTRAS.get(error.name or "", error.name)
        raise BadOption(f"{shown(place)} needs the driver {error.name}: pip install '{wanted}'.") from None
    except (sa.exc.SQLAlchemyError, ValueError, TypeError):
        raise BadOption(
            f"{shown(place)} is no bucket, and no database that SQLAlchemy knows. Check the address, "
            f"or install SQLAlchemy's dialect for {url.drivername}."
        ) from None


def _cause(error: Exception, url: sa.URL) -> str:
    """The driver's own words, without the statement."""
    first, *more = str(getattr(error, "orig", None) or error).splitlines() or [type(error).__name__]
    text = " ".join(
        [first.rstrip(".") + ".", *(line[7:].strip() for line in more if line.startswith("DETAIL:"))]
    )
    secret = re.compile("(?i)pass|pwd|secret|token|key|connect$")
    for value in [url.password, *(value for name, value in url.query.items() if secret.search(name))]:
        text = text.replace(str(value), "***") if value else text
    return without_passwords(text).rstrip(".")


def origin(connection: sa.Connection, place: str) -> str:
    """A digest that a database has under any name of its host, and that a replica shares with its primary."""
    url = url_of(place)
    facts: object = file_of(url) or (connection.dialect.name, url.host, url.port, url.database)
    if connection.dialect.name == "postgresql":
        with suppress(sa.exc.DBAPIError), connection.begin_nested():  # some hosts withhold these functions
            facts = connection.exec_driver_sql(
                "SELECT system_identifier, timeline_id, oid FROM pg_control_system(), "
                "pg_control_checkpoint(), pg_database WHERE datname = current_database()"
            ).one()
    return hashlib.sha256(str(facts).encode()).hexdigest()[:16]
