"""The generators that Weave is compared with, each as a function from one CSV file to another."""

import contextlib
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import TEMPOLOOM, Run, run

COLUMNS = ["source", "target", "timestamp"]
MOTIF_LENGTH = 4
SHUFFLE_WINDOWS = 60


def tempoloom(method: str, log: Path, out: Path, undirected: bool, seed: int, *more: object) -> Run:
    options = ["--method", method, "--keep-ids", "--seed", seed, *["--undirected"] * undirected]
    return run(TEMPOLOOM, "generate", log, "-o", out, *options, *more)


def shuffle(log: Path, out: Path, seed: int) -> Run:
    """Permute the targets inside windows of equal event count."""
    start, cpu = time.perf_counter(), time.process_time()
    frame = pl.read_csv(log).sort("timestamp", maintain_order=True)
    window = np.arange(len(frame)) * SHUFFLE_WINDOWS // len(frame)
    order = np.lexsort((np.random.default_rng(seed).random(len(frame)), window))
    frame.with_columns(pl.col("target").gather(order)).write_csv(out)
    return Run(time.perf_counter() - start, time.process_time() - cpu, float("nan"), "")


def mtm(binary: Path, log: Path, out: Path, window: int) -> Run:
    """Run the authors' program (Liu and Sarıyüce, KDD 2023). Converting its files is not timed."""
    binary, plain = binary.resolve(), out.with_name("mtm.txt")
    pl.read_csv(log).select(COLUMNS).write_csv(plain, separator=" ", include_header=False)
    with contextlib.chdir(out.parent):
        result = run(binary, plain.name, MOTIF_LENGTH, window, 1)
    made = out.with_name(f"mtm_{MOTIF_LENGTH}_{window}_1.txt")
    timings = 4  # lines before the events
    rows = pl.read_csv(made, separator=" ", has_header=False, skip_lines=timings, infer_schema=False)
    rows.rename(dict(zip(rows.columns, COLUMNS, strict=True))).write_csv(out)
    made.unlink()
    return result


def mtm_windows(log: Path) -> list[int]:
    """Time windows to try: the median, 75th and 90th percentile of the wait between a node's events."""
    events = pl.read_csv(log).unpivot(COLUMNS[:2], index="timestamp").sort("timestamp")
    waits = events.select(pl.col("timestamp").diff().over("value")).to_series()
    return sorted({int(wait) for wait in np.quantile(waits.filter(waits > 0), [0.5, 0.75, 0.9])})
