"""The service's own errors, and the problem document that stands for any exception."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import exc

from tempoloom.models.errors import TempoloomError
from tempoloom.models.gpu import gpu_error

Document = dict[str, Any]
"""A JSON object."""


class NotFound(TempoloomError):
    status = 404
    title = "Not found"


class Deleted(NotFound):
    def __init__(self) -> None:
        super().__init__("Something that this work needs was deleted meanwhile.")


class NotReady(TempoloomError):
    status = 409
    title = "Not ready"


class Outdated(TempoloomError):
    status = 412
    title = "It was changed meanwhile"

    def __init__(self) -> None:
        super().__init__("The dataset's reading has changed since you saw it. Get it again, and check it.")


class OutOfMemory(TempoloomError):
    status = 413
    title = "Out of memory"


class OutOfTime(TempoloomError):
    status = 413
    title = "Out of time"


class OverQuota(TempoloomError):
    status = 413
    title = "The storage quota is used up"


class Busy(TempoloomError):
    status = 429
    title = "Too many jobs are waiting"


class Internal(TempoloomError):
    status = 500
    title = "An internal error"


class Unavailable(TempoloomError):
    """A failure that has nothing to do with the work, which is therefore worth another try."""

    status = 503
    title = "The service is not available"


class DiskFull(TempoloomError):
    status = 507
    title = "The disk is full"

    def __init__(self) -> None:
        super().__init__("The service's disk is full. Delete datasets or free some space, then try again.")


class Relayed(TempoloomError):
    """An error that was raised in another process."""

    def __init__(self, problem: Document) -> None:
        where = {"field": problem["field"], "line": problem["line"]}
        super().__init__(problem["detail"], **where, choices=problem["choices"])
        self.status, self.title = problem["status"], problem["title"]


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Let an error in the block name this field of the request, unless it names another."""
    try:
        yield
    except TempoloomError as error:
        error.field = error.field or field
        raise


def explain(error: BaseException) -> TempoloomError:
    """An error fit to show. The text of a foreign exception is dropped, since it may quote uploaded data."""
    if isinstance(error, TempoloomError):
        return error
    if cause := gpu_error(error):
        return cause
    if isinstance(error, MemoryError):
        return OutOfMemory("The work ran out of memory. Use a smaller log or scale, or a larger machine.")
    if _is_full_disk(error):
        return DiskFull()
    if isinstance(error, exc.IntegrityError):
        return Deleted()
    if _code(error) in ("SQLITE_READONLY", "25006"):  # the last is PostgreSQL's read_only_sql_transaction
        return Unavailable("The database takes no writes at present. Try again shortly.")
    if isinstance(error, exc.OperationalError | exc.TimeoutError) or (
        isinstance(error, exc.DBAPIError) and error.connection_invalidated
    ):
        return Unavailable("The database cannot be reached. Try again shortly.")
    return Internal(f"An unexpected {type(error).__name__} stopped the work. The service's log says where.")


def problem(error: TempoloomError) -> Document:
    return {
        "type": "about:blank",
        "title": error.title,
        "status": error.status,
        "detail": str(error),
        "field": error.field,
        "line": error.line,
        "choices": error.choices,
    }


def _code(error: BaseException) -> str | None:
    """The database's own name for an error."""
    original = error.orig if isinstance(error, exc.DBAPIError) else None
    return getattr(original, "sqlite_errorname", None) or getattr(original, "sqlstate", None)


def _is_full_disk(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return _code(error) in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "53100")  # PostgreSQL's disk_full
