"""An empirical lower bound on ε: ask the curator about worst-case neighbours many times, and tell them apart.

python -m benchmarks.differential_audit [--runs N] [--epsilon E ...]

Each case spends the whole budget on one question. Its broken twin makes a classic mistake.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.stats import beta

from benchmarks.common import table
from tempoloom.models.differential import statistics, structure
from tempoloom.models.differential.curator import Curator
from tempoloom.models.differential.statistics import Statistic
from tempoloom.models.guarantee import DELTA
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions, Unit

CONFIDENCE = 0.99
Attack = Callable[[Curator], float]
"""A score that is higher if the unit is in the log."""


class Case(NamedTuple):
    log: EdgeLog
    protect: Unit
    unit: Callable[[EdgeLog], np.ndarray]
    """The events that the neighbour lacks."""
    sound: Attack
    broken: Attack


def _log(pairs: list[tuple[int, int]]) -> EdgeLog:
    log = EdgeLog.of(*zip(*pairs, strict=True), np.zeros(len(pairs)))
    return replace(log, attributes=pl.DataFrame({"memo": np.where(_first_tie(log), "secret", "usual")}))


def _first_tie(log: EdgeLog) -> np.ndarray:
    return (log.source == 0) & (log.target == 1)


def _asking(question: Statistic | structure.Closure) -> Attack:
    return lambda curator: curator.ask(question, 0.999 * curator.left).value


def _as_if_one_tie(curator: Curator) -> float:
    curator._group = 1
    return _asking(statistics.tie_count())(curator)


def _rare_value(curator: Curator) -> float:
    return "secret" in curator.frequent("events", "memo", pl.col("value"), 0.999, 0.999)


def _any_value(curator: Curator) -> float:
    return "secret" in curator._votes("events", "memo", pl.col("value"))[0]


BOOK = [(0, 1), *((hub, page) for hub in (0, 1) for page in range(2, 200))]
PLAIN = structure.Closure(lambda ties: np.zeros(len(ties), np.int64))
CASES = {
    "a tie of 1,000 events; broken: not clipped": Case(
        _log([(0, 1)] * 1000 + [(2, 3)]),
        "tie",
        _first_tie,
        _asking(statistics.activity(1, np.zeros_like, 1)),
        _asking(Statistic(lambda ties: len(ties.time), 1)),
    ),
    "a tie in 198 triangles; broken: a plain count": Case(
        _log(BOOK),
        "tie",
        _first_tie,
        _asking(PLAIN),
        _asking(Statistic(lambda ties: 199 * PLAIN.of(ties), 1)),
    ),
    "a node tied to all; broken: noise for one tie": Case(
        _log([(0, other) for other in range(1, 1000)] + [(1, 2)]),
        "node",
        lambda log: log.source == 0,
        _asking(statistics.tie_count()),
        _as_if_one_tie,
    ),
    "a value that one tie has; broken: no threshold": Case(
        _log([(0, 1), (2, 3)]), "tie", _first_tie, _rare_value, _any_value
    ),
}


def lower_bound(case: Case, attack: Attack, epsilon: float, runs: int) -> float:
    """From Clopper-Pearson bounds on an attack's errors. A fifth of the runs choose its threshold."""
    options = FitOptions(epsilon=epsilon, protect=case.protect)
    logs = case.log, case.log.take(~case.unit(case.log))
    inside, outside = (np.array([attack(Curator(log, options)) for _ in range(runs)], float) for log in logs)

    def bound(threshold: float, part: slice) -> float:
        count, risk = len(inside[part]), (1 - CONFIDENCE) / 2
        hits, alarms = (int(np.sum(scores[part] > threshold)) for scores in (inside, outside))
        least = beta.ppf(risk, hits, count - hits + 1) if hits else 0
        most = beta.ppf(1 - risk, alarms + 1, count - alarms) if alarms < count else 1
        return float(np.log(max(least - DELTA, 1e-9) / most))

    trial, rest = slice(runs // 5), slice(runs // 5, None)
    # The midpoint comes first and so wins a tie: a few runs' largest score may lie low among the others'.
    middle = (inside[trial].mean() + outside[trial].mean()) / 2
    thresholds = [middle, *np.quantile(outside[trial], [0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 1])]
    return max(bound(max(thresholds, key=lambda threshold: bound(threshold, trial)), rest), 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--epsilon", type=float, nargs="+", default=[1, 4])
    args = parser.parse_args()
    rows = (
        (name, epsilon, *(lower_bound(case, each, epsilon, args.runs) for each in (case.sound, case.broken)))
        for epsilon in args.epsilon
        for name, case in CASES.items()
    )
    table(["Neighbours differ in", "Claimed ε", "Lower bound", "Broken on purpose"], rows)


if __name__ == "__main__":
    main()
