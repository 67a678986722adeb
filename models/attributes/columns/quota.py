"""What the rows of each cell must come to, when they are drawn in turn and cannot be ranked at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.attributes.columns.spans import Span, Units, quantiles, ranks
from tempoloom.models.graph.arrays import Doubles, Floats, Ints, grouped, offsets, run_numbers

FEWEST_VALUES, SPARE_VALUES = 512, 2**18
"""That stand for one cell's distribution, and for all. With fewer, more rows would be equal by chance."""
PACE, CELL_PACE, FEW_ROWS = 10, 4, 200
"""How hard a draw is steered toward the shares of the bins. Harder would break real runs."""
SUM_PACE, FEW_SUMMED = 30, 20
"""The same toward the sum of each cell. Harder would leave a balance less room."""
FAR, MENDINGS = 0.02, 4
"""Bins that are off by more than this share are dealt anew, which parts some rows of equal value."""


class Quota:
    """A sample of each cell's distribution, cut into bins. A `category` is a set of cells."""

    def __init__(
        self,
        spans: Sequence[Sequence[Span]],
        cuts: Sequence[int],
        cell: Ints,
        category: Ints,
        weights: Floats | None,
        rng: np.random.Generator,
    ) -> None:
        self.cell, self.category, self.bins = cell, category, len(cuts) + 1
        self.weight = np.ones(len(cell)) if weights is None else weights.astype(np.float64)
        rows = np.bincount(cell, self.weight, len(spans))
        sizes = np.where(rows > 0, (rows * max(SPARE_VALUES // rows.sum(), 1)).clip(FEWEST_VALUES), 1).astype(
            np.int64
        )
        of_value = np.repeat(np.arange(len(sizes)), sizes)
        place = np.arange(len(of_value)) - offsets(sizes)[of_value] + rng.random(len(of_value))
        values = quantiles(spans, of_value, place / sizes[of_value])
        group = of_value * self.bins + np.searchsorted(np.array(cuts), values, "right")
        self.values = values[grouped(group)]
        self.sizes = np.bincount(group, minlength=len(sizes) * self.bins)
        self.shares = self.sizes.reshape(-1, self.bins) / sizes[:, None]
        """[cell, bin]"""
        parent = np.zeros(len(spans), np.int64)
        parent[cell] = category
        self.wanted = np.zeros((parent.max() + 1, self.bins))
        """[category, bin]: the weight of the rows."""
        np.add.at(self.wanted, parent, self.shares * rows[:, None])
        self.allowed = (self.wanted > 0)[parent]
        """[cell, bin]: where a value may be repeated."""

    def steering(self, rows: int, unit: float, *, summed: bool) -> tuple[NDArray[Any], ...]:
        """The last fields of the `Lots` of the first so many rows. Only numbers are `summed`."""
        cell, weight, values = self.cell[:rows], self.weight[:rows], self.values.astype(np.float64) / unit
        sizes, starts = np.bincount(cell, weight, len(self.shares)), offsets(self.sizes)
        pace = np.append(CELL_PACE / (sizes + FEW_ROWS), PACE / (sizes.sum() + FEW_ROWS))
        of_value = run_numbers(starts[:: self.bins])
        mean = np.bincount(of_value, values) / np.bincount(of_value)
        variance = np.bincount(of_value, (values - mean[of_value]) ** 2) / np.bincount(of_value)
        varies = summed & (variance > 1e-12 * mean**2)
        sum_pace = SUM_PACE / (sizes + FEW_SUMMED) / np.where(varies, variance, np.inf)
        return cell, weight, self.shares, self.allowed, values, starts, pace, mean, sum_pace

    def misfit(self, bins: Ints) -> float:
        """The share of the first rows that is in the wrong bin: overall, and less so of each cell."""
        got = np.bincount(
            self.cell[: len(bins)] * self.bins + bins, self.weight[: len(bins)], self.shares.size
        )
        got = got.reshape(self.shares.shape)
        excess = (got - self.shares * got.sum(axis=1, keepdims=True)) / got.sum()
        return float(abs(excess.sum(axis=0)).sum() / 2 + abs(excess).sum() / 8)

    def evened(self, bins: Ints, level: Doubles, rng: np.random.Generator) -> Ints:
        """The same or, where a category's are far off, new ones in the order of its rows' levels."""
        got = self._got(bins)
        wanted, got = (
            each.cumsum(axis=1) / each.sum(axis=1, keepdims=True).clip(1e-9) for each in (self.wanted, got)
        )
        far = abs(wanted - got).max(axis=1) > FAR
        if not far.any():
            return bins
        bounds = (wanted + np.arange(len(wanted))[:, None]).ravel()
        even = np.searchsorted(bounds, self.category + ranks(level, self.category, self.weight, rng))
        even = (even - self.category * self.bins).clip(0, self.bins - 1)
        return np.where(far[self.category] & (self.shares[self.cell, even] > 0), even, bins)

    def mended(self, bins: Ints, rng: np.random.Generator) -> Ints:
        """For bins without an order: some rows of those that have too many go to those that lack."""
        bins = bins.copy()
        for _ in range(MENDINGS):
            got = self._got(bins)
            excess, group = (got - self.wanted).clip(0) / got.clip(1e-9), self.category * self.bins + bins
            rows = np.flatnonzero(ranks(np.zeros(len(bins)), group, self.weight, rng) < excess.ravel()[group])
            lack = (self.wanted - got).clip(0) / self.wanted.clip(1e-9)
            odds = (lack[self.category[rows]] * self.shares[self.cell[rows]]).cumsum(axis=1)
            rows, odds = rows[odds[:, -1] > 0], odds[odds[:, -1] > 0]
            bins[rows] = (odds < odds[:, -1:] * rng.random((len(rows), 1))).sum(axis=1)
        return bins

    def _got(self, bins: Ints) -> Doubles:
        got = np.bincount(self.category * self.bins + bins, self.weight, self.wanted.size)
        return got.reshape(self.wanted.shape).astype(np.float64)

    def deal(
        self, bins: Ints, level: Doubles, rng: np.random.Generator, within: Doubles | None = None
    ) -> Units:
        """The rows of a cell and bin take its values in the order of their levels, or at `within`.

        Where it has none, the row repeats another, and gets any value.
        """
        group = self.cell * self.bins + bins
        share = ranks(level, group, self.weight, rng) if within is None else within
        place = np.minimum(share * self.sizes[group], self.sizes[group] - 1)
        return np.asarray(self.values[offsets(self.sizes)[group] + place.astype(np.int64)])
