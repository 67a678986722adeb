"""How well extra columns keep their distributions and dependences, and what the model costs.

python -m benchmarks.attributes [weave] [taggen] [real] [cost]
python -m benchmarks.attributes wide OTHER_CHECKOUT    fit 1,000 columns here, and with another version

"real" draws the columns on the real graph, which shows the attribute model apart from any generator.
"""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.stats import ks_2samp

from benchmarks.common import LOGS, run, table
from tempoloom.models.attributes.model import AttributeModel
from tempoloom.models.attributes.screen import Screen
from tempoloom.models.files.read import read
from tempoloom.models.generators.fitting import fit
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.options.reading import ReadOptions

SEEDS = range(5)
Measure = Callable[[EdgeLog, EdgeLog], float]
"""Takes the real log and the one to measure."""


def column(log: EdgeLog, name: str | int) -> pl.Series:
    assert log.attributes is not None
    return log.attributes[:, name]


def labels(log: EdgeLog, name: str | int) -> np.ndarray:
    assert log.nodes is not None
    return log.nodes[:, name].to_numpy()


def distance(name: str | int) -> Measure:
    return lambda real, log: (
        ks_2samp(*(column(each, name).cast(pl.Float64) for each in (real, log)), method="asymp").statistic
    )


def mutual_correlation(_: EdgeLog, log: EdgeLog) -> float:
    events = pl.DataFrame({"u": log.source, "v": log.target, "rating": column(log, 0)})
    arcs = events.group_by("u", "v").mean()
    both = arcs.join(arcs, left_on=["u", "v"], right_on=["v", "u"])
    return float(np.corrcoef(both["rating"], both["rating_right"])[0, 1])


def explained_by_sender(name: str | int) -> Measure:
    """The share of the variance of ranks that lies between senders."""

    def measure(_: EdgeLog, log: EdgeLog) -> float:
        events = pl.DataFrame({"u": log.source, "x": column(log, name).rank()})
        return float(events.select(pl.col("x").mean().over("u").var() / pl.col("x").var()).item())

    return measure


def flagged_nodes(name: str) -> Measure:
    def measure(_: EdgeLog, log: EdgeLog) -> float:
        flagged = column(log, name).cast(pl.Boolean).to_numpy()
        return len(np.union1d(log.source[flagged], log.target[flagged]))

    return measure


def inside_group(_: EdgeLog, log: EdgeLog) -> float:
    group = labels(log, 0)
    return float(np.mean(group[log.source] == group[log.target]))


def inside_by_chance(_: EdgeLog, log: EdgeLog) -> float:
    """Rises if busy nodes are crowded into few groups."""
    ends = pl.Series(labels(log, 0)[np.concatenate([log.source, log.target])])
    return float(((ends.unique_counts() / len(ends)) ** 2).sum())


def group_sizes(real: EdgeLog, log: EdgeLog) -> float:
    """Total variation between the groups' shares of nodes, with rare groups pooled as in a network."""
    assert log.nodes is not None
    name = log.nodes.columns[0]
    ours, theirs = (Screen(each, "nodes").masked(name) for each in (log, real))
    return (
        sum(abs((ours == v).sum() / len(ours) - (theirs == v).sum() / len(theirs)) for v in {*ours, *theirs})
        / 2
    )


def own_group_kept(real: EdgeLog, log: EdgeLog) -> float:
    origin = np.arange(log.node_count) if log.provenance is None else log.provenance.origin
    return float(np.mean(labels(log, 0) == labels(real, 0)[origin]))


def between_fraudsters(_: EdgeLog, log: EdgeLog) -> float:
    fraud = labels(log, "isFraud").astype(bool)
    return float(np.mean(fraud[log.source] & fraud[log.target]))


class Case(NamedTuple):
    file: str
    measures: dict[str, Measure]
    nodes: str | None = None
    undirected: bool = False


CASES = {
    "Bitcoin Alpha": Case(
        "soc-sign-bitcoinalpha.csv.gz",
        {
            "KS of ratings": distance(0),
            "correlation in mutual pairs": mutual_correlation,
            "variance between senders": explained_by_sender(0),
        },
    ),
    "AMLSim": Case(
        "amlsim-transactions.csv.gz",
        {
            "KS of amounts": distance("base_amt"),
            "`is_sar` per 1,000 events": lambda _, log: 1000 * column(log, "is_sar").sum() / len(log),
            "nodes with `is_sar`": flagged_nodes("is_sar"),
        },
    ),
    "AMLSim 20k": Case(
        "amlsim-20k-transactions.csv.gz",
        {
            "KS of amounts": distance("value"),
            "variance between senders": explained_by_sender("value"),
            "events between fraudsters": between_fraudsters,
        },
        nodes="amlsim-20k-nodes.csv",
    ),
    "Workplace": Case(
        "workplace_InVS15_tij.dat.gz",
        {
            "events inside a department": inside_group,
            "the same, by chance": inside_by_chance,
            "total variation of department sizes": group_sizes,
            "nodes with their real department": own_group_kept,
        },
        nodes="workplace_InVS15_metadata.txt",
        undirected=True,
    ),
    "High school": Case(
        "highschool_2011.txt.zip",
        {"events inside a class": lambda _, log: (column(log, 0) == column(log, 1)).sum() / len(log)},
        undirected=True,
    ),
}


def networks(log: EdgeLog, method: str) -> list[EdgeLog]:
    if method == "real":
        model = AttributeModel.fit(log, np.random.default_rng(0))
        return [model.draw(log, np.random.default_rng(seed)) for seed in SEEDS]
    generator = fit(log, FitOptions.parse(method=method))
    return [generator.sample(seed=seed) for seed in SEEDS]


def fidelity(methods: list[str]) -> Iterator[list[object]]:
    for title, case in CASES.items():
        nodes = LOGS / case.nodes if case.nodes else None
        real = read(LOGS / case.file, ReadOptions(undirected=case.undirected), nodes)
        sampled = [networks(real, method) for method in methods]
        for name, measure in case.measures.items():
            values = [[measure(real, network) for network in each] for each in sampled]
            cells = [f"{np.mean(each):.3g} ({min(each):.3g} to {max(each):.3g})" for each in values]
            yield [title, name, f"{measure(real, real):.3g}", *cells]


def made_up(events: int, columns: int) -> EdgeLog:
    """Amounts and categories in turn, which follow the sender and one another."""
    rng = np.random.default_rng(0)
    nodes = events // 20
    log = EdgeLog.of(*(nodes * rng.random((2, events)) ** 2), rng.integers(10**8, size=events))
    common = rng.normal(size=nodes)[log.source] + rng.normal(size=events)
    hidden = (pl.Series(common + rng.normal(size=events)) for _ in range(columns))
    attributes = {
        f"x{number}": x.round().cast(pl.String) if number % 2 else (x + 4).exp().round(2)
        for number, x in enumerate(hidden)
    }
    return replace(log, attributes=pl.DataFrame(attributes))


def cost() -> Iterator[list[object]]:
    for events, columns in [(10**5, 2), (10**6, 2), (10**7, 2), (20_000, 30), (20_000, 300)]:
        log, rng = made_up(events, columns), np.random.default_rng(0)
        start = time.process_time()
        model = AttributeModel.fit(log, rng)
        fitted = time.process_time()
        model.draw(log, rng)
        seconds = f"{fitted - start:.1f}", f"{time.process_time() - fitted:.1f}"
        yield [f"{events:,}", columns, *seconds, len(model.model_dump_json()) // 1000]


def wide(checkouts: list[Path]) -> Iterator[list[object]]:
    """Whole commands, after one on a small log that compiles."""
    with TemporaryDirectory() as scratch:
        files = Path(scratch, "narrow.csv"), Path(scratch, "wide.csv")
        for file, log in zip(files, (made_up(3000, 2), made_up(3000, 997)), strict=True):
            ends = pl.DataFrame({"source": log.source, "target": log.target, "timestamp": log.time})
            pl.concat([ends, log.attributes], how="horizontal").write_csv(file)
        for checkout in checkouts:
            command = "env", "-C", checkout, sys.executable, "-m", "tempoloom", "fit"
            _, fitted = (run(*command, file, "-o", Path(scratch, "generator")) for file in files)
            yield [checkout.name, f"{fitted.cpu_seconds:.1f}", f"{fitted.seconds:.1f}"]


def main(words: list[str]) -> None:
    if words[0] == "wide":
        table(["Checkout", "CPU seconds", "Seconds"], wide([Path.cwd(), *map(Path, words[1:])]))
        return
    if methods := [word for word in words if word != "cost"]:
        table(["Log", "Measure", "Real", *methods], fidelity(methods))
    if "cost" in words:
        table(["Events", "Columns", "Fit, CPU s", "Draw, CPU s", "Stored, kB"], cost())


if __name__ == "__main__":
    main(sys.argv[1:] or ["weave", "taggen", "cost"])
