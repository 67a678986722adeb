"""Reading five million rows, against a bare `polars.read_csv` that keeps every column as text."""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import table
from tempoloom.models.files.read import read

ROWS = 5_000_000
NODES = 200_000
REPEATS = 3


def shapes() -> Iterator[tuple[str, pl.DataFrame]]:
    rng = np.random.default_rng(0)
    source, target = (NODES * rng.random((2, ROWS)) ** 2).astype(np.int64)
    seconds = np.sort(rng.integers(1_600_000_000, 1_630_000_000, ROWS))
    log = pl.DataFrame({"source": source, "target": target, "timestamp": seconds})
    yield "sorted", log
    yield "shuffled", log.sample(fraction=1, shuffle=True, seed=0)
    yield "text ids", log.with_columns(("user" + pl.col("source", "target").cast(pl.String)).name.keep())
    yield "ISO times", log.with_columns(pl.from_epoch("timestamp").dt.to_string("%Y-%m-%dT%H:%M:%SZ"))
    amount, kind = rng.lognormal(4, 1, ROWS).round(2), pl.Series(["card", "wire"]).gather(source % 2)
    yield "amount and type", log.with_columns(amount=amount, type=kind)


def best_of(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock and on the CPU."""
    runs = []
    for _ in range(REPEATS):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    return min(wall for wall, _ in runs), min(cpu for _, cpu in runs)


def measure(name: str, log: pl.DataFrame) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        log.write_csv(path)
        bare_wall, bare_cpu = best_of(lambda: pl.read_csv(path, infer_schema=False))
        wall, cpu = best_of(lambda: read(path))
    return [name, bare_wall, wall, wall / bare_wall, bare_cpu, cpu, cpu / bare_cpu]


if __name__ == "__main__":
    wanted = sys.argv[1:]
    table(
        ["Log", "polars s", "Tempoloom s", "Ratio", "polars CPU s", "Tempoloom CPU s", "CPU ratio"],
        (measure(name, log) for name, log in shapes() if name in wanted or not wanted),
    )
