"""How well a private network keeps a table's kinds, with their tables and with each column drawn by itself.

python -m benchmarks.differential_kinds transactions.csv --kind type --number amount --epsilon 1 4
"""

import argparse
from unittest.mock import patch

import numpy as np
import polars as pl
from scipy.stats import ks_2samp

import tempoloom
from tempoloom.models.differential import kinds
from tempoloom.models.files.wall_clock import local
from tempoloom.models.log import EdgeLog


def rows_of(log: EdgeLog, kind: str, number: str) -> pl.DataFrame:
    assert log.attributes is not None
    hour = local(log.time, log.layout.clock) // (3600 * (log.layout.clock.ticks_per_second or 1)) % 24
    return log.attributes.select(kind=kind, number=number, hour=hour, target=log.has("target"))


def distance(real: pl.DataFrame, made: pl.DataFrame, *by: str) -> float:
    """The total variation distance."""
    both = pl.concat(each.select(*by, share=sign / len(each)) for each, sign in ((real, 1), (made, -1)))
    return float(both.group_by(by).sum()["share"].abs().sum()) / 2


def figures(real: pl.DataFrame, made: pl.DataFrame) -> dict[str, float]:
    """The last two are means over the kinds, in which a missing one counts as 1."""
    outside, apart = [], []
    for (kind,), ours in real.group_by("kind"):
        theirs = made.filter(pl.col("kind").eq_missing(kind))
        outside.append(1 - theirs["hour"].is_in(ours["hour"].implode()).sum() / max(len(theirs), 1))
        numbers = [each["number"].drop_nulls() for each in (ours, theirs)]
        apart.append(ks_2samp(*numbers, method="asymp").statistic if all(map(len, numbers)) else 1)
    return {
        "kinds": distance(real, made, "kind"),
        "hours": distance(real, made, "hour"),
        "kinds by hour and end": distance(real, made, "kind", "hour", "target"),
        "outside its hours": float(np.mean(outside)),
        "numbers of a kind": float(np.mean(apart)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    for name in ("source", "target", "time", "kind", "number"):
        parser.add_argument(f"--{name}", required=name in ("kind", "number"))
    parser.add_argument("--epsilon", type=float, nargs="+", default=[1, 4])
    given = parser.parse_args()
    ends = {"source": given.source, "target": given.target, "time": given.time}
    log = tempoloom.read(given.file, **ends)
    for epsilon in given.epsilon:
        for title, shows in (("by itself", lambda *_: False), ("by kind", kinds.shows_kinds)):
            with patch.object(kinds, "shows_kinds", shows):
                network = tempoloom.fit(given.file, epsilon=epsilon, **ends).sample(seed=1)
            found = figures(*(rows_of(each, given.kind, given.number) for each in (log, network)))
            found["structure"] = tempoloom.compare(log, network).sections["structure"].error or 0
            print(
                f"ε = {epsilon:g}, {title}:",
                ", ".join(f"{name} {value:.3f}" for name, value in found.items()),
            )


if __name__ == "__main__":
    main()
