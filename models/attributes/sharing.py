"""How rows share the values of a key, learned without any of them."""

from collections.abc import Mapping
from functools import cache
from itertools import product
from typing import Annotated, NamedTuple, Self

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes.nodes.owners import Owner, Owners
from tempoloom.models.attributes.rows import Share, first_in_group
from tempoloom.models.graph.arrays import Doubles, Ints, grouped, shuffle_groups
from tempoloom.models.layout import Frozen
from tempoloom.models.log import ENDS, EdgeLog, End
from tempoloom.models.privacy.anonymity import MIN_NODES
from tempoloom.models.profiling.dependencies import Partition
from tempoloom.models.profiling.profile import BLANK, Profile, codes_of, persistence

QUANTILES = 64
SCOPES: tuple[Owner, ...] = ("moment", "time", "tie", "source", "target")
"""From the finest to the coarsest."""
MOST_ROWS, LEAST_LOYALTY = 25_000, 0.1
"""The rows on which an affinity is tried, and how far beyond chance ids must keep to an end to get one."""
MOST_NUMBERS = 4
BRIEF = 0.7
"""Ids of a lower `spread` come and go, which goes before whom they meet."""
STEPS = {
    "stays": (0, 0.4, 0.6, 0.75, 0.85, 0.95),
    "loyal": (0, 0.2, 0.4, 0.6, 0.8, 1),
    "keeps": (0, 0.3, 0.5, 0.7, 0.85, 1),
    "blur": (3, 0.6, 0.3, 0.15, 0.05),
}
"""What is tried for each field of `Habits`."""


class Habits(NamedTuple):
    """How the units of an id are chosen. Each has a *home* at one end, and a partner at the other."""

    loyal: float = 0
    """The share of units whose ids never leave their home."""
    stays: float = 0
    """The chance that any other is at its id's home."""
    keeps: float = 0
    """The chance that a unit has its id's usual partner."""
    blur: float = 3
    """How far the others stray among the partners, as a share of them all."""


class Places(NamedTuple):
    """Per unit."""

    time: Doubles
    """With as much noise as an id lasts."""
    scope: Ints
    """What an id keeps to."""
    home: Ints
    partner: Doubles
    """From 0 to 1, with like partners near each other."""

    def line(self, habits: Habits, rng: np.random.Generator, *, by_time: bool) -> tuple[Ints, Doubles]:
        """Groups that no id may cross, and an order within them."""
        loyal, stays, keeps = rng.random((3, len(self.home))) < np.array(habits[:3])[:, None]
        moving, home = np.flatnonzero(~stays & ~loyal), self.home.copy()
        home[moving[grouped(self.scope[moving])]] = home[moving[shuffle_groups(self.scope[moving], rng)]]
        group = Partition(self.scope).within(2 * home + loyal).codes
        if by_time:
            return group, self.time
        # A unit that strays takes another's place, so that it mingles with those that keep theirs.
        place, moving = self.partner + 1e-9 * rng.random(len(home)), np.flatnonzero(~keeps)
        blurred = place[moving] + habits.blur * rng.standard_normal(len(moving))
        givers, takers = (
            moving[np.argsort(group[moving] + np.arctan(each) / 4)] for each in (place[moving], blurred)
        )
        place[takers] = place[givers]
        return group, place

    def loyalty(self, ids: Ints) -> Doubles:
        """How often a unit has the home of its id's last, an id has one home, the same two of the partner,
        and how near the partners are.
        """
        order = grouped(ids)
        later = np.diff(ids[order]) == 0
        owner, found = ids[order][1:][later], []
        for end in (self.home, self.partner):
            moves = (np.diff(end[order]) != 0)[later]
            recurring = max(len(np.unique(owner)), 1)
            found += [1 - moves.sum() / max(len(moves), 1), 1 - len(np.unique(owner[moves])) / recurring]
        return np.array([*found, 1 - abs(np.diff(self.partner[order]))[later].sum() / max(len(owner), 1)])


class Affinity(Frozen):
    """How ids keep to one end, as aircraft do to their base, and to like partners at the other."""

    end: End
    number: str | None = None
    """A column in which an id's partners are alike, such as their distance."""
    loyalty: tuple[Share, Share, Share, Share, Share] = (0, 0, 0, 0, 0)
    """See `Places.loyalty`."""

    def ends(
        self, log: EdgeLog, columns: Mapping[str, pl.Series], rows: Ints, rng: np.random.Generator
    ) -> tuple[Ints, Doubles]:
        """The homes and partners of some rows."""
        home, partner = (log.source, log.target)[:: 1 if self.end == "source" else -1]
        place = rng.random(log.node_count)[partner[rows]]
        if self.number:
            place += (
                columns[self.number][rows]
                .to_frame("x")
                .select(pl.col("x").rank().mean().over(pl.Series(place)))
                .to_series()
                .fill_null(0)
                .to_numpy()
            )
        return home[rows], np.asarray(pl.Series(place).rank().to_numpy() / max(len(rows), 1))


class Sharing(Frozen):
    """A key's ids are dealt out to *units*: the groups of its owner or, if it has none, single rows."""

    within: Owner | None = None
    """What an id keeps to, as an invoice does to a moment and a card to its holder."""
    sizes: tuple[Annotated[int, Field(gt=0, lt=2**31)], ...] = Field(default=(1,), min_length=1)
    """Quantiles of the units that share an id."""
    spread: float = Field(default=1, ge=0, le=1)
    """How long an id lasts, against chance. At 0, ids follow each other."""
    classes: tuple[str, ...] = ()
    """Categories that an id owns, as an aircraft does its carrier. They are drawn first, row by row."""
    affinity: Affinity | None = None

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
        spread = (
            1 if not owners else 0 if Profile(column, column).rises else round(persistence(codes[rows]), 2)
        )
        return cls(within=within, sizes=tuple(quantiles.tolist()), spread=spread)

    def with_affinity(
        self, codes: Ints, log: EdgeLog, numbers: Mapping[str, pl.Series], rng: np.random.Generator
    ) -> Self:
        """With the real ids' loyalty to the ends, if they have any. `numbers` belong to ends or ties."""
        rows = np.flatnonzero(codes != BLANK)
        if len(np.unique(ids := codes[rows])) < MIN_NODES:
            return self
        found = []
        for end, number in product(ENDS, [None, *numbers][:MOST_NUMBERS]):
            affinity = Affinity(end=end, number=number)
            places = Places(rows.astype(np.float64), rows * 0, *affinity.ends(log, numbers, rows, rng))
            real, by_chance = places.loyalty(ids), places.loyalty(rng.permutation(ids))
            excess = (real - by_chance) / (1.01 - by_chance)
            found.append(
                (
                    excess[0],
                    excess[-1],
                    affinity.model_copy(update={"loyalty": tuple(real.round(2).tolist())}),
                )
            )
        best = max(found, key=lambda each: (each[0].round(1), each[1]))
        return self.model_copy(update={"affinity": best[2]}) if max(best[:2]) > LEAST_LOYALTY else self

    def deal(
        self, unit: Ints, scope: Ints, ends: tuple[Ints, Doubles] | None, rng: np.random.Generator
    ) -> Ints:
        """A number for each of some rows in time order, from their units and the groups that an id keeps to.

        Units are lined up, and the line is cut into ids. With the rows' `Affinity.ends`, those habits are
        searched for that give the real loyalty.
        """
        _, first, of_row = np.unique(unit, return_index=True, return_inverse=True)
        # Noise as wide as the log keeps an id for about half of it, so the width must grow without bound.
        time = first + len(unit) * self.spread / max(1 - self.spread, 0.01) * rng.random(len(first))
        if not (self.affinity and ends and len(first)):
            return self._cut(scope[first], time, rng)[of_row]
        places, wanted = Places(time, scope[first], ends[0][first], ends[1][first]), self.affinity.loyalty
        tried, by_time = Places._make(each[:MOST_ROWS] for each in places), self.spread < BRIEF

        @cache
        def misfit(habits: Habits) -> float:
            same = np.random.default_rng(0)
            found = tried.loyalty(self._cut(*tried.line(habits, same, by_time=by_time), same))
            return float(abs(found - wanted) @ (1, 0.5, 1, 0.5, 2))

        best = Habits()
        for field, options in [*STEPS.items()][: 2 if by_time else None] * 2:
            best = min((best._replace(**{field: each}) for each in options), key=misfit)
        return self._cut(*places.line(best, rng, by_time=by_time), rng)[of_row]

    def _cut(self, group: Ints, place: Doubles, rng: np.random.Generator) -> Ints:
        order = np.lexsort((place, group))
        opens = np.diff(group[order], prepend=-1) != 0
        cuts = np.cumsum(rng.choice(self.sizes, len(group)))
        cuts = cuts[cuts < len(group)]
        opens[rng.permutation(cuts[~opens[cuts]])[: max(len(cuts) + 1 - opens.sum(), 0)]] = (
            True  # as many in all
        )
        number = np.empty(len(group), np.int64)
        number[order] = np.cumsum(opens) - 1
        return number
