"""Weave's time, memory and error, as whole commands, beside MTM's.

python -m benchmarks.weave_speed [LOG or EVENTS ...] [--mtm BINARY] [--runs 5] [--plot FILE]
python -m benchmarks.weave_speed --compile      the first run after an install, and the second

A number of events stands for MathOverflow repeated in time, with its hubs shared: a graph of one component.
`zipf` is 3 million made-up events among 150,000 nodes, whose degrees follow Zipf's law.
"""

import argparse
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import numpy as np
import polars as pl
from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks import weave_peers
from benchmarks.common import REFEREE, Run, run, table
from benchmarks.weave import score, suite

MARKERS = {"Weave": "o", "Weave, quick": "s", "MTM": "^"}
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


class Result(NamedTuple):
    log: str
    generator: str
    seconds: float
    cpu_seconds: float
    peak_mb: float
    error: float
    """The referee's, on a log of its suite."""


def weave(log: Path, *more: str) -> Run:
    options = ["-o", log.with_name("out.csv"), "--seed", 1, "--no-summary", *more]
    return run(sys.executable, "-m", "tempoloom", "generate", log, *options)


def speed(given: argparse.Namespace, log: Path) -> Iterator[Result]:
    """The run of median time. The generators take turns, as the machine's speed drifts."""
    out, cases = log.with_name("out.csv"), {case.name: case for case in suite([])}
    for name in given.logs:
        events = repeated(int(name)) if name.isdigit() else zipf() if name == "zipf" else suite_log(name)
        events.write_csv(log)
        case, runs, errors = cases.get(name), defaultdict(list), {}
        flags = ["--undirected"] * bool(case and case.undirected)
        generators = {
            "Weave": partial(weave, log, *flags),
            "Weave, quick": partial(weave, log, *flags, "--effort", "quick"),
        }
        if given.mtm:  # at the shortest window, at which it is fastest
            generators["MTM"] = partial(weave_peers.mtm, given.mtm, log, out, weave_peers.mtm_windows(log)[0])
        for _, (generator, make) in product(range(given.runs), generators.items()):
            runs[generator].append(made := make())
            if generator not in errors:
                errors[generator] = score(case, out, made)["error"] if case else np.nan
        for generator, each in runs.items():
            yield Result(name, generator, *median_low(each)[:3], errors[generator])


def plot(results: list[Result], path: Path) -> None:
    figure = Figure(figsize=(8, 3.8), layout="constrained")
    axes, frame = figure.subplots(), pl.DataFrame(results).filter(pl.col("error").is_not_nan())
    for (log,), own in frame.group_by("log", maintain_order=True):
        axes.plot(own["seconds"], own["error"], color="0.85", linewidth=0.8, zorder=0)
        axes.annotate(log, (own["seconds"][-1], own["error"][-1]), (5, 3), textcoords="offset points", size=8)
    for (generator,), own in frame.group_by("generator", maintain_order=True):
        axes.scatter(own["seconds"], own["error"], label=generator, marker=MARKERS[generator])
    axes.set(xscale="log", xlabel="Seconds, whole command", ylabel="Error", ylim=(0, None))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "speed"}):
        figure.savefig(path, metadata={"Date": None})


def compilation(log: Path) -> Iterator[Result]:
    os.environ["NUMBA_CACHE_DIR"] = str(log.with_name("cache"))
    suite_log("collegemsg").write_csv(log)
    for name in ("first", "second"):
        yield Result("collegemsg", f"Weave, {name} run", *weave(log)[:3], np.nan)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("logs", nargs="*", default=["collegemsg", "email-eu", "mathoverflow", "zipf"])
    parser.add_argument("--mtm", type=Path, help="a built MTM program")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--plot", type=Path, help="where to save a chart of error against time")
    parser.add_argument("--compile", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.csv"
        results = list(compilation(log) if given.compile else speed(given, log))
    table(["Log", "Generator", "Seconds", "CPU seconds", "Peak MB", "Error"], results)
    if given.plot:
        plot(results, given.plot)


if __name__ == "__main__":
    main()
