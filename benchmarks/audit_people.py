"""What the audit's attack on people makes of a table's network, of other real people, and of planted leaks.

python -m benchmarks.audit_people payments.csv --source payer --target payee --runs 20
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

import tempoloom
from tempoloom.models.generators.fitting import fit
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import ENDS, EdgeLog
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.report.copying.audit import Split, attack_on_people
from tempoloom.models.report.parts import Share

DAY = 86_400
Maker = Callable[[EdgeLog, EdgeLog, np.random.Generator], EdgeLog]
"""A network, from the audit's input and a log of other people."""


def halves(log: EdgeLog, rng: np.random.Generator) -> tuple[EdgeLog, EdgeLog]:
    """By people: a row goes with its source, unless that only pays out, as an employer does."""
    sent, received = (np.bincount(getattr(log, end), log.has(end), log.node_count) for end in ENDS)
    is_person = (sent >= received / 3) & (received > 0)
    person = np.where(is_person[log.target] & ~is_person[log.source], log.target, log.source)
    first = (rng.random(log.node_count) < 0.5)[person]
    first = np.where(log.has("source") | is_person[person], first, rng.random(len(log)) < 0.5)
    return log.take(first), log.take(~first)


def columns_of(log: EdgeLog, rows: int, rng: np.random.Generator) -> pl.DataFrame:
    """Each column drawn by itself."""
    assert log.attributes is not None
    return pl.DataFrame([column.gather(rng.integers(len(log), size=rows)) for column in log.attributes])


def shuffle(train: EdgeLog, others: EdgeLog, rng: np.random.Generator) -> EdgeLog:
    loop, target = train.source == train.target, train.target.copy()
    target[~loop] = rng.permutation(target[~loop])
    return replace(train, target=target, attributes=columns_of(train, len(train), rng))


def real_values(train: EdgeLog, others: EdgeLog, rng: np.random.Generator) -> EdgeLog:
    return replace(others, attributes=columns_of(train, len(others), rng))


def real_days(train: EdgeLog, others: EdgeLog, rng: np.random.Generator) -> EdgeLog:
    """Schedules and baskets, with other values, and with each day's times turned round its clock."""
    day = DAY * (train.layout.clock.ticks_per_second or 1)
    time = train.time // day * day + (train.time + rng.integers(day)) % day
    order = np.argsort(time, kind="stable")
    moved = EdgeLog.of(train.source[order], train.target[order], time[order], train.layout)
    return replace(moved, attributes=columns_of(others, len(train), rng))


MAKERS: dict[str, Maker] = {
    "other people": lambda train, others, rng: others,
    "a shuffle": shuffle,
    "real values": real_values,
    "real schedules and baskets": real_days,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    for name in ("source", "target", "time"):
        parser.add_argument(f"--{name}")
    parser.add_argument("--bipartite", action="store_true", default=None)
    parser.add_argument("--runs", type=int, default=20, help="on other people; the rest get one")
    given = vars(parser.parse_args())
    runs, log = given.pop("runs"), tempoloom.read(given.pop("file"), **given)
    split = Split.of(log)
    network = fit(split.train, FitOptions()).sample(seed=0)
    assert network.provenance is not None
    found: dict[str, list[Share]] = defaultdict(list)
    found["Weave"].append(attack_on_people(split, network, network.provenance.origin))
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        real, others = halves(log, rng)
        split = Split.of(real, seed)
        for name in MAKERS if seed == 0 else ["other people"]:
            made = MAKERS[name](split.train, others, rng)
            origin: Ints = np.arange(log.node_count) if made is others else np.full(log.node_count, -1)
            found[name].append(attack_on_people(split, made, origin))
    for name, figures in found.items():
        auc, noise = np.mean([(each.value, each.noise) for each in figures], axis=0)
        leaks, suspect = sum(each.leaks for each in figures), sum(each.is_suspect for each in figures)
        print(f"{name}: {auc:.2f} ± {noise:.2f}; {leaks} leak, {suspect - leaks} suspect, of {len(figures)}")


if __name__ == "__main__":
    main()
