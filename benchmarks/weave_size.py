"""Weave at other sizes: time and memory on long logs, likeness at other scales, and first compilation.

python -m benchmarks.weave_size speed [EVENTS ...] [--mtm BINARY]     by default 1000000 and 10000000
python -m benchmarks.weave_size scale [SCALE ...]                     by default 0.1, 1 and 10
python -m benchmarks.weave_size compile
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import igraph
import numpy as np
import polars as pl
from scipy.stats import ks_2samp

from benchmarks import weave_peers
from benchmarks.common import LOGS, TEMPOLOOM, run, table

COLLEGE = LOGS / "CollegeMsg.txt.gz"
MTM_WINDOW = 600
"""About the median wait between a node's events in CollegeMsg, and the window at which MTM is fastest."""


def college() -> pl.DataFrame:
    return pl.DataFrame(np.loadtxt(COLLEGE, dtype=np.int64), weave_peers.COLUMNS)


def repeated(events: int) -> pl.DataFrame:
    """CollegeMsg again and again in time, with new ids."""
    once = college().to_numpy()
    once[:, 2] -= once[0, 2]
    copies = -(-events // len(once))
    # MTM's times have 32 bits, so in a very long log each copy overlaps the quiet end of the one before.
    step = np.array([once[:, :2].max() + 1] * 2 + [min(once[-1, 2] + 1, 2_000_000_000 // copies)])
    rows = np.concatenate([once + k * step for k in range(copies)])[:events]
    return pl.DataFrame(rows, weave_peers.COLUMNS).sort("timestamp", maintain_order=True)


def speed(sizes: list[float], mtm: Path | None, folder: Path) -> Iterator[list[object]]:
    log, generator, out = folder / "log.csv", folder / "generator", folder / "out.csv"
    for events in map(int, sizes or [1e6, 1e7]):
        repeated(events).write_csv(log)
        yield [f"{events:,}", "Weave fit", *run(TEMPOLOOM, "fit", log, "-o", generator)[:3]]
        yield [
            f"{events:,}",
            "Weave sample",
            *run(TEMPOLOOM, "sample", generator, "-o", out, "--seed", 1)[:3],
        ]
        if mtm:
            yield [f"{events:,}", "MTM", *weave_peers.mtm(mtm, log, out, MTM_WINDOW)[:3]]


def describe(frame: pl.DataFrame) -> tuple[igraph.Graph, list[np.ndarray]]:
    """The graph, and the degrees, tie weights and gaps per node."""
    ties = frame.group_by(
        low=pl.min_horizontal("source", "target"), high=pl.max_horizontal("source", "target")
    ).len()
    ends = np.unique(ties.drop("len").to_numpy(), return_inverse=True)[1].reshape(-1, 2)
    events = frame.unpivot(["source", "target"], index="timestamp").sort("value", "timestamp")
    gaps = events.select(pl.col("timestamp").diff().filter(pl.col("value").diff() == 0)).to_series()
    return igraph.Graph(edges=ends), [np.bincount(ends.ravel()), ties["len"].to_numpy(), gaps.to_numpy()]


def scale(scales: list[float], folder: Path) -> Iterator[list[object]]:
    real, samples = describe(college())
    generator, out = folder / "generator", folder / "out.csv"
    run(TEMPOLOOM, "fit", COLLEGE, "-o", generator)
    for factor in scales or [0.1, 1, 10]:
        made = run(TEMPOLOOM, "sample", generator, "-o", out, "--scale", factor, "--seed", 1)
        frame = pl.read_csv(out)
        graph, others = describe(frame)
        yield [
            *(f"{factor:g}", f"{len(frame):,}", f"{graph.vcount():,}"),
            *(float(ks_2samp(a, b, method="asymp").statistic) for a, b in zip(samples, others, strict=True)),
            graph.transitivity_avglocal_undirected(mode="zero")
            / real.transitivity_avglocal_undirected(mode="zero"),
            graph.transitivity_undirected() / real.transitivity_undirected(),
            max(graph.connected_components().sizes()) / graph.vcount(),
            *made[:3],
        ]


def compilation(folder: Path) -> Iterator[list[object]]:
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "cache")
    for name in ("first", "second"):
        yield [name, *run(TEMPOLOOM, "generate", COLLEGE, "-o", folder / "out.csv", "--seed", 1)[:3]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["speed", "scale", "compile"])
    parser.add_argument("sizes", nargs="*", type=float)
    parser.add_argument("--mtm", type=Path, help="a built MTM program")
    args = parser.parse_args()
    cost = ["seconds", "CPU seconds", "peak MB"]
    with tempfile.TemporaryDirectory() as folder:
        if args.what == "speed":
            table(["events", "command", *cost], speed(args.sizes, args.mtm, Path(folder)))
        elif args.what == "scale":
            likeness = ["degree KS", "tie weight KS", "node gap KS", "clustering ratio", "transitivity ratio"]
            table(
                ["scale", "events", "nodes", *likeness, "largest component", *cost],
                scale(args.sizes, Path(folder)),
            )
        else:
            table(["run", *cost], compilation(Path(folder)))


if __name__ == "__main__":
    main()
