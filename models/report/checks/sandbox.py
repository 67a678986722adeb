"""A process that runs queries on tables that it is sent, in SQLite's memory, and can do nothing else.

It is a process of its own because SQLite's limit on memory holds for a whole process, and because only the
end of one stops a single long call. It imports the standard library alone, so it starts in milliseconds.
"""

import faulthandler
import json
import marshal
import math
import re
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import IO, Any, NamedTuple

MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT, LARGEST_VALUE = 10_000, 20, 200, 1 << 20
"""Of a result, and the bytes of any one value on the way to it."""
PATIENCE = 3
"""A query's limit counts processor time. After so many times that on the clock, the process ends."""
READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
UNSAFE = {"load_extension", "fts3_tokenizer"}
TOKENS = re.compile(r"""'[^']*'|`[^`]*`|\[[^\]]*\]|--[^\n]*|/\*.*?\*/|"((?:[^"]|"")*)\"""", re.DOTALL)

Value = float | str | None
Step = tuple[str, list[tuple[Any, ...]] | None]
"""A statement of our own, and the rows to run it with, if it takes any."""


class Limits(NamedTuple):
    """Of each query."""

    seconds: float = 30
    memory: int = 1 << 30
    """Bytes beyond what the tables take."""


class Result(NamedTuple):
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Value]] = ()
    failure: str | None = None


def run(steps: Iterable[Step], queries: Sequence[str], limits: Limits) -> list[Result]:
    """The result of each query on the tables that the `steps` make."""
    command = [sys.executable, "-I", "-S", __file__]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        assert child.stdin is not None
        assert child.stdout is not None
        try:
            with suppress(BrokenPipeError), child.stdin:
                _send(child.stdin, (list(queries), tuple(limits)))
                for step in steps:
                    _send(child.stdin, step)
            results = [Result(*json.loads(line)) for line in child.stdout if line.endswith(b"\n")]
        finally:
            child.kill()
    lost = [Result(failure="it ran out of time or memory, and was stopped")]
    lost += [Result(failure="it was not run, as an earlier one had to be stopped")] * len(queries)
    return [*results, *lost][: len(queries)]


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``").replace("\0", "") + "`"


def _send(stream: IO[bytes], message: Any) -> None:
    data = marshal.dumps(message)
    stream.write(len(data).to_bytes(8) + data)


def _receive(stream: IO[bytes]) -> Any:
    size = int.from_bytes(stream.read(8))
    return marshal.loads(stream.read(size)) if size else None


def _serve() -> None:
    queries, given = _receive(sys.stdin.buffer)
    limits, database = Limits(*given), sqlite3.connect(":memory:", isolation_level=None)
    database.executescript("PRAGMA temp_store = MEMORY; PRAGMA journal_mode = OFF; BEGIN")
    while step := _receive(sys.stdin.buffer):
        if step[1] is None:
            database.execute(step[0])
        else:
            database.executemany(*step)
    pages, size = (database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "page_size"))
    most = pages * size * 5 // 4 + limits.memory
    database.executescript(f"PRAGMA query_only = ON; PRAGMA hard_heap_limit = {most}")
    _limit_address_space(2 * most + (256 << 20))  # for an SQLite that was built not to count its memory
    database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LARGEST_VALUE)
    database.set_authorizer(_authorize)
    for query in queries:
        faulthandler.dump_traceback_later(PATIENCE * limits.seconds, exit=True)
        print(json.dumps(_answer(database, query, limits)), flush=True)


def _limit_address_space(size: int) -> None:
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (size, size))


def _authorize(action: int, _: str | None, name: str | None, *__: object) -> int:
    unsafe = action == sqlite3.SQLITE_FUNCTION and name in UNSAFE
    return sqlite3.SQLITE_OK if action in READING and not unsafe else sqlite3.SQLITE_DENY


def _answer(database: sqlite3.Connection, query: str, limits: Limits) -> Result:
    deadline = time.process_time() + limits.seconds
    database.set_progress_handler(lambda: time.process_time() > deadline, 10_000)
    try:
        cursor = database.execute(_strict(query))
        columns, rows = [each[0] for each in cursor.description or ()], list[list[Value]]()
        if not 0 < len(columns) <= MOST_COLUMNS:
            return Result(failure=f"it must be a SELECT of 1 to {MOST_COLUMNS} columns")
        for row in cursor:
            if len(rows) == MOST_ROWS:
                return Result(failure=f"it gives over {MOST_ROWS:,} rows")
            rows.append([_plain(value) for value in row])
    except MemoryError:
        return Result(failure=f"it needs over {limits.memory >> 20:,} MiB of memory")
    except (sqlite3.Error, ValueError) as error:
        if time.process_time() > deadline:
            return Result(failure=f"it takes over {limits.seconds:g} s")
        refused = "authoriz" in str(error)
        return Result(
            failure="it may only read the log's tables" if refused else str(error)[:LONGEST_TEXT].rstrip(".")
        )
    return Result(columns, rows)


def _strict(query: str) -> str:
    """SQLite takes a misspelt "name" for a text, whose sum is 0 in both logs, but never a `name`."""
    return TOKENS.sub(
        lambda token: token[0] if token[1] is None else quoted(token[1].replace('""', '"')), query
    )


def _plain(value: Value | bytes) -> Value:
    if isinstance(value, bytes | str):
        return (value.hex() if isinstance(value, bytes) else value)[:LONGEST_TEXT]
    return value if value is None or math.isfinite(value) else str(value)


if __name__ == "__main__":
    _serve()
