"""The conditional distribution of whole numbers, given the graph and earlier columns.

Within a cell, rows are ranked by a latent and take its quantiles in turn, so the distribution comes out
right however the network differs from the log.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.attributes.columns import cells
from tempoloom.models.attributes.columns.spans import Numbers, Span, Units, number_spans, quantiles, rounded
from tempoloom.models.attributes.dependence.copula import Latent, Levels
from tempoloom.models.attributes.dependence.random_effects import RelatedPairs
from tempoloom.models.attributes.rows import Feature, Rows, View
from tempoloom.models.graph.arrays import Floats, Ints
from tempoloom.models.layout import Frozen

RARE = 0.2
"""The rarer of two values is a rare label below this share."""
SPREAD_TOLERANCE, BISECTIONS = 0.07, 7
"""A closer fit of a rare label's spread over nodes costs more redraws."""
LUMP, FEW_ROWS, ATTEMPTS = 0.05, 2000, 16
"""Where one of few rows has this share of the weight, a draw may miss the shares by far, so the best of
several is taken."""


@dataclass(frozen=True)
class TrainingSet:
    """The rows that a column is fitted on, with everything but its values."""

    table: Rows
    rng: np.random.Generator
    related: RelatedPairs | None = None
    weights: Floats | None = None
    """What each row counts for in the distribution, if not 1."""
    structural: bool = True
    """Whether cells may follow the graph and the time."""


class Reach(NamedTuple):
    """How the rarer of two values lies on the nodes."""

    spread: float
    """Per event that has it, its nodes: the geometric mean of all of them and of the smaller side."""
    overlap: float
    """The share of the smaller side that is on the other side too."""
    on_sources: float
    """Near 1 if it has far fewer sources than targets, and near 0 the other way round."""

    @classmethod
    def of(cls, value: Units, table: Rows, rows: Ints) -> Self:
        like_first = value == value[:1]
        labelled = rows[like_first if 2 * like_first.sum() < len(rows) else ~like_first]
        sources, targets = (np.unique(side[labelled]) for side in table.holders.sides)
        if not len(labelled):
            return cls(0, 0, 0.5)
        fewer, both = min(len(sources), len(targets)), len(np.intersect1d(sources, targets))
        spread = np.sqrt(fewer * (len(sources) + len(targets) - both)) / len(labelled)
        on_sources = 1 / (1 + (len(sources) / len(targets)) ** 3)
        return cls(*(float(f"{figure:.2g}") for figure in (spread, both / fewer, on_sources)))


class Conditional(Frozen):
    splits: tuple[cells.Split, ...]
    spans: tuple[tuple[Span, ...], ...]
    """Per cell."""
    latent: Latent
    reach: Reach | None = None
    """Of a rare label on events."""

    @classmethod
    def fit(
        cls, value: Ints, outcome: Feature, rows: Ints, training: TrainingSet, numbers: Numbers | None = None
    ) -> Self:
        """Learn the `value` of each of `rows`: itself, or an index into `numbers`."""
        table = training.table
        varies = value.min() < value.max()
        splits = cells.grow(View(outcome), table, rows, structural=training.structural) if varies else ()
        levels = Levels.of(cells.assign(splits, table, rows), value)
        weights = (
            np.bincount(levels.of_row, None if training.weights is None else training.weights[rows]) * 1.0
        )
        spans = []
        for start, stop in pairwise(np.append(0, np.cumsum(np.bincount(levels.cell)))):
            present, weight = levels.value[start:stop], weights[start:stop]
            if numbers is None:
                spans.append(rounded(list(map(Span, weight, present.tolist()))))
            else:
                detail = np.sqrt(levels.rows[start:stop].sum() / len(rows))
                spans.append(number_spans(numbers, present, weight, detail, training.rng))
        learn = Latent.for_numbers if outcome.measure else Latent.for_categories
        latent = learn(levels, table, rows, training.related)
        reach = None
        share = np.mean(value == value[0])
        is_rare_label = levels.is_binary and len(levels.rows) > len(spans) and min(share, 1 - share) < RARE
        if table.ties and outcome.measure and is_rare_label:
            reach = Reach.of(value, table, rows)
            # Too few pairs of events share a rare label to tell whether its senders also receive it.
            effects = latent.effects.model_copy(update={"both_roles": reach.overlap**0.25})
            latent = latent.model_copy(update={"effects": effects})
        return cls(splits=splits, spans=tuple(spans), latent=latent, reach=reach)

    def draw(self, table: Rows, rows: Ints, weights: Floats | None, rng: np.random.Generator) -> Units:
        """A number for each of `rows`. A rare label is redrawn, tighter or looser, until its spread fits."""
        cell = cells.assign(self.splits, table, rows)
        weights = None if weights is None else weights[rows]
        if self.reach is None:
            lumpy = (
                weights is not None and len(rows) < FEW_ROWS and weights.max(initial=0) > LUMP * weights.sum()
            )
            draws = (
                self._deal(self.latent.draw(table, rows, cell, rng), cell, weights, rng)
                for _ in range(ATTEMPTS if lumpy else 1)
            )
            return min(draws, key=lambda units: self._misfit(units, cell, weights)) if lumpy else next(draws)
        seed = rng.integers(2**63)  # the same for each attempt, so that only the tightness differs
        loosest, tightest = -1.0, 1.0
        for _ in range(BISECTIONS):
            tightness, attempt = (loosest + tightest) / 2, np.random.default_rng(seed)
            latent = self.latent.tightened(tightness, self.reach.on_sources)
            units = self._deal(latent.draw(table, rows, cell, attempt), cell, weights, attempt)
            excess = Reach.of(units, table, rows).spread / self.reach.spread - 1
            if abs(excess) < SPREAD_TOLERANCE:
                break
            loosest, tightest = (tightness, tightest) if excess > 0 else (loosest, tightness)
        return units

    def _misfit(self, units: Units, cell: Ints, weights: Floats | None) -> float:
        """How far the weights that have each exact value are from its share, in all cells."""
        assert weights is not None
        total = 0.0
        for number, spans in enumerate(self.spans):
            own, weight = units[cell == number], weights[cell == number]
            exact = (span for span in spans if span.points == 1)
            total += sum(abs(weight[own == span.first].sum() - span.share * weight.sum()) for span in exact)
        return total

    def _deal(self, latent: Floats, cell: Ints, weights: Floats | None, rng: np.random.Generator) -> Units:
        # The noise breaks ties, which a sort would settle by time.
        order = np.argsort(4 * cell + np.arctan(latent) + 1e-9 * rng.random(len(cell)))
        cell = cell[order]
        weight = np.ones(len(cell)) if weights is None else weights[order]
        totals = np.bincount(cell, weight)
        below = np.cumsum(weight) - weight * rng.random(len(cell)) - (np.cumsum(totals) - totals)[cell]
        ranked = quantiles(self.spans, cell, below / totals[cell])
        units = np.empty_like(ranked)
        units[order] = ranked
        return units
