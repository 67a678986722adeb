"""Whether the order of whole numbers means something, as a measure's does and a key's does not.

Age 31 lies between 30 and 32 in how common it is and in what goes with it. Store 31 is no more like store 30
than any other. All evidence is in log odds: positive for a measure, and negative for a key.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from itertools import product
from math import comb
from typing import Self

import numpy as np

from tempoloom.models.graph.arrays import Bools, Doubles, Ints

LIKELY = 2.0
"""The odds that the set of numbers gives. Higher ones take more rows to overturn."""
DECISIVE = 6.0
"""The most that one trait counts for, as no model of it is exact."""
SHORT_SCALE, LONG_SCALE = 5, 10
"""Numbers that count up to these are likely, and possibly, a rating. Those that count on are likely a key."""
ROUND_BY_CHANCE = 0.02
"""How often scattered ids may pass for a series of round numbers. A lower one loses shorter series."""
WINDOW = 48
"""The numbers that are compared. More would tell more, at a cubic cost."""
SLIGHT = 0.08
"""Differences that mean nothing, in standard deviations or as a share of a count."""
SPREADS, REACHES = (0.0, 0.15, 0.4, 1.0, 2.5), (0.15, 0.5, 2.0)
"""The priors: how far a trait differs between numbers, and over what part of their range a measure's does."""
ROUGH = 0.15
"""The part of a measure's spread that follows no order. A higher one keeps more measures, and more keys."""
HEAPS = (2, 5, 6)
"""Their multiples may be commoner, as whole stars, five minutes and half-dozens are."""
WELL_KNOWN = (list(map(int, HTTPStatus)), [21, 22, 23, 25, 53, 80, 123, 443, 445, 3306, 3389, 5432, 8080])
"""Codes that are the same for everyone: HTTP's statuses, and ports."""


@dataclass(frozen=True, eq=False)
class Tally:
    """A column's positive numbers. Zero is left aside, as it may be a measure's spike or a key's blank."""

    values: Ints
    codes: Ints
    """Per row, the place of its number among the `values`."""
    rows: Ints
    independent: Doubles
    """Each number's effective sample size: a node that keeps to it counts about once, whatever its rows."""

    @classmethod
    def of(cls, numbers: Ints, ends: Iterable[Ints]) -> Self:
        values, codes, rows = np.unique(numbers, return_inverse=True, return_counts=True)
        share, variance = rows / len(codes), rows.astype(float)
        for end in ends:  # the sum over nodes of (their rows with the number - those expected)²
            pairs, together = np.unique(end * len(rows) + codes, return_counts=True)
            node, code = np.divmod(pairs, len(rows))
            activity = np.bincount(end).astype(float)
            squares = np.bincount(code, together * (together - 2 * activity[node] * share[code]))
            variance = np.maximum(variance, squares + share**2 * (activity @ activity))
        return cls(values, codes, rows, rows**2 / variance)

    @cached_property
    def step(self) -> int:
        return int(np.gcd.reduce(self.values))

    @property
    def counts_up(self) -> bool:
        """Whether they are most of 1, 2, 3, … or of 100, 200, 300, …"""
        return bool(self.values[0] <= 2 * self.step and self.values[-1] < 1.25 * self.step * len(self.values))

    @property
    def is_dense(self) -> bool:
        """Whether most rows have a number that is one step from another."""
        joined = np.diff(self.values) == self.step
        return bool(self.rows[np.r_[joined, False] | np.r_[False, joined]].sum() > 0.75 * len(self.codes))

    @property
    def is_well_known(self) -> bool:
        listed = (np.isin(self.values, codes) for codes in WELL_KNOWN)
        return not self.counts_up and any(each.mean() >= 0.75 for each in listed)

    def odds_of_set(self, from_zero: bool) -> float:
        """From which numbers there are: measures fill a range or are round, keys count up or scatter."""
        values = self.values
        if self.step % 100 == 0 and (self.counts_up or values[-1] <= 3 * values[0]):  # plants, cost centres
            return -LIKELY
        if self.counts_up and len(values) > SHORT_SCALE:
            return LIKELY / 2 if from_zero or len(values) <= LONG_SCALE else -LIKELY
        if values[-1] <= LONG_SCALE or (len(values) > 2 and self.is_dense):
            return LIKELY
        series = (  # of packs, periods, list prices and even parts, each with its share of all numbers
            ((values <= 4) | (values % 5 == 0) | (values % 6 == 0), 1 / 3 + 3 / values[-1]),
            (np.isin(values, (1, 365)) | (values % 7 == 0) | (values % 30 == 0), 1 / 6),
            (values % 12 == 0, 1 / 12),
            (values % 10 == 0, 1 / 10),
            (values % 10 == 9, 1 / 10),
            (values[-1] % values[:-1] == 0, np.log2(2 * values[-1]) / values[-1]),
        )
        chance = min(_binomial_tail(hits[:WINDOW], share) for hits, share in series)
        return LIKELY if chance < ROUND_BY_CHANCE else -1.5 * LIKELY

    def odds_of_sizes(self) -> float:
        """From how common each number of a range is, even a missing one. A loose list has no such order."""
        if not self.is_dense:
            return 0
        near = self.values[self.rows.argmax()] + self.step * np.arange(-WINDOW // 2, WINDOW // 2)
        near = near[(near >= self.values[0]) & (near <= self.values[-1])]
        place = np.searchsorted(self.values, near)
        found, rows_of_one = self.values[place] == near, len(self.codes) / self.independent.sum()
        sizes = np.log(found * self.rows[place] + rows_of_one / 2)
        noise = 1 / (found * self.independent[place] + 1 / 2)
        return _odds_of_order(near, sizes, noise, heaped=len(near) > SHORT_SCALE + 1)

    def odds_of_trait(self, ranks: Doubles) -> float:
        """From each number's mean rank in another column. A blank there is NaN."""
        known = ~np.isnan(ranks)
        if not known.any() or not (spread := ranks[known].std()):
            return 0
        rows = np.bincount(self.codes[known], minlength=len(self.values))
        common = np.argsort(-rows, kind="stable")[: min(WINDOW, np.count_nonzero(rows))]
        means = np.bincount(self.codes[known], ranks[known])[common] / rows[common] / spread
        return _odds_of_order(self.values[common], means, 1 / np.minimum(self.independent, rows)[common])


def _odds_of_order(values: Ints, means: Doubles, noise: Doubles, heaped: bool = False) -> float:
    """The Bayes factor of a Gaussian process over the values, against an independent effect for each.

    `noise` is the variance of each mean. People prefer round numbers, so a measure's sizes may be `heaped`.
    """
    if len(values) < 3:
        return 0
    apart, alone = np.subtract.outer(values, values) / np.ptp(values), np.eye(len(values))
    smooth = [_of_unit_spread(np.exp(-((apart / reach) ** 2) / 2)) + ROUGH**2 * alone for reach in REACHES]
    if heaped:
        heaps = (np.outer(values % each == 0, values % each == 0) for each in HEAPS)
        smooth += [kernel + heap for kernel, heap in product(smooth, heaps)]
    centred = means - np.average(means, weights=1 / noise)

    def evidence(kernels: list[Doubles]) -> float:
        scaled = map(_of_unit_spread, kernels)
        covariance = np.array([spread**2 * kernel for kernel, spread in product(scaled, SPREADS)])
        covariance += 1 + np.diag(noise + SLIGHT**2)  # with a level that all share
        misfit = np.linalg.solve(covariance, centred) @ centred + np.linalg.slogdet(covariance)[1]
        return float(np.logaddexp.reduce(-misfit / 2) - np.log(len(covariance)))

    return float(np.clip(evidence(smooth) - evidence([alone]), -DECISIVE, DECISIVE))


def _of_unit_spread(kernel: Doubles) -> Doubles:
    return np.asarray(kernel / (kernel.diagonal().mean() - kernel.mean()))


def _binomial_tail(hits: Bools, share: float) -> float:
    """The chance of at least so many hits."""
    tries, least = len(hits), int(hits.sum())
    return sum(comb(tries, n) * share**n * (1 - share) ** (tries - n) for n in range(least, tries + 1))
