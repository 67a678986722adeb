"""Whether labelled episodes still teach a detector, and whether real ones come back.

python -m benchmarks.episodes [shapes] [nodes]
"""

import sys
from collections.abc import Iterator

import numpy as np
import polars as pl

import tempoloom
from benchmarks.common import LOGS, table
from tempoloom.models.log import EdgeLog
from tempoloom.models.report.copying.episodes import recognised

SHAPES = (
    lambda k: [(0, i + 2) for i in range(k)] + [(i + 2, 1) for i in range(k)],  # scatter and gather
    lambda k: [((i - 1) // 2, i) for i in range(1, 2 * k + 1)],  # a tree
    lambda k: [(i % 2, 1 - i % 2) for i in range(k + 2)],  # back and forth
    lambda k: [(i, j + 2) for i in range(2) for j in range(k)],  # many to many
)
"""None of them is among the referee's."""


def with_schemes(count: int = 60, events: int = 20_000) -> EdgeLog:
    """The start of CollegeMsg with random amounts. Each step of a scheme passes on 90% of the one before."""
    rng, log = np.random.default_rng(0), tempoloom.read(LOGS / "CollegeMsg.txt.gz").take(slice(events))
    rows = [
        *zip(log.source, log.target, log.time, rng.lognormal(5, 1, events), [False] * events, strict=True)
    ]
    for number in range(count):
        at, arcs = rng.integers(1000, events), SHAPES[number % len(SHAPES)](rng.integers(3, 7))
        nodes, amount = rng.permutation(np.unique(log.source[at - 1000 : at])), rng.lognormal(5.5, 1)
        times = log.time[at] + np.cumsum(rng.integers(300, 3600, len(arcs)))
        rows += [(nodes[a], nodes[b], times[i], amount * 0.9**i, True) for i, (a, b) in enumerate(arcs)]
    frame = pl.DataFrame(rows, ["source", "target", "timestamp", "amount", "is_fraud"], orient="row")
    return tempoloom.read(frame.with_columns(pl.col("amount").round(2)))


def shapes() -> Iterator[list[object]]:
    real = with_schemes()
    generator = tempoloom.fit(real)
    for oversample in (1, 5):
        network = generator.sample(seed=1, oversample=oversample)
        transfer = tempoloom.compare(real, network).sections["patterns"].figures["transfer"]
        back = recognised(real, network)
        assert back is not None
        yield [f"PR-AUC, oversample {oversample}", transfer.real, transfer.synthetic, transfer.shuffle]
        yield [f"Episodes recognised, oversample {oversample}", 1.0, back.value, back.shuffle]


def nodes() -> Iterator[list[object]]:
    """AMLSim 20k, whose label is in the node table. For chance, labels and amounts are shuffled."""

    def measures(log: EdgeLog, shuffled: bool = False) -> tuple[float, ...]:
        assert log.nodes is not None
        assert log.attributes is not None
        columns = log.nodes["isFraud"].cast(pl.Boolean), log.attributes["value"]
        fraud, amount = (column.shuffle(0) if shuffled else column for column in columns)
        both = fraud.gather(log.source) & fraud.gather(log.target)
        rows = pl.DataFrame({"source": log.source, "target": log.target, "amount": amount, "both": both})
        rows = rows.with_columns(same=pl.col("amount").diff().over("source", "target") == 0)
        return rows.drop_nulls("same").select("both", "same").mean().row(0)

    real = tempoloom.read(LOGS / "amlsim-20k-transactions.csv.gz", nodes=LOGS / "amlsim-20k-nodes.csv")
    figures = measures(real), measures(tempoloom.fit(real).sample(seed=1)), measures(real, shuffled=True)
    names = "Repeated payments between fraudsters", "Repeated payments with the pair's last amount"
    yield from map(list, zip(names, *figures, strict=True))


if __name__ == "__main__":
    cases = [case for case in (shapes, nodes) if case.__name__ in sys.argv or len(sys.argv) == 1]
    table(["Measure", "Real", "Weave", "Chance"], (row for case in cases for row in case()))
