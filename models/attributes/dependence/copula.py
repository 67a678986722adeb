"""The hidden quantity that orders the rows of a cell: a Gaussian copula with trends and random effects."""

from typing import NamedTuple, Self

import numpy as np
from pydantic import Field

from tempoloom.models.attributes.dependence import trends
from tempoloom.models.attributes.dependence.random_effects import Effects, RelatedPairs
from tempoloom.models.attributes.rows import Rows
from tempoloom.models.graph.arrays import Floats, Ints
from tempoloom.models.layout import Frozen

FEWEST_PAIRS = 50
HERMITE_TERMS = 100


class Levels(NamedTuple):
    """The distinct (cell, value) combinations of some rows, sorted by cell and then by value."""

    of_row: Ints
    cell: Ints
    value: Ints
    rows: Ints
    """How many each has."""

    @classmethod
    def of(cls, cell: Ints, value: Ints) -> Self:
        size = int(value.max()) + 1
        keys, of_row, rows = np.unique(cell * size + value, return_inverse=True, return_counts=True)
        return cls(of_row, keys // size, keys % size, rows)

    @property
    def cell_rows(self) -> Floats:
        return np.bincount(self.cell, self.rows).astype(np.float64)

    @property
    def share(self) -> Floats:
        """Of its cell."""
        return self.rows / self.cell_rows[self.cell]

    @property
    def is_binary(self) -> bool:
        return bool(np.count_nonzero(np.bincount(self.value)) == 2)

    def normal_bounds(self) -> tuple[Floats, Floats]:
        """The interval of a standard normal variable that gives each level."""
        from scipy.special import ndtri

        sizes = self.cell_rows
        through = np.cumsum(self.rows) - (np.cumsum(sizes) - sizes)[self.cell]
        low, high = np.clip(ndtri(np.array([through - self.rows, through]) / sizes[self.cell]), -9, 9)
        return low, high

    def normal_scores(self) -> Floats:
        """The mean of that variable in each interval."""
        low, high = self.normal_bounds()
        return (_density(low) - _density(high)) / self.share


class Latent(Frozen):
    ordered: bool = True
    slopes: trends.Trends = Field(default_factory=dict)
    effects: Effects = Effects()

    @classmethod
    def for_numbers(cls, levels: Levels, table: Rows, rows: Ints, related: RelatedPairs | None) -> Self:
        cell = levels.cell[levels.of_row]
        varies = (levels.share < 1)[levels.of_row]
        if not varies.any():
            return cls()
        rows, cell, scores = rows[varies], cell[varies], levels.normal_scores()[levels.of_row[varies]]
        slopes = trends.learn(scores, table, rows, cell, binary=levels.is_binary)
        trend = trends.apply(slopes, table, rows, cell)
        room = max(1 - float(trend.var()), 0)
        if related is None:
            return cls(slopes=slopes, effects=Effects(event=room))

        observed, explained = np.full((2, len(table)), np.nan, np.float32)
        observed[rows], explained[rows] = scores, trend
        of_scores, of_latents = _attenuation(levels)

        def unexplained(first: Ints, second: Ints) -> float:
            products = observed[first] * observed[second]
            both = ~np.isnan(products)
            if both.sum() < FEWEST_PAIRS:
                return 0
            first, second = first[both], second[both]
            variance = (observed[first] ** 2 + observed[second] ** 2 + 1e-12).sum() / 2
            latent = np.interp(products[both].sum() / variance, of_scores, of_latents)
            return float(max(latent - np.mean(explained[first] * explained[second]), min(latent, 0)))

        return cls(slopes=slopes, effects=related.for_numbers(unexplained, room))

    @classmethod
    def for_categories(cls, levels: Levels, table: Rows, rows: Ints, related: RelatedPairs | None) -> Self:
        if related is None:
            return cls()
        level = np.full(len(table), -1)
        level[rows] = levels.of_row
        share = levels.share
        chance = np.bincount(levels.cell, share**2)

        def kappa(first: Ints, second: Ints) -> float:
            """Agreement beyond chance, among pairs in one cell."""
            a, b = level[first], level[second]
            comparable = (a >= 0) & (b >= 0) & (levels.cell[a] == levels.cell[b])
            a, b = a[comparable], b[comparable]
            expected = np.sum(share[a] + share[b] - chance[levels.cell[a]])
            return float((np.sum(a == b) - expected) / max(len(a) - expected, FEWEST_PAIRS))

        return cls(ordered=False, effects=related.for_categories(kappa))

    def tightened(self, amount: float, for_source: float) -> Self:
        """At 1, nodes alone decide, with the share `for_source` going to sources. At 0, nothing changes.

        At -1, chance has the shares of nodes and ties, and there are no runs.
        """
        effects, kept = self.effects, 1 - abs(amount)
        shares = {part: kept * getattr(effects, part) for part in ("source", "target", "tie", "event")}
        slopes = self.slopes
        if amount > 0:
            slopes = {name: slope * kept**0.5 for name, slope in slopes.items()}
            shares["source"] += amount * for_source
            shares["target"] += amount * (1 - for_source)
        else:
            shares["event"] -= amount * (effects.source + effects.target + effects.tie + effects.event)
        runs = effects.runs and effects.runs._replace(strength=effects.runs.strength * min(1 + amount, 1))
        effects = effects.model_copy(update={**shares, "runs": runs})
        return self.model_copy(update={"slopes": slopes, "effects": effects})

    def draw(self, table: Rows, rows: Ints, cell: Ints, rng: np.random.Generator) -> Floats:
        if table.of_log is None:
            noise = np.sqrt(self.effects.event) * rng.standard_normal(len(rows))
        else:
            noise = (self.effects.blend if self.ordered else self.effects.pick)(table.ties, rng)[rows]
        return np.asarray(trends.apply(self.slopes, table, rows, cell) + noise)


def _attenuation(levels: Levels) -> tuple[Floats, Floats]:
    """The correlation of two rows' scores, for a range of correlations r of their latents.

    Coarse values, and rare labels most of all, show less than the latent has. By Mehler's formula the
    covariance is the sum of c_k² r^k, where c_k is the score's k-th coefficient in Hermite polynomials.
    """
    band = np.round(4 * levels.normal_scores()).astype(np.int64) + 40  # fine levels may as well be merged
    starts = np.flatnonzero(np.diff(levels.cell * 81 + band, prepend=-1))
    levels = Levels(starts, levels.cell[starts], band[starts], np.add.reduceat(levels.rows, starts))
    scores, bounds, sizes = levels.normal_scores(), np.array(levels.normal_bounds()), levels.cell_rows
    energies = np.zeros(HERMITE_TERMS + 1)
    before, hermite = np.zeros_like(bounds), _density(bounds)  # normalised, times the density
    for k in range(1, HERMITE_TERMS + 1):
        energies[k - 1] = sizes @ np.bincount(levels.cell, scores * (hermite[0] - hermite[1])) ** 2 / k
        before, hermite = hermite, (bounds * hermite - np.sqrt(k - 1) * before) / np.sqrt(k)
    energies /= levels.rows @ scores**2
    energies[-1] = max(1 - energies.sum(), 0)  # all later terms, as one
    powers = np.append(np.arange(1, HERMITE_TERMS + 1), 3 * HERMITE_TERMS + 1)
    latents = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 101))
    observed = latents[:, None] ** powers @ energies
    # A rare label cannot show a negative correlation, so where the curve is flat, read none into it.
    readable = (latents >= -1e-9) | (observed < -0.02) & (np.gradient(observed, latents) > 0.1)
    return np.maximum.accumulate(observed[readable]), latents[readable]


def _density(z: Floats) -> Floats:
    density: Floats = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return density
