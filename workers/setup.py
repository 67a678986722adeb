"""Making the database and the broker ready. Any number of processes may do it at once."""

import fcntl
import math
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from tempoloom.workers import broker, database, outside
from tempoloom.workers.errors import Unavailable
from tempoloom.workers.settings import settings


def prepare() -> None:
    """For a process that stores results. Managing keys must not wait for the place of the downloads."""
    migrate()
    if place := settings().downloads:
        outside.check(place)


def migrate() -> None:
    """Create what is missing, and bring the tables up to this version."""
    if (broker.sqlite_path() or database.sqlite_path()) and sqlite3.sqlite_version_info < (3, 30):
        raise Unavailable(
            f"This Python has SQLite {sqlite3.sqlite_version}, and the service needs 3.30 or later. "
            "Use a newer one, or set TEMPOLOOM_DATABASE_URL and TEMPOLOOM_BROKER_URL."
        )
    if path := broker.sqlite_path():
        with _created(path):
            broker.depths()  # two processes that declare the queues at once can crash
    with ExitStack() as stack:
        if path := database.sqlite_path():
            stack.enter_context(_created(path))
        try:
            with database.patient(math.inf), database.transaction() as db:
                command.upgrade(alembic_config(db), "head")
        except OperationalError as error:
            reason = str(error.orig).splitlines()[0]
            raise Unavailable(f"Cannot open the database {database.url()}: {reason}") from None
        except CommandError:
            raise Unavailable("A newer Tempoloom has migrated this database. Upgrade to use it.") from None


def alembic_config(db: Session) -> Config:
    config = Config(attributes={"connection": db.connection()})
    config.set_main_option("script_location", "tempoloom:migrations")
    return config


@contextmanager
def _created(path: Path) -> Iterator[None]:
    """Make an SQLite file that only this user can read, and keep others from setting it up meanwhile."""
    folder = path.parent
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise Unavailable(
            f"Cannot write to {folder}. Set TEMPOLOOM_HOME to a folder for the service's files."
        )
    if not any(folder.iterdir()) and folder.stat().st_uid == os.getuid():  # made for us by hand
        folder.chmod(0o700)
    with ExitStack() as stack:
        lock = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=30)) as db:
            if path.stat().st_size == 0:
                db.execute("PRAGMA auto_vacuum = FULL")  # so that deleting gives the disk back
            db.execute("PRAGMA journal_mode = WAL")
        yield
