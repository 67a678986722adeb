"""Loading a log into PostgreSQL, against the server's own COPY of the same rows from a file."""

import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial

import psycopg

import tempoloom
from benchmarks.common import table
from tests.servers import Postgres

ROWS = 500_000
REPEATS = 3
COLUMNS = """txn_id text, ts timestamp, from_account text, to_account text, amount numeric(12, 2), type text,
    channel text, device text, refund_of text"""
KEYS = ", PRIMARY KEY (txn_id), FOREIGN KEY (refund_of) REFERENCES transactions, CHECK (amount > 0)"
FILL = f"""INSERT INTO transactions SELECT 'TX' || n, timestamp '2025-01-01' + n * interval '17 s',
    'ACC' || n % 5003, 'ACC' || (n::bigint * n + 1) % 6007, 1 + n % 9973 / 100.0, 'payment', 'online',
    'D' || n % 811, CASE WHEN n % 80 = 0 THEN 'TX' || n - 40 END
    FROM generate_series(1, {ROWS}) n"""


def measured(server: Postgres) -> Iterator[list[object]]:
    server.execute(f"CREATE TABLE transactions ({COLUMNS}{KEYS}); {FILL}")
    server.execute("CREATE DATABASE staging")
    log, file = tempoloom.read(server.url("postgres")), server.folder / "rows.csv"
    log.save(file)
    with psycopg.connect(url := server.url("staging"), autocommit=True) as staging:

        def seconds(columns: str | None, load: Callable[[], object]) -> float:
            staging.execute("DROP TABLE IF EXISTS transactions")
            if columns:
                staging.execute(f"CREATE TABLE transactions ({columns})")
            start = time.perf_counter()
            load()
            return time.perf_counter() - start

        copy = partial(staging.execute, f"COPY transactions FROM '{file}' CSV HEADER")
        for name, columns in {
            "No constraints": COLUMNS,
            "With keys": COLUMNS + KEYS,
            "Missing": None,
        }.items():
            runs = [
                (
                    seconds(columns, partial(tempoloom.save, log, url)),
                    seconds(columns or COLUMNS + KEYS, copy),
                )
                for _ in range(REPEATS)
            ]
            ours, theirs = map(min, zip(*runs, strict=True))
            yield [name, ours, theirs, theirs / ours]


if __name__ == "__main__":
    postgres = Postgres()
    try:
        table(["Table", "Tempoloom, s", "COPY, s", "Share of COPY's speed"], measured(postgres))
    finally:
        postgres.stop()
        shutil.rmtree(postgres.folder)
