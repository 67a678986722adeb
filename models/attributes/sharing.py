"""How rows share the values of a key, learned without any of them, and which row a reference names."""

from typing import Annotated, Self

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes.nodes.owners import Owner, Owners
from tempoloom.models.attributes.rows import first_in_group
from tempoloom.models.graph.arrays import Ints, grouped
from tempoloom.models.layout import Frozen
from tempoloom.models.privacy.anonymity import MIN_NODES
from tempoloom.models.profiling.dependencies import Partition
from tempoloom.models.profiling.profile import BLANK, Profile, codes_of, persistence

QUANTILES = 64
SCOPES: tuple[Owner, ...] = ("moment", "time", "tie", "source", "target")
"""From the finest to the coarsest."""


class Sharing(Frozen):
    """A key's ids are dealt out to *units*: the groups of its owner or, if it has none, single rows."""

    within: Owner | None = None
    """What an id keeps to, as an invoice does to a moment and a card to its holder."""
    sizes: tuple[Annotated[int, Field(gt=0, lt=2**31)], ...] = Field(default=(1,), min_length=1)
    """Quantiles of the units that share an id."""
    spread: float = Field(default=1, ge=0, le=1)
    """How long an id lasts, against chance. At 0, ids follow each other."""

    @classmethod
    def fit(cls, column: pl.Series, unit: Ints, owners: Owners | None) -> Self:
        """`column` is blank where it needs no id dealt. A node table has no `owners`."""
        codes = codes_of(column)
        key = Partition(codes)
        within = next((each for each in SCOPES if owners and key.determines(owners[each].codes)), None)
        rows = np.flatnonzero((codes != BLANK) & (first_in_group(unit) == np.arange(len(unit))))
        sizes = np.sort(np.unique(codes[rows], return_counts=True)[1])
        if len(sizes) < MIN_NODES:
            return cls(within=within, sizes=(max(round(len(rows) / max(len(sizes), 1)), 1),))
        levels = (np.arange(QUANTILES) + 0.5) / QUANTILES
        # The largest few count as one size, their mean, so that none shows and the number of ids is kept.
        sizes[-MIN_NODES:] = round(sizes[-MIN_NODES:].mean())
        quantiles = np.quantile(sizes, levels, method="lower")
        spread = 0 if Profile(column, column).rises else round(persistence(codes[rows]), 2) if owners else 1
        return cls(within=within, sizes=tuple(quantiles.tolist()), spread=spread)

    def deal(self, unit: Ints, scope: Ints, rng: np.random.Generator) -> Ints:
        """A number for each of some rows in time order, from their units and their groups of `within`."""
        _, first, of_row = np.unique(unit, return_index=True, return_inverse=True)
        # Noise as wide as the log keeps an id for about half of it, so the width must grow without bound.
        width = len(unit) * self.spread / max(1 - self.spread, 0.01)
        order = np.lexsort((first + width * rng.random(len(first)), scope[first]))
        opens = np.diff(scope[first][order], prepend=-1) != 0
        cuts = np.cumsum(rng.choice(self.sizes, len(first)))
        opens[cuts[cuts < len(first)]] = True
        number = np.empty(len(first), np.int64)
        number[order] = np.cumsum(opens) - 1
        return number[of_row]


def earlier_rows(groups: list[Ints], count: int) -> Ints:
    """Per row, the latest earlier one in the first of its `groups` that has any, or else the one before it.

    The first row has none, and gets `BLANK`.
    """
    found = np.arange(count) - 1
    for group in reversed(groups):
        order = grouped(group)
        follows = np.flatnonzero(np.diff(group[order]) == 0)
        found[order[follows + 1]] = order[follows]
    return found
