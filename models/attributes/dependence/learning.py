"""Fits a column's `History`. Which row a real value repeats is inferred, by stochastic EM."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tempoloom.models.attributes.columns.spans import Units, between
from tempoloom.models.attributes.dependence import growing, walk
from tempoloom.models.attributes.dependence.balances import Balances
from tempoloom.models.attributes.dependence.history import (
    LIKENESS,
    MOST_BINS,
    TRIAL_ROWS,
    History,
    base_of,
    cohesion_of,
    feature_names,
    fixed_codes,
    likeness_of,
    named,
    start_walk,
    way_names,
)
from tempoloom.models.attributes.dependence.scopes import scopes_of
from tempoloom.models.attributes.dependence.trees import Fork, Tree
from tempoloom.models.attributes.rows import HUB_SHARE, Ledger, Rows
from tempoloom.models.graph.arrays import Bools, Doubles, Floats, Ints, Records
from tempoloom.models.privacy.anonymity import MIN_NODES

MOST_ROWS = 40_000
"""That trees are grown on. More would find finer patterns, and take longer."""
LEAF_ROWS, MOST_LEAVES = 20, 1000
EXACT, EVEN = 1 / 128, 24
"""A usual value with this share has a bin of its own, and the others are cut into so many."""
ROUNDS, STEPS = 3, 6
"""How often the trees are grown, and their shares refined each time."""
LEAST_LACK = 0.1
"""The copula, which needs fewer rows, stays unless it misses some likeness by more than this and chance."""
LEAST_GAIN = 0.01
"""In nats per row: what history must tell, to be worth the size of its trees."""
LEAST_USE = 0.002
"""The share of rows that must look back on a scope."""
MOST_FIXED = 32
FINER = 1.15
"""Where several scopes could account for a repeat, each is preferred to the next coarser by this factor."""
FILTERINGS = 4
"""How often the first rows are walked to fit the expected level."""
LEAST_LIKENESS = (-1.5, 3)
"""Fainter likeness is left to chance, as it could only be had at the cost of a stronger scope's."""

LEAST_COHESION = 0.25
"""The same for cohesion, as a share of the strongest scope's or of 1."""


class Outcome(NamedTuple):
    """The real values of some rows, in time order."""

    rows: Ints
    value: Ints
    """Its rank among the distinct ones."""
    units: Units
    usual: Bools
    """Per distinct value, whether a fresh draw can give it."""
    ordered: bool
    cell: Ints
    trend: Floats
    rival: Units
    """Values for the same rows, as the copula draws them."""


def learn(
    name: str, outcome: Outcome, table: Rows, kinds: list[str], favoured: list[str], rng: np.random.Generator
) -> History | None:
    """A history, unless the copula does as well. `favoured` ones are always tried."""
    # The order of simultaneous rows is the file's, which a network does not have.
    order = np.lexsort((rng.random(len(outcome.rows)), table.ties.log.time[outcome.rows]))
    rows, value, cell = outcome.rows[order], outcome.value[order], outcome.cell[order]
    edges, exact, bin_of, level_of = _bins(np.bincount(value), outcome.usual)
    bases = _bases(cell, level_of[value]) if outcome.ordered else []
    scopes, base = list(scopes_of(table)), base_of(bases, cell, outcome.trend[order])
    worth = outcome.units[order].astype(np.float64)
    unit = 2.0 ** round(float(np.log2(1 + np.quantile(abs(worth), 0.7) / 16))) if table.ledger else 1
    _, course, groups = start_walk(scopes, kinds, table, rows, base, outcome.units, unit)
    useful, influence = _useful(course, groups), _influence(table, rows)
    chosen = np.flatnonzero(rng.random(len(rows)) < influence * min(1, MOST_ROWS / influence.sum()))
    if not useful or len(chosen) < 2 * LEAF_ROWS:
        return None
    scopes, fixed = [scopes[place] for place in useful], _fixed(table, favoured)
    joins, reads = (np.ascontiguousarray(each[:, useful]) for each in (course.joins, course.reads))
    course = course._replace(
        joins=joins, reads=reads, level=level_of[value], bin=bin_of[value], worth=worth / unit
    )
    before = walk.previous(course, groups.copy(), min(len(rows), TRIAL_ROWS))
    likeness = likeness_of(course.level, before)
    _, rank, counts = np.unique(outcome.rival[order], return_inverse=True, return_counts=True)
    lack = abs(likeness - likeness_of(_levels(counts)[rank], before))
    if (
        not table.ledger
        and (lack < LEAST_LACK + 6 / np.sqrt((before >= 0).sum(axis=0, keepdims=True).T + 1)).all()
    ):
        return None
    weights, x, matches = _observe(course, groups, chosen, edges, ordered=outcome.ordered)
    _hide_crowding(x, [scopes_of(table)[each].is_crowd for each in scopes])

    features = feature_names(scopes, fixed)
    nominal = [each.endswith("/last") for each in feature_names(scopes, [])]
    nominal += [not table.known[each].feature.measure and each != "hour" for each in fixed]
    x = np.hstack([x, fixed_codes(fixed, table, rows[chosen])])
    sizes = [
        np.log1p(groups["size"][each[each != walk.NONE]]).sum()
        / len(each)
        / max((each != walk.NONE).mean(), 1e-9)
        for each in reads[chosen].T
    ]
    prefer = np.repeat(FINER ** -np.argsort(np.argsort(sizes)), walk.WAY_COUNT).astype(np.float32)
    within = _share_of_bin(cell, course.bin, value, outcome.usual)[chosen]
    grower = _Grower(features, np.array(nominal), _guard(table, rows[chosen]), rng)
    mixture = _Mixture(grower, course.bin[chosen], len(exact), outcome.ordered, matches, within, prefer)
    if not (trees := mixture.fit(x, base[chosen])):
        return None
    ledger = Ledger(course.account, course.sign, course.opening)
    history = History(
        name=name,
        kinds=tuple(kinds),
        scopes=tuple(scopes),
        fixed=tuple(fixed),
        edges=edges.tolist(),
        cuts=tuple(_cuts(np.unique(outcome.units), bin_of, exact, rng)),
        exact=exact.tolist(),
        bases=tuple(bases),
        weights=dict(zip(named(scopes, walk.TERMS), weights.round(3).tolist(), strict=True)),
        unit=unit,
        balances=Balances.of(ledger, course.worth, chosen) if table.ledger else None,
        likeness=_worth_keeping(likeness, scopes),
        cohesion=_cohesion(course, scopes) if outcome.ordered else {},
        ways=Tree.of(*trees[0], way_names(scopes)),
        bins=Tree.of(*trees[1], list(map(str, range(len(exact))))),
    )
    return _pruned(history)


def _observe(
    course: walk.Walk, groups: Records, chosen: Ints, edges: Doubles, *, ordered: bool
) -> tuple[Doubles, walk.Codes, Floats]:
    """The weights of the terms, and the features and the matches of some rows.

    Surprises depend on the weights, so the two are worked out in turn (extended least squares).
    """
    scopes, place = course.reads.shape[1], np.full(len(course.level), walk.NONE)
    place[chosen] = np.arange(len(chosen))
    x = np.zeros((len(chosen), walk.WIDTH * scopes + len(walk.OVERALL)), np.uint8)
    terms = np.zeros((len(chosen), walk.TERM_COUNT * scopes), np.float32)
    matches = np.full((len(chosen), walk.WAY_COUNT * scopes), walk.NONE, np.float32)
    weights, residual = np.zeros(terms.shape[1]), (course.level - course.base)[chosen].astype(np.float32)
    for _ in range(FILTERINGS * ordered):
        walk.observe(
            course._replace(weights=weights), groups.copy(), place[:TRIAL_ROWS], edges, x[:0], terms, matches
        )
        products = (terms.T @ terms).astype(np.float64)
        weights = np.linalg.solve(products + np.diag(1e-3 * products.diagonal() + 1), terms.T @ residual)
    walk.observe(course._replace(weights=weights), groups.copy(), place, edges, x, terms, matches)
    return weights, x, matches


def _hide_crowding(x: walk.Codes, is_crowd: list[bool]) -> None:
    """Leave of each crowd's numbers and pace only whether it has an earlier row.

    A tree that knew salaries by their busy hour would take most rows of a larger network for salaries.
    """
    for at in walk.WIDTH * np.flatnonzero(is_crowd):
        x[:, at + walk.COUNT] = x[:, at + walk.COUNT] > 0
        x[:, at + np.array([walk.SIZE, walk.GAP, walk.NEXT_GAP, walk.REGULAR, walk.RUN])] = 0


def _worth_keeping(found: Doubles, scopes: list[str]) -> dict[str, float]:
    pairs = zip(
        named(scopes, LIKENESS), found.ravel().round(2).tolist(), LEAST_LIKENESS * len(scopes), strict=True
    )
    return {name: figure for name, figure, least in pairs if figure > least}


def _cohesion(course: walk.Walk, scopes: list[str]) -> dict[str, float]:
    found = np.nan_to_num(cohesion_of(course.level[:TRIAL_ROWS], course.joins[:TRIAL_ROWS])).round(2)
    least = LEAST_COHESION * max(found.max(), 1)
    return {name: each for name, each in zip(scopes, found.tolist(), strict=True) if each > least}


def _pruned(history: History) -> History:
    """Without the scopes and features that the trees do not use."""
    used = history.ways.names | history.bins.names
    weights = {term: weight for term, weight in history.weights.items() if weight and "expected" in used}
    needed = {each.rpartition("/")[0] for each in (*used, *weights)}
    scopes = tuple(each for each in history.scopes if each in needed) or history.scopes[:1]
    likeness = {name: each for name, each in history.likeness.items() if name.rpartition("/")[0] in scopes}
    cohesion = {name: each for name, each in history.cohesion.items() if name in scopes}
    fixed = tuple(each for each in history.fixed if each in used)
    kept = {"scopes": scopes, "fixed": fixed, "weights": weights, "likeness": likeness, "cohesion": cohesion}
    return history.model_copy(update=kept)


Grown = tuple[list[Fork | None], Doubles]


@dataclass
class _Grower:
    features: list[str]
    nominal: Bools
    guard: growing.Guard
    rng: np.random.Generator

    def grow(
        self, x: walk.Codes, label: Ints, first: Ints, *, ordered: bool
    ) -> tuple[list[Fork | None], Ints]:
        """A tree's forks, and each row's leaf."""
        feature, cut, leaf = growing.grow(x, self.nominal, label, ordered, first, self.guard)
        forks = [
            None if each == growing.LEAF else Fork(self.features[each], code, bool(self.nominal[each]))
            for each, code in zip(feature.tolist(), cut.tolist(), strict=True)
        ]
        return forks, leaf

    def without(self, x: walk.Codes, *parts: str) -> walk.Codes:
        return np.asarray(x * np.array([each.rpartition("/")[2] not in parts for each in self.features]))


@dataclass
class _Mixture:
    """The chance of a row's value is a sum over the ways that could have given it."""

    grower: _Grower
    bin: Ints
    bins: int
    ordered: bool
    matches: Floats
    within: Doubles
    """The chance that a new value in the row's bin is the row's."""
    prefer: Floats

    def fit(self, x: walk.Codes, base: Doubles) -> tuple[Grown, Grown] | None:
        """The tree of ways and that of bins, unless the features without any history do as well."""
        grower, rows = self.grower, len(x)
        near = np.tile(walk.REACH, self.matches.shape[1] // walk.WAY_COUNT) > 0
        possible = np.column_stack(
            [(self.matches >= 0) & (~near | (self.ordered and self.bins > 2)), np.ones(rows)]
        ).astype(np.float32)
        likely = possible * np.column_stack(
            [self.matches * np.where(near, self.within[:, None], 1), np.ones(rows)]
        ).astype(np.float32)
        static = grower.without(x, *walk.FEATURES, "balance", "outlook")
        static[:, grower.features.index("expected")] = np.clip(base * walk.CODES, 0, walk.CODES - 1)
        likely[:, -1] = self._of_bins(static, np.zeros(0, np.int64))[1]
        without = np.log(likely[:, -1]).mean()

        blame = likely / likely.sum(axis=1, keepdims=True)
        blame = _refine(likely, possible, np.zeros(rows, np.int64), blame, self.prefer)[1]
        # The first row of a group is one of few, but all the others follow it.
        use = blame[:, :-1].mean(axis=0).reshape(-1, walk.WAY_COUNT).sum(axis=1)
        first = np.array(
            [walk.WIDTH * each + walk.COUNT for each in np.argsort(-use)[:3] if use[each] > 0.1], np.int64
        )
        of_bins, likely[:, -1] = self._of_bins(grower.without(x, "last") if self.ordered else x, first)
        # If the way depended on the value, some values would be repeated until they had taken over.
        x = grower.without(x, "last", "expected")
        for _ in range(ROUNDS):
            way = (blame.cumsum(axis=1)[:, :-1] < grower.rng.random((rows, 1))).sum(axis=1)
            forks, leaf = grower.grow(x, way, first, ordered=False)
            shares, blame = _refine(likely, possible, leaf, blame, self.prefer)
        fit = np.log((shares[leaf] * likely).sum(axis=1) / (shares[leaf] * possible).sum(axis=1)).mean()
        if fit - without < LEAST_GAIN + (2 * (len(forks) + len(of_bins[0])) + likely.shape[1]) / rows:
            return None
        return (forks, shares), of_bins

    def _of_bins(self, x: walk.Codes, first: Ints) -> tuple[Grown, Doubles]:
        """A tree, and the chance that a fresh value is each row's own.

        It is grown on all rows. Those that repeat none have the rarer values, which repeats would spread.
        """
        forks, leaf = self.grower.grow(x, self.bin, first, ordered=self.ordered)
        counts = np.bincount(leaf * self.bins + self.bin, minlength=forks.count(None) * self.bins).reshape(
            -1, self.bins
        )
        others = counts[leaf, self.bin] - 1 + np.bincount(self.bin)[self.bin] / len(leaf)
        return (forks, counts.astype(np.float64)), self.within * others / counts.sum(axis=1)[leaf]


def _refine(
    likely: Floats, possible: Floats, leaf: Ints, blame: Floats, prefer: Floats
) -> tuple[Doubles, Floats]:
    """Each leaf's shares of the ways, and how far each way accounts for each row. All are [_, way].

    A row chooses among the ways that are `possible` for it, in proportion to their shares (Luce's rule).
    """
    from scipy.sparse import csr_array

    by_leaf = csr_array((np.ones(len(leaf), np.float32), (leaf, np.arange(len(leaf)))))
    ones = np.ones(likely.shape[1], np.float32)
    offered = by_leaf @ possible
    for _ in range(STEPS):
        shares = (by_leaf @ blame + 1e-6) / (offered + 1e-3)
        shares /= shares.sum(axis=1, keepdims=True)
        of_row = shares[leaf]
        offered = by_leaf @ (possible / ((of_row * possible) @ ones)[:, None])
        blame = of_row * likely
        preferred = blame[:, :-1] * prefer
        blame[:, :-1] = preferred * ((blame[:, :-1] @ ones[1:]) / (preferred @ ones[1:] + 1e-30))[:, None]
        blame /= (blame @ ones)[:, None]
    return shares.astype(np.float64), blame


def _levels(counts: Ints) -> Doubles:
    return np.asarray((np.cumsum(counts) - counts / 2) / counts.sum())


def _bins(counts: Ints, usual: Bools) -> tuple[Doubles, Bools, Ints, Doubles]:
    """The edges of the bins and which are exact, and the bin and the level of each distinct value."""
    level = _levels(counts)
    inner = np.clip(np.arange(len(counts)), MIN_NODES - 1, len(counts) - MIN_NODES)  # no cut shows an extreme
    band = (min(EVEN, len(counts) // (2 * MIN_NODES)) * level[inner.clip(0)]).astype(int)
    least = EXACT if len(counts) > MOST_BINS else 0
    while True:
        alone = usual & (counts > least * counts.sum())
        opens = np.append(True, alone[1:] | alone[:-1] | (np.diff(band) > 0))
        if opens.sum() <= MOST_BINS:
            break
        least = max(1.2 * least, EXACT)
    bin_of = np.cumsum(opens) - 1
    edges = np.append(0, np.cumsum(np.bincount(bin_of, counts))) / counts.sum()
    return edges.round(4), alone[opens], bin_of, level


def _cuts(values: Units, bin_of: Ints, exact: Bools, rng: np.random.Generator) -> list[int]:
    """Where the bins after the first begin, without telling a value that is not a bin of its own."""
    pairs = ((int(values[first - 1]), int(values[first])) for first in np.flatnonzero(np.diff(bin_of)) + 1)
    return [
        high if exact[after] else low + 1 if exact[after - 1] else between(low, high, rng)
        for after, (low, high) in enumerate(pairs, 1)
    ]


def _share_of_bin(cell: Ints, bin: Ints, value: Ints, usual: Bools) -> Doubles:
    """Per row, the chance that a fresh value of its cell and bin is its own."""
    keys = cell * (value.max() + 1) + value, cell * MOST_BINS + bin
    same, of_bin = (
        counts[place]
        for _, place, counts in (np.unique(k, return_inverse=True, return_counts=True) for k in keys)
    )
    return np.asarray(np.where(usual[value], same, 0.1) / of_bin)


def _bases(cell: Ints, level: Doubles) -> list[tuple[float, float]]:
    sizes = np.bincount(cell).clip(1)
    mean = np.bincount(cell, level) / sizes
    deviation = np.sqrt(np.bincount(cell, (level - mean[cell]) ** 2) / sizes)
    return list(zip(mean.round(3).tolist(), deviation.round(3).tolist(), strict=True))


def _useful(course: walk.Walk, groups: Records) -> list[int]:
    """The scopes on which enough rows can look back, but for those that are the same as an earlier one."""
    found: dict[int, int] = {}
    for place, reads in enumerate(course.reads.T):
        rows = np.flatnonzero(reads != walk.NONE)
        rows = rows[groups["size"][reads[rows]] > (course.joins[rows, place] == reads[rows])]
        if len(rows) > LEAST_USE * len(reads) + LEAF_ROWS:
            found.setdefault(int(course.members[groups["start"][reads[rows]]] @ rows), place)
    return list(found.values())


def _influence(table: Rows, rows: Ints) -> Doubles:
    """What each row counts for, so that no hub passes off its own habits as everyone's."""
    influence = np.ones(len(rows))
    for side in table.people.take(rows).sides:
        counts = np.bincount(side)
        influence = np.minimum(
            influence, max(HUB_SHARE, 2 / np.count_nonzero(counts)) * len(rows) / counts[side]
        )
    return influence


def _guard(table: Rows, rows: Ints) -> growing.Guard:
    people = table.people.take(rows)
    largest = np.array([max(0.5, 2 * np.bincount(side).max() / len(rows)) for side in people.sides])
    known, fewest = people.known or np.iinfo(np.int64).max, max(LEAF_ROWS, len(rows) // MOST_LEAVES)
    return growing.Guard(
        np.column_stack(people.sides), np.array(people.needs), largest, known, MIN_NODES, fewest
    )


def _fixed(table: Rows, favoured: list[str]) -> list[str]:
    """The features that every row has. The period is left to the cells, so that no leaf describes a day."""
    found = []
    for name in dict.fromkeys([*favoured, *table.known]):
        feature = table.known[name].feature
        if name != "time" and feature.classify and (feature.smooth or feature.classes.size <= walk.CODES):
            found.append(name)
        if len(found) == MOST_FIXED:
            break
    return found
