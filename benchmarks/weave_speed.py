"""Weave's time and memory, as whole commands, beside MTM's.

python -m benchmarks.weave_speed [LOG or EVENTS ...] [--mtm BINARY] [--released CHECKOUT]
python -m benchmarks.weave_speed --compile      the first run after an install, and the second

A number of events stands for MathOverflow repeated in time, with its hubs shared: a graph of one component.
`zipf` is 3 million made-up events among 150,000 nodes, whose degrees follow Zipf's law.
"""

import argparse
import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import weave_peers
from benchmarks.common import REFEREE, Run, run, table

SHARED_HUBS = 300
LONGEST_SPAN = 2_000_000_000
"""MTM's times have 32 bits, so in a very long log the copies overlap."""


def suite_log(name: str) -> pl.DataFrame:
    return pl.read_csv(REFEREE / "suite" / f"{name}.train.csv.gz")


def repeated(events: int) -> pl.DataFrame:
    once = suite_log("mathoverflow")
    ends = np.unique(once.select("source", "target").to_numpy(), return_inverse=True)[1].reshape(-1, 2)
    activity, time = np.bincount(ends.ravel()), once["timestamp"].to_numpy() - once["timestamp"].min()
    stride = np.where(activity >= np.sort(activity)[-SHARED_HUBS], 0, len(activity))[ends]
    copies = -(-events // len(once))
    step = min(time.max() + 1, (LONGEST_SPAN - time.max()) // copies)
    rows = np.vstack([np.column_stack([ends + k * stride, time + k * step]) for k in range(copies)])
    return pl.DataFrame(rows[:events], weave_peers.COLUMNS).sort("timestamp", maintain_order=True)


def zipf(events: int = 3_000_000, nodes: int = 150_000) -> pl.DataFrame:
    """Ties with Pareto weights, whose events come in a burst, either way."""
    rng, chance = np.random.default_rng(0), np.arange(1, nodes + 1) ** -0.8
    ties = rng.choice(nodes, (events // 3, 2), p=chance / chance.sum())
    ties = ties[ties[:, 0] != ties[:, 1]]
    weight = 1 + rng.pareto(1.8, len(ties))
    tie = rng.choice(len(ties), events, p=weight / weight.sum())
    time = 3e7 * rng.random(len(ties))[tie] + 2e4 * rng.exponential(size=events) ** 3
    ends = np.where(rng.random((events, 1)) < 0.3, ties[tie, ::-1], ties[tie])
    rows = np.column_stack([ends, 1_500_000_000 + time.clip(max=3.2e7).astype(np.int64)])
    return pl.DataFrame(rows, weave_peers.COLUMNS).sort("timestamp", maintain_order=True)


def weave(log: Path, *more: str, checkout: Path = Path()) -> Run:
    with contextlib.chdir(checkout):
        options = ["-o", log.with_name("out.csv"), "--seed", 1, "--no-summary", *more]
        return run(sys.executable, "-m", "tempoloom", "generate", log, *options)


def speed(given: argparse.Namespace, log: Path) -> Iterator[list[object]]:
    for name in given.logs:
        (repeated(int(name)) if name.isdigit() else zipf() if name == "zipf" else suite_log(name)).write_csv(
            log
        )
        yield [name, "Weave", *weave(log)[:3]]
        yield [name, "Weave, quick", *weave(log, "--effort", "quick")[:3]]
        if given.released:
            yield [name, "Released", *weave(log, checkout=given.released)[:3]]
        if given.mtm:
            window = weave_peers.mtm_windows(log)[0]  # the shortest, at which it is fastest
            yield [name, "MTM", *weave_peers.mtm(given.mtm, log, log.with_name("out.csv"), window)[:3]]


def compilation(log: Path) -> Iterator[list[object]]:
    os.environ["NUMBA_CACHE_DIR"] = str(log.with_name("cache"))
    suite_log("collegemsg").write_csv(log)
    for name in ("first", "second"):
        yield ["collegemsg", f"Weave, {name} run", *weave(log)[:3]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("logs", nargs="*", default=["collegemsg", "email-eu", "mathoverflow", "zipf"])
    parser.add_argument("--mtm", type=Path, help="a built MTM program")
    parser.add_argument("--released", type=Path, metavar="CHECKOUT")
    parser.add_argument("--compile", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.csv"
        rows = compilation(log) if given.compile else speed(given, log)
        table(["Log", "Generator", "Seconds", "CPU seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main()
