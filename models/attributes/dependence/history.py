"""How a value follows the earlier ones of its tie, its ends, its moment and its keys.

One tree says whether a row repeats an earlier row's value, and whose. Another says in which bin of the
distribution a fresh value lies. Neither holds a value: those come from the cells.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Annotated, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from tempoloom.models.attributes.columns.quota import Quota
from tempoloom.models.attributes.columns.spans import Units
from tempoloom.models.attributes.dependence.balances import Balances
from tempoloom.models.attributes.dependence.scopes import groups_of, keys_of, latest, numbered, scopes_of
from tempoloom.models.attributes.dependence.trees import Tree
from tempoloom.models.attributes.rows import NOBODY, Ledger, Rows, Share
from tempoloom.models.graph.arrays import Doubles, Floats, Index, Ints, Records
from tempoloom.models.layout import Frozen

if TYPE_CHECKING:
    from tempoloom.models.attributes.dependence.walk import Walk

FRESH = "fresh"
LIKENESS = ("repeats", "closeness")
MOST_BINS = 62
REMEMBERED, MOST_REMEMBERED = 16, 2**20
"""The rows of each group, and of all, that the next chunk looks back on. More would take more memory."""
TRIAL_ROWS, ROWS_IN_TRIALS, FEWEST_TRIALS, MOST_TRIALS, CLOSE_ENOUGH = 2**17, 2**19, 2, 16, 0.03
"""Trials on the first rows come nearer to the real shares and likeness, and take time."""
ROWS_IN_LATER_TRIALS = 2**17
"""The same for each chunk after the first. With no trials, repeats would fade as histories grow."""
FIRMING, MOST_FIRM = 18, 50
"""How fast and how far a scope that lacks cohesion draws its rows together. More costs other scopes'."""
FEW_GROUPS = 30
"""A scope with fewer has no cohesion, as that would describe them."""
PULL = 0.6
"""How hard new amounts keep a balance in its corridor. Harder would bend how amounts follow each other."""
LIKENESS_WEIGHT, MOST_TILT, FEW_ROWS = 0.3, 3, 200
"""What likeness counts for beside shares, the most that it adds to a way's log odds, and its fewest rows."""

Finite = Annotated[float, Field(ge=-1e9, le=1e9)]


class Past(NamedTuple):
    """Rows as a walk needs them. Those of earlier chunks are kept in this form."""

    keys: Ints
    """[row, scope]: of the groups that they join."""
    time: Doubles
    base: Doubles
    level: Doubles
    bin: Ints
    units: Units


class Tuning(NamedTuple):
    """Where the trials on one chunk have come to. Those on the next go on from there, and can be fewer."""

    tilt: Doubles
    """Per scope and kind of `LIKENESS`, what is added to the log odds of its ways."""
    firmness: Doubles


class History(Frozen):
    name: str
    """Under which a `Memory` keeps its rows."""
    kinds: tuple[str, ...] = ()
    """The features that make up a row's kind."""
    scopes: tuple[str, ...] = Field(min_length=1, max_length=256)
    fixed: tuple[str, ...] = ()
    """The features that the trees see besides a row's history."""
    cuts: tuple[int, ...] = Field(default=(), max_length=MOST_BINS - 1)
    """The values at which the bins after the first begin."""
    edges: tuple[Share, ...] = (0, 1)
    """The levels between which each bin lies."""
    exact: tuple[bool, ...] = (False,)
    """Per bin, whether it is a single value."""
    bases: tuple[tuple[Share, Share], ...] = ()
    """Per cell, the mean and the deviation of the levels. Categories have none."""
    weights: dict[str, Finite] = Field(default_factory=dict)
    """Of the terms of the expected level."""
    likeness: dict[str, Finite] = Field(default_factory=dict)
    """Of the real rows to the last of their scopes. See `likeness_of`."""
    cohesion: dict[str, Finite] = Field(default_factory=dict)
    """Of the real groups of some scopes. See `cohesion_of`."""
    unit: float = Field(default=1, gt=0, allow_inf_nan=False)
    """In which balances are counted, so that their features have one range."""
    balances: Balances | None = None
    """Those that its amounts add up to."""
    ways: Tree
    bins: Tree = Tree(leaves=({"0": 1},))

    @model_validator(mode="after")
    def _bins_fit(self) -> Self:
        if not len(self.edges) - 1 == len(self.exact) == len(self.cuts) + 1:
            raise ValueError("a column's bins do not fit their edges")
        return self

    def draw(
        self,
        table: Rows,
        rows: Ints,
        quota: Quota,
        trend: Floats,
        fresh: Floats | None,
        rng: np.random.Generator,
    ) -> Units:
        """A value for each of some rows, from the `quota` or from an earlier row.

        `fresh` is a uniform number per row that decides a new level, if that is not left to chance.
        """
        earlier, tuning = (table.past or {}).get(self.name, (None, None))
        base = base_of(self.bases, quota.cell, trend)
        past, course, groups = start_walk(
            self.scopes, self.kinds, table, rows, base, quota.values, self.unit, earlier
        )
        first = len(past.time) - len(rows)
        fixed = fixed_codes(self.fixed, table, rows)
        origin, tuning = self._simulate(course, groups, fixed, quota, fresh, tuning, rng)
        level, bins = past.level[first:], past.bin[first:]
        within, log = None, table.ties.log
        if table.ledger:  # the amounts that the balances were steered by
            edges = np.array(self.edges)
            within = ((level - edges[bins]) / np.diff(edges).clip(1e-9)[bins]).clip(0, 1)
        elif self.bases:  # equal levels part by their ends, so that ties stay whole
            ends = (np.unique(end[rows], return_inverse=True) for end in (log.source, log.target))
            parted = level + 1e-6 * sum(rng.random(len(nodes))[own] for nodes, own in ends)
            bins = quota.evened(bins, parted, rng)
        past.units[first:] = quota.deal(bins, level, rng, within)
        units = past.units[origin[first:]]
        if table.ledger and self.balances:
            ledger, own = Ledger(course.account[first:], course.sign[first:], course.opening), origin[first:]
            kept = own < first  # what repeats an earlier chunk has a cell to itself
            own = np.where(kept, np.arange(len(rows)), own - first)
            cell = np.where(kept, len(quota.shares) + own, quota.cell)
            units = units[self.balances.donors(ledger, units.astype(np.float64) / self.unit, own, cell, rng)]
        if self.cuts and not self.bases:
            mended = quota.mended(bins, rng)
            units = np.where(mended == bins, units, quota.deal(mended, level, rng))
        past.units[first:] = units
        self._remember(table, past, tuning)
        return units

    def _simulate(
        self,
        course: "Walk",
        groups: Records,
        fixed: NDArray[np.uint8],
        quota: Quota,
        fresh: Floats | None,
        tuning: Tuning | None,
        rng: np.random.Generator,
    ) -> tuple[Ints, Tuning]:
        """Set the levels of the last rows. Returns for every row the one that first had its value.

        In a log the scopes of a row tend to agree, as people choose what suits them. In a network they often
        do not, which leaves each with too few repeats. So trials on the first rows adjust the ways' odds,
        and draw the rows of a group that varies too much toward its mean.
        """
        from tempoloom.models.attributes.dependence import steering, walk

        slopes = np.array([self.weights.get(name, 0.0) for name in named(self.scopes, walk.TERMS)])
        features, course = feature_names(self.scopes, self.fixed), course._replace(weights=slopes)
        ways = self.ways.nodes(features, way_names(self.scopes))
        bins = self.bins.nodes(features, list(map(str, range(len(self.exact)))))
        first, tried = len(course.level) - len(fixed), min(len(fixed), TRIAL_ROWS)

        low, high = self.balances.corridor if self.balances else (0.0, 0.0)
        corridor = low, high, PULL * (high > low)
        aims = cache(partial(quota.steering, unit=self.unit, summed=bool(self.bases)))

        def attempt(tilt: Doubles, firmness: Doubles, count: int) -> Ints:
            of_ways = tilt.reshape(-1, len(LIKENESS))[:, (np.array(walk.REACH) > 0) * 1]
            tilted = ways._replace(shares=ways.shares * np.exp(np.append(of_ways, 0)))
            model = steering.Model(
                tilted,
                bins,
                np.array(self.edges, np.float64),
                np.array(self.exact),
                corridor,
                firmness,
            )
            chance = rng.random((count, 3))
            chance[:, 2] = chance[:, 2] if fresh is None else fresh[:count]
            lots = steering.Lots(first, fixed[:count], chance, *aims(count))
            return steering.draw(course, groups.copy(), model, lots)

        before, span = (
            walk.previous(course, groups.copy(), first + tried)[first:],
            slice(first, first + tried),
        )
        wanted = np.array([self.likeness.get(name, np.nan) for name in named(self.scopes, LIKENESS)])
        wanted[np.repeat((before >= 0).sum(axis=0) < FEW_ROWS, len(LIKENESS))] = np.nan
        cohesion = np.array([self.cohesion.get(name, np.nan) for name in self.scopes])
        tilt, firmness = tuning or (np.zeros(len(wanted)), np.zeros(len(cohesion)))
        budget, fewest, trials = (
            *((ROWS_IN_LATER_TRIALS, 1) if tuning else (ROWS_IN_TRIALS, FEWEST_TRIALS)),
            [],
        )
        for turn in range(np.clip(budget // len(fixed), fewest, MOST_TRIALS)):
            origin = attempt(tilt, firmness, tried)
            lack = np.nan_to_num(wanted - likeness_of(course.level, before, first).ravel())
            loose = np.nan_to_num(cohesion - cohesion_of(course.level[span], course.joins[span]))
            off = np.sqrt(np.mean(lack**2) + np.mean(loose**2))
            misfit = quota.misfit(course.bin[span]) + LIKENESS_WEIGHT * off
            trials.append(
                (misfit, tilt, firmness, origin, course.level[span].copy(), course.bin[span].copy())
            )
            if misfit < CLOSE_ENOUGH:
                break
            tilt = np.clip(tilt + np.clip(6 * lack / (3 + turn), -1, 1), -MOST_TILT, MOST_TILT)
            firmness = np.clip(firmness + FIRMING * np.clip(loose, -0.5, 0.5) / (3 + turn), 0, MOST_FIRM)
        reached = Tuning(tilt, firmness)
        _, tilt, firmness, origin, course.level[span], course.bin[span] = min(
            trials, key=lambda each: each[0]
        )
        return origin if tried == len(fixed) else attempt(tilt, firmness, len(fixed)), reached

    def _remember(self, table: Rows, past: Past, tuning: Tuning) -> None:
        """Keep the latest rows of each lasting group for the next chunk, if there is one."""
        if table.past is None:
            return
        scopes, kept = scopes_of(table), np.zeros(len(past.time), bool)
        for name, keys in zip(self.scopes, past.keys.T, strict=True):
            if scopes[name].lasts:
                kept[latest(keys, REMEMBERED)] = True
            else:
                keys[:] = NOBODY
        rows = np.flatnonzero(kept)[-MOST_REMEMBERED:]
        table.past[self.name] = Past._make(each[rows] for each in past), tuning


def start_walk(
    scopes: Sequence[str],
    kinds: Sequence[str],
    table: Rows,
    rows: Ints,
    base: Doubles,
    values: Units,
    unit: float,
    past: Past | None = None,
) -> tuple[Past, "Walk", Records]:
    """The `past` followed by some rows without levels, the same as a walk, and its empty groups."""
    from tempoloom.models.attributes.dependence.walk import GROUP, Walk, gather

    log, known, count = table.ties.log, scopes_of(table), len(rows)
    time = log.time[rows] / (log.layout.clock.ticks_per_second or 1)
    lasting = () if table.past is None else scopes
    keys = (
        np.array([keys_of(known[name].joins, table, kinds)[rows] for name in lasting], np.int64)
        .reshape(-1, count)
        .T
    )
    whole = Past(keys, time, base, np.zeros(count), np.zeros(count, np.int64), np.zeros(count, values.dtype))
    whole = Past(*map(np.concatenate, zip(past, whole, strict=True))) if past else whole
    earlier, groups = len(whole.time) - count, 0
    joins, reads = np.empty((2, len(scopes), len(whole.time)), np.int32)
    for place, scope in enumerate(known[name] for name in scopes):
        if earlier:
            other = (
                np.append(np.full(earlier, NOBODY), keys_of(scope.reads, table, kinds)[rows])
                if scope.reads
                else None
            )
            joined, read = numbered(whole.keys[:, place], other)
        else:
            joined, read = (each[rows] for each in groups_of(scope, table, kinds))
        joins[place], reads[place] = (
            np.where(each == NOBODY, NOBODY, each + groups) for each in (joined, read)
        )
        groups += int(max(joined.max(), read.max())) + 1
    joins, reads = joins.T.copy(), reads.T.copy()
    account, sign, opening = np.zeros((len(joins), 2), np.int64), np.zeros((len(joins), 2)), np.zeros(1)
    if table.ledger:
        account[earlier:], sign[earlier:] = table.ledger.account[rows], table.ledger.sign[rows]
        opening = table.ledger.opening.astype(np.float64) / unit
    usual = np.quantile(values.astype(np.float64), np.linspace(0, 1, 257)) if table.ledger else np.ones(1)
    flow = sign * usual[(whole.base.clip(0, 1) * (len(usual) - 1)).astype(int), None]
    income, outgoings = (np.bincount(account.ravel(), (way * flow).clip(0).ravel()) + 1 for way in (1, -1))
    outlook = (16 + 5 * np.log2(outgoings / income)).clip(0, 31).astype(np.uint8)[account[:, 0]]
    empty = np.zeros(groups, GROUP)
    of_rows = whole.time, whole.base, np.zeros(0), whole.level, whole.bin
    of_balances = account, sign, outlook, whole.units.astype(np.float64) / unit, opening
    return whole, Walk(joins, reads, gather(joins, whole.time, empty), *of_rows, *of_balances), empty


def likeness_of(level: Doubles, before: Index, first: int = 0) -> Doubles:
    """[scope, 2]: the log odds that a row repeats the one `before` it, and how close the other levels are."""
    found = []
    for other in before.T:
        rows = np.flatnonzero(other >= 0)
        distance = abs(level[other[rows]] - level[first + rows])
        others, doubt = np.count_nonzero(distance), 10 + 0.01 * len(rows)
        found.append(
            [
                (len(rows) - others + doubt) / (others + doubt),
                ((others + doubt) / (distance.sum() + doubt / 3)) ** 2,
            ]
        )
    return np.log(found)


def cohesion_of(level: Doubles, joins: Index) -> Doubles:
    """Per scope, the logarithm of how many times more all levels vary than a group's do, on average."""
    found = np.full(joins.shape[1], np.nan)
    for scope, group in enumerate(joins.T):
        own, group = level[group != NOBODY], group[group != NOBODY]
        size, total, squares = (np.bincount(group, own**power) for power in range(3))
        if (several := size > 1).sum() >= FEW_GROUPS:
            within = (squares - total**2 / size.clip(1))[several] / (size[several] - 1)
            found[scope] = -np.log(within.mean() / max(level.var(), 1e-9) + 0.01)
    return found


def base_of(bases: Sequence[tuple[float, float]], cell: Ints, trend: Floats) -> Doubles:
    if not bases:
        return np.full(len(cell), 0.5)
    mean, deviation = np.array(bases, np.float64)[cell].T
    return np.asarray(mean + deviation * trend)


def fixed_codes(names: Sequence[str], table: Rows, rows: Ints) -> NDArray[np.uint8]:
    """[row, feature]: a feature's classes or, where those merely cut up a quantity, finer ones."""
    from scipy.special import ndtr

    codes = np.empty((len(rows), len(names)), np.uint8)
    for place, view in enumerate(table.known[name] for name in names):
        smooth = view.feature.smooth or not view.feature.classify
        codes[:, place] = 32 * ndtr(view.scores(rows)) if smooth else view.classes(rows)
    return codes


def named(scopes: Sequence[str], parts: Sequence[str]) -> list[str]:
    return [f"{scope}/{part}" for scope in scopes for part in parts]


def feature_names(scopes: Sequence[str], fixed: Sequence[str]) -> list[str]:
    from tempoloom.models.attributes.dependence.walk import FEATURES, OVERALL

    return [*named(scopes, FEATURES), *OVERALL, *fixed]


def way_names(scopes: Sequence[str]) -> list[str]:
    from tempoloom.models.attributes.dependence.walk import WAYS

    return [*named(scopes, WAYS), FRESH]
