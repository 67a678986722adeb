"""The conditional distribution of whole numbers, given the graph and earlier columns.

Within a cell, rows are ranked by a latent and take its quantiles in turn, so the distribution comes out
right however the network differs from the log.
"""

from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.attributes.columns import cells
from tempoloom.models.attributes.columns.quota import Quota
from tempoloom.models.attributes.columns.spans import (
    Numbers,
    Span,
    Units,
    number_spans,
    quantiles,
    ranks,
    rounded,
    smoothed,
)
from tempoloom.models.attributes.dependence import trends
from tempoloom.models.attributes.dependence.copula import Latent, Levels
from tempoloom.models.attributes.dependence.history import History
from tempoloom.models.attributes.dependence.random_effects import RelatedPairs
from tempoloom.models.attributes.rows import Feature, Rows, View
from tempoloom.models.graph.arrays import Bools, Floats, Ints, offsets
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
    name: str | None = None
    """Of the column, if its values may follow earlier ones."""
    is_label: bool = False
    """Whether a rare value must stay on as few nodes, which goes before following earlier ones."""
    leaders: Bools | None = None
    """Where a group has one value: whether a row is the one that draws it."""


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
    history: History | None = None

    @classmethod
    def fit(
        cls, value: Ints, outcome: Feature, rows: Ints, training: TrainingSet, numbers: Numbers | None = None
    ) -> Self:
        """Learn the `value` of each of `rows`: itself, or an index into `numbers`."""
        table = training.table
        varies = value.min() < value.max()
        splits = cells.grow(View(outcome), table, rows, structural=training.structural) if varies else ()
        cell = cells.assign(splits, table, rows)
        levels = Levels.of(cell, value)
        weights = (
            np.bincount(levels.of_row, None if training.weights is None else training.weights[rows]) * 1.0
        )
        spans = []
        of_cells = [slice(*each) for each in pairwise(offsets(np.bincount(levels.cell)))]
        if numbers is None:
            spans = [rounded(list(map(Span, weights[own], levels.value[own].tolist()))) for own in of_cells]
        else:
            common = table.holders.take(rows).on_a_side(levels.of_row, len(weights)) | (not splits)
            for own in of_cells:
                present, weight = smoothed(numbers, levels.value[own], weights[own], common[own])
                detail = np.sqrt(levels.rows[own].sum() / len(rows))
                spans.append(number_spans(numbers, present, weight, detail, training.rng))
        learn = Latent.for_numbers if outcome.measure else Latent.for_categories
        latent = learn(levels, table, rows, training.related)
        reach = None
        share = np.mean(value == value[0])
        is_rare_label = levels.is_binary and len(levels.rows) > len(spans) and min(share, 1 - share) < RARE
        if table.of_log and outcome.measure and is_rare_label:
            reach = Reach.of(value, table, rows)
            # Too few pairs of events share a rare label to tell whether its senders also receive it.
            effects = latent.effects.model_copy(update={"both_roles": reach.overlap**0.25})
            latent = latent.model_copy(update={"effects": effects})
        fitted = cls(splits=splits, spans=tuple(spans), latent=latent, reach=reach)
        if varies and training.name and not (reach and training.is_label):
            return fitted._with_history(value, numbers, bool(outcome.measure), rows, cell, training)
        return fitted

    def _with_history(
        self,
        value: Ints,
        numbers: Numbers | None,
        ordered: bool,
        rows: Ints,
        cell: Ints,
        training: TrainingSet,
    ) -> Self:
        """With trees in place of the random effects, if the earlier rows tell enough."""
        from tempoloom.models.attributes.dependence.learning import Outcome, learn

        table, splits = training.table, [split.feature for split in self.splits]
        if training.leaders is not None:
            rows, value, cell = (each[training.leaders[rows]] for each in (rows, value, cell))
        if not len(rows):
            return self
        present, rank = np.unique(value, return_inverse=True)
        units, usual = (numbers.values[value], numbers.usual[present]) if numbers else (value, present >= 0)
        trend = trends.apply(self.latent.slopes, table, rows, cell)
        kinds = table.kinds + [name for name in splits[:1] if table.known[name].is_category]
        outcome = Outcome(
            rows,
            rank,
            units,
            usual,
            ordered,
            cell,
            trend,
            self.draw(table, rows, None, training.rng.spawn(1)[0]),
        )
        favoured = [*kinds, *splits, *self.latent.slopes]
        history = learn(
            training.name or "", outcome, table, list(dict.fromkeys(kinds)), favoured, training.rng
        )
        if history is None:
            return self
        latent = Latent(slopes=self.latent.slopes) if history.cuts else self.latent
        return self.model_copy(update={"history": history, "latent": latent, "reach": None})

    def draw(self, table: Rows, rows: Ints, weights: Floats | None, rng: np.random.Generator) -> Units:
        """A number for each of `rows`. A rare label is redrawn, tighter or looser, until its spread fits."""
        cell = cells.assign(self.splits, table, rows)
        weights = None if weights is None else weights[rows]
        if self.history and len(rows):
            return self._follow(self.history, table, rows, cell, weights, rng)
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

    def _follow(
        self,
        history: History,
        table: Rows,
        rows: Ints,
        cell: Ints,
        weights: Floats | None,
        rng: np.random.Generator,
    ) -> Units:
        """Row by row. Without bins to choose from, the latent orders the fresh values."""

        def holds(split: cells.Split) -> bool:
            """A number keeps its shares within another's classes too, or their product would lose its sum."""
            view = table.known[split.feature]
            return not view.feature.structural if history.bases else view.is_category

        category = cells.assign(list(takewhile(holds, self.splits)), table, rows)
        quota = Quota(self.spans, history.cuts, cell, category, weights, rng)
        fresh = None if history.cuts else ranks(self.latent.draw(table, rows, cell, rng), cell, weights, rng)
        return history.draw(
            table, rows, quota, trends.apply(self.latent.slopes, table, rows, cell), fresh, rng
        )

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
        return quantiles(self.spans, cell, ranks(latent, cell, weights, rng))
