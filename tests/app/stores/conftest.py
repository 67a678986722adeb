import itertools
import sqlite3
from contextlib import closing

import psycopg
import pytest

from tests.app.cli.conftest import folder, run  # noqa: F401
from tests.servers import s3_server, s3_settings

NUMBERS = itertools.count()


class Database:
    """An empty database, reached by its own driver."""

    def __init__(self, url, connect):
        self.url, self.connect = url, connect
        self.is_sqlite = url.startswith("sqlite")

    def script(self, statements):
        with closing(self.connect()) as connection:
            (connection.executescript if self.is_sqlite else connection.execute)(statements)
        return self

    def fill(self, table, frame):
        with closing(self.connect()) as connection:
            if self.is_sqlite:
                rows = [[cell if cell is None else str(cell) for cell in row] for row in frame.rows()]
                connection.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * frame.width)})", rows)
                connection.commit()
            else:
                with connection.cursor().copy(f"COPY {table} FROM STDIN CSV") as copy:
                    copy.write(frame.write_csv(include_header=False))
        return self

    def rows(self, query):
        with closing(self.connect()) as connection:
            return connection.execute(query).fetchall()

    def one(self, query):
        return self.rows(query)[0][0]

    def tables(self):
        sqlite = "SELECT name FROM sqlite_master WHERE type = 'table'"
        postgres = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
        return sorted(name for (name,) in self.rows(sqlite if self.is_sqlite else postgres))

    def definition(self):
        """What PostgreSQL itself says of the columns and the constraints."""
        return self.rows(
            "SELECT relname::text, attname || ' ' || format_type(atttypid, atttypmod) || attnotnull "
            "FROM pg_attribute JOIN pg_class c ON c.oid = attrelid "
            "WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND attnum > 0 UNION ALL "
            "SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint "
            "WHERE connamespace = 'public'::regnamespace ORDER BY 1, 2"
        )


def new_postgres(server):
    server.execute(f"CREATE DATABASE {(name := f'store{next(NUMBERS)}')}")
    return Database(server.url(name), lambda: psycopg.connect(server.url(name), autocommit=True))


def new_sqlite(place):
    file = place / f"store{next(NUMBERS)}.db"
    return Database(f"sqlite:///{file}", lambda: sqlite3.connect(file))


@pytest.fixture
def postgres(servers):
    return lambda: new_postgres(servers.postgres)


@pytest.fixture
def sqlite(tmp_path):
    return lambda: new_sqlite(tmp_path)


@pytest.fixture(params=["postgres", "sqlite"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def _s3_server():
    with s3_server() as endpoint:
        yield endpoint


@pytest.fixture
def bucket(_s3_server, monkeypatch, tmp_path):
    """An empty bucket on loopback, by way of boto3."""
    import boto3

    for name, value in s3_settings(_s3_server, tmp_path).items():
        monkeypatch.setenv(name, value)
    return boto3.resource("s3", endpoint_url=_s3_server).create_bucket(Bucket=f"lake{next(NUMBERS)}")
