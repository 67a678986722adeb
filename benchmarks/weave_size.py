"""Weave's likeness to a log at other scales, and at the end of a long period.

python -m benchmarks.weave_size scale [SCALE ...] [--log NAME] [--hub-growth G]     by default 0.1, 1.1 and 10
python -m benchmarks.weave_size duration [TIMES ...] [--log NAME]                   by default 50
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import igraph
import numpy as np
import polars as pl
from scipy.stats import ks_2samp

from benchmarks.common import REFEREE, TEMPOLOOM, run, table

DAY = 86_400


def describe(frame: pl.DataFrame) -> tuple[igraph.Graph, list[np.ndarray]]:
    """The graph, and the degrees, tie weights and gaps per node."""
    ties = frame.group_by(
        low=pl.min_horizontal("source", "target"), high=pl.max_horizontal("source", "target")
    ).len()
    ends = np.unique(ties.drop("len").to_numpy(), return_inverse=True)[1].reshape(-1, 2)
    events = frame.unpivot(["source", "target"], index="timestamp").sort("value", "timestamp")
    gaps = events.select(pl.col("timestamp").diff().filter(pl.col("value").diff() == 0)).to_series()
    return igraph.Graph(edges=ends), [np.bincount(ends.ravel()), ties["len"].to_numpy(), gaps.to_numpy()]


def top_share(frame: pl.DataFrame) -> float:
    return pl.concat([frame["source"], frame["target"]]).unique_counts().max() / len(frame)


def scale(log: Path, scales: list[float], hub_growth: float, out: Path) -> Iterator[list[object]]:
    whole = pl.read_csv(log)
    real, samples = describe(whole)
    for factor in scales or [0.1, 1.1, 10]:
        options = ["--scale", factor, "--hub-growth", hub_growth, "--seed", 1, "--no-summary"]
        run(TEMPOLOOM, "generate", log, "-o", out, *options)
        frame = pl.read_csv(out)
        graph, others = describe(frame)
        yield [
            *(f"{factor:g}", f"{len(frame):,}", f"{graph.vcount():,}"),
            *(float(ks_2samp(a, b, method="asymp").statistic) for a, b in zip(samples, others, strict=True)),
            graph.transitivity_avglocal_undirected(mode="zero")
            / real.transitivity_avglocal_undirected(mode="zero"),
            max(graph.connected_components().sizes()) / graph.vcount(),
            top_share(frame) / top_share(whole),
        ]


def duration(log: Path, multiples: list[float], out: Path) -> Iterator[list[object]]:
    """The referee's error of the last period, moved back onto the log's."""
    time, last = pl.col("timestamp"), out.with_name("last.csv")
    start, span = (
        pl.read_csv(log).select(time.min(), span=(time.max() - time.min()) // DAY * DAY + DAY).row(0)
    )
    for times in map(int, multiples or [50]):
        run(TEMPOLOOM, "generate", log, "-o", out, "--duration", f"{times}x", "--seed", 1, "--no-summary")
        frame = pl.read_csv(out)
        frame.with_columns(time - (times - 1) * span).filter(time >= start).write_csv(last)
        output = run(sys.executable, REFEREE / "referee.py", "score", log, last, "--json").output
        yield [f"{times}x", f"{len(frame):,}", json.loads(output[output.index("{") :])["error"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["scale", "duration"])
    parser.add_argument("sizes", nargs="*", type=float)
    parser.add_argument("--log", default="collegemsg", help="one of the referee's suite")
    parser.add_argument("--hub-growth", type=float, default=0)
    args = parser.parse_args()
    log = REFEREE / "suite" / f"{args.log}.train.csv.gz"
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out.csv"
        if args.what == "scale":
            header = [
                "scale",
                "events",
                "nodes",
                "degree KS",
                "tie weight KS",
                "node gap KS",
                "clustering ratio",
            ]
            header += ["largest component", "top node's share, as a ratio"]
            table(header, scale(log, args.sizes, args.hub_growth, out))
        else:
            table(["duration", "events", "error of the last period"], duration(log, args.sizes, out))


if __name__ == "__main__":
    main()
