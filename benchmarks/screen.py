"""How often whole numbers under a heading that says nothing are taken for what they are: a key or a measure.

The made-up columns are model-labelled. The real ones lose their headings, and real keys are numbered from 1.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

import tempoloom
from benchmarks.common import LOGS, REFEREE, table
from benchmarks.shapes import START
from tempoloom.models.layout import Clock, Column, Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.profiling import profile

Case = tuple[str, str, EdgeLog]
"""The set, the column's description, and a log that has it as `x`."""

ROWS, PEOPLE, THINGS = 4000, 300, 200
ROUND = [[10, 20, 30, 40, 50], [100, 200, 300], [1000, 1100, 1200, 2000, 2100], list(range(10, 130, 10))]
LISTS = {
    "stars": {1: 15, 2: 5, 3: 8, 4: 20, 5: 52},
    "recommendation": dict(enumerate([5, 1, 1, 2, 2, 8, 5, 12, 20, 16, 28])),
    "marks of ten": dict(enumerate([6, 2, 3, 4, 8, 12, 20, 22, 11, 14], 1)),
    "passengers": {1: 70, 2: 14, 3: 4, 4: 2, 5: 6, 6: 4},
    "packs": {1: 25, 2: 15, 3: 7, 4: 7, 6: 12, 10: 6, 12: 18, 24: 8, 48: 2},
    "terms": {12: 1, 24: 2, 36: 5, 48: 1, 60: 3},
    "banknotes": {20: 5, 40: 2, 50: 4, 100: 4, 200: 1},
    "list prices": {499: 3, 999: 5, 1299: 1, 2499: 2},
    "discounts": {0: 9, 10: 4, 20: 3, 30: 1, 50: 1},
    "HTTP statuses": {200: 80, 301: 5, 404: 10, 500: 5},
    "days of the month": dict(enumerate([9, *[1] * 13, 6, *[1] * 16], 1)),
}
REAL = {
    REFEREE / "tables" / "retail.csv.gz": (["Country"], ["Quantity"]),
    REFEREE / "tables" / "bank.csv.gz": (["bank"], ["amount", "balance"]),
    REFEREE / "tables" / "flights.csv.gz": (["carrier", "tailnum"], ["dep_delay", "air_time", "distance"]),
    LOGS / "sepsis.csv.gz": (["resource", "diagnose"], ["age", "crp", "leucocytes"]),
    LOGS / "movielens-ratings.csv.gz": ([], ["rating"]),
    LOGS / "ethereum-transactions.csv.gz": ([], ["nonce", "transaction_index", "gas"]),
    LOGS / "baboons_obs_data.txt.gz": ([], ["Duration"]),
}


def _with(log: EdgeLog, columns: pl.DataFrame) -> EdgeLog:
    old = [] if log.attributes is None else log.attributes.columns
    own = [column for column in log.layout.columns if column.name not in old]
    layout = log.layout.model_copy(update={"columns": (*own, *(Column(name=n) for n in columns.columns))})
    return replace(log, attributes=columns, layout=layout, schema=None)


def made_up(rng: np.random.Generator) -> Iterator[Case]:
    source, target = ((nodes * rng.random(ROWS) ** 2).astype(int) for nodes in (PEOPLE, THINGS))
    time = START + np.sort(rng.integers(365 * 86_400, size=ROWS))
    log = EdgeLog.of(source, PEOPLE + target, time, Layout(clock=Clock(ticks_per_second=1)))

    def beside_an_amount(x: np.ndarray, effect: np.ndarray | float = 1) -> EdgeLog:
        return _with(log, pl.DataFrame({"x": x, "amount": (rng.lognormal(3, 0.6, ROWS) * effect).round(2)}))

    def key(ids: np.ndarray, way: str) -> EdgeLog:
        """Things differ in size. They may also have regulars, amounts or months of their own."""
        odds = np.tile(rng.normal(0, 0.5, len(ids)), (ROWS, 1))
        if way == "months":
            odds -= 4 * abs(np.linspace(0, 1, ROWS)[:, None] - rng.random(len(ids)))
        thing = (odds + rng.gumbel(size=odds.shape)).argmax(axis=1)
        thing = thing[log.source] if way == "regulars" else thing
        return beside_an_amount(ids[thing], rng.lognormal(0, 0.3 * (way != "size"), len(ids))[thing])

    for way in ("size", "regulars", "amounts", "months"):
        for count in (3, 4, 5, 6, 8, 10):
            yield "Keys from 1 to at most 10", f"{count}, {way}", key(np.arange(count) + 1, way)
        for first, count in product((0, 1), (12, 20, 40, 150)):
            yield "Keys that count further", f"{first}+{count}, {way}", key(np.arange(count) + first, way)
        for ids in ROUND:
            yield "Round keys", f"{ids}, {way}", key(np.array(ids), way)
        for top, count in product((30, 99, 999, 9999), (2, 3, 5, 8, 15)):
            some = np.sort(rng.choice(top, count, replace=False)) + 1
            yield "Scattered keys", f"{some}, {way}", key(some, way)

    def listed(shares: dict[int, int]) -> np.ndarray:
        return rng.choice(list(shares), ROWS, p=np.array([*shares.values()]) / sum(shares.values()))

    measures = {name: listed(shares) for name, shares in LISTS.items()} | {
        "dice": rng.integers(1, 7, ROWS),
        "even quantities": rng.integers(1, 21, ROWS),
        "percentages": rng.integers(101, size=ROWS),
        "counts": rng.geometric(0.25, ROWS),
        "ages": rng.normal(45, 14, ROWS).astype(int).clip(18, 90),
        "heaped minutes": np.where(rng.random(ROWS) < 0.6, 5, 1) * rng.geometric(0.12, ROWS),
        "cents": rng.lognormal(7, 1, ROWS).astype(int),
    }
    for name, x in measures.items():
        yield "Measures", name, beside_an_amount(x)
        yield "Measures", f"{name}, with an effect", beside_an_amount(x, np.sqrt(x + 1))
        yield "Measures", f"{name}, of the source", beside_an_amount(x[log.source])


def real(rng: np.random.Generator) -> Iterator[Case]:
    for path, (keys, measures) in REAL.items():
        log = tempoloom.read(path, time="scheduled" if "flights" in path.name else None)
        assert log.attributes is not None
        for name in [*keys, *measures]:
            column = log.attributes[name]
            if name in keys:
                things = column.drop_nulls().unique().sort()
                column = column.replace_strict(things, rng.permutation(len(things)) + 1, default=None)
            x = (column * (2 if name == "rating" else 1)).round().cast(pl.Int64).alias("x")
            columns = log.attributes.drop(name).with_columns(x)
            yield "Real keys" if name in keys else "Real measures", name, _with(log, columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    rng = np.random.default_rng(parser.parse_args().seed)
    found: dict[str, dict[str, bool]] = defaultdict(dict)
    for group, name, log in (*made_up(rng), *real(rng)):
        is_key = profile(log, {}).of("events")["x"].role == "key"
        found[group][name] = is_key != ("keys" in group.lower())
    rows = (
        (group, len(wrong), sum(wrong.values()), "; ".join(filter(wrong.get, wrong)))
        for group, wrong in found.items()
    )
    table(["Set", "Columns", "Mistaken", "Which"], rows)


if __name__ == "__main__":
    main()
