"""Cells: groups of rows that get a distribution of their own, because other columns or the time say so.

A category or a frequent number is only drawn in a cell where it was seen, which keeps rules between columns.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tempoloom.models.attributes.rows import Classes, Rows, View, affordable
from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.layout import Frozen

SHORTLIST = 6
MOST_SPLITS = 4
SEASON = "month"
"""It may split a number beyond the others, or a table with many kinds would lose its totals by month."""
MOST_CELLS = 256
"""No further split starts from, or leads to, more. The first is free to give every category its cell."""
CELL_BUDGET, FEWEST_CELLS = 2**13, 32
"""The features of a wide table share this many, which bounds its model's size. Trends carry the rest."""
LARGEST_TABLE = 2**22
MUCH, FEW_CLASSES = 0.2, 6
"""A category of so few classes splits first if it tells this share of what the best feature does."""
WEAKEST = 0.01
"""The least dependence worth a split, as a share of what the simpler of the two could tell."""
SIGMAS = 4
"""How far from chance a month's numbers must rank to get a cell. Fewer would describe noise."""
SMALLEST_SOFT_CELL = 30
"""Rows, for cells cut from the graph, the time or a continuous number, where no rule is at stake."""


class Split(Frozen):
    feature: str
    moves: tuple[tuple[int, int], ...]
    """Each (cell, class of the feature) that becomes the next new cell. Other rows stay where they are."""

    def apply(self, cell: Ints, cells: int, classes: Ints, size: int) -> Ints:
        after = np.repeat(np.arange(cells), size).reshape(cells, size)
        after[tuple(np.transpose(self.moves))] = cells + np.arange(len(self.moves))
        return after[cell, classes]


def assign(splits: Sequence[Split], table: Rows, rows: Ints) -> Ints:
    """The cell of each of `rows`."""
    cell, cells = np.zeros(len(rows), np.int64), 1
    for split in splits:
        view = table.known[split.feature]
        cell = split.apply(cell, cells, view.classes(rows), view.feature.classes.size)
        cells += len(split.moves)
    return cell


def grow(outcome: View, table: Rows, rows: Ints, *, structural: bool = True) -> tuple[Split, ...]:
    """Split the rows by one feature after another, in each cell where that tells something of `outcome`."""
    splits: list[Split] = []
    cell, cells = np.zeros(len(rows), np.int64), 1
    wanted = Classes(outcome.classes(rows), outcome.feature.classes.size)
    most = np.clip(CELL_BUDGET // len(table.known), FEWEST_CELLS, MOST_CELLS)
    seasonal = [SEASON] if SEASON in table.known and structural and outcome.feature.measure else []
    for name in dict.fromkeys([*_shortlist(outcome, table, rows, structural), *seasonal]):
        view = table.known[name]
        size = view.feature.classes.size
        if (
            len(splits) >= MOST_SPLITS and name not in seasonal
        ) or cells * size * wanted.size > LARGEST_TABLE:
            continue
        classes = view.classes(rows)
        counts = _tabulate(cell * size + classes, wanted, cells, size)
        telling = np.flatnonzero(_information(counts) > 0)
        moving = _shifted(counts) & (name in seasonal)
        moving[telling] = True
        if not moving.any():
            continue
        sizes = counts.sum(axis=2)
        moving &= _may_stand_alone(view, table, rows, cell * size + classes, sizes)
        kept = np.union1d(telling, np.flatnonzero((sizes * ~moving).sum(axis=1) < SMALLEST_SOFT_CELL))
        moving[kept, np.argmax(sizes * moving, axis=1)[kept]] = False  # the largest keeps the old cell
        if moving.any() and (not splits or cells + moving.sum() <= most):
            splits.append(Split(feature=name, moves=tuple((c, k) for c, k in np.argwhere(moving).tolist())))
            cell = splits[-1].apply(cell, cells, classes, size)
            cells += int(moving.sum())
    return tuple(splits)


def _shortlist(outcome: View, table: Rows, rows: Ints, structural: bool) -> list[str]:
    """The features that tell most about the outcome, each on its own."""
    views = {
        name: view
        for name, view in table.known.items()
        if view.feature.classify and (structural or not view.feature.structural)
    }
    rows = affordable(rows, len(views))
    wanted = Classes(outcome.classes(rows), outcome.feature.classes.size)
    gains: dict[str, float] = {}
    by_size = defaultdict(list)
    for name, view in views.items():
        by_size[view.feature.classes.size].append(name)
    for size, alike in by_size.items():
        batch = LARGEST_TABLE // (size * wanted.size) + 1
        for names in (alike[start : start + batch] for start in range(0, len(alike), batch)):
            group = np.array([views[name].classes(rows) for name in names])
            group += size * np.arange(len(names))[:, None]
            gains.update(
                zip(names, _information(_tabulate(group, wanted, len(names), size)).tolist(), strict=True)
            )
    smooth = [name for name, gain in gains.items() if gain > 0 and views[name].feature.smooth]
    if smooth and outcome.feature.smooth:  # the latent keeps their trends
        of_trends = _information_of_trends(
            np.array([views[name].scores(rows) for name in smooth]), outcome.scores(rows)
        )
        gains.update((name, gains[name] - part) for name, part in zip(smooth, of_trends, strict=True))
    telling = [name for name in views if gains[name] > 0]
    # Columns go before the graph and the time: the rules between them are the ones that must hold.
    # Of those, a small category that tells much goes first, as the classes of a number blur its limits.
    much = MUCH * max(gains.values(), default=0)

    def turn(name: str) -> tuple[bool, bool, bool, float]:
        feature = views[name].feature
        leads = views[name].is_category and feature.classes.size <= FEW_CLASSES and gains[name] > much
        return feature.structural, feature.incidental, not leads, -gains[name]

    return sorted(telling, key=turn)[:SHORTLIST]


def _may_stand_alone(view: View, table: Rows, rows: Ints, group: Ints, sizes: Floats) -> Bools:
    """Which (cell, class) groups are large and anonymous enough to be described."""
    holders, feature = table.holders.take(rows), view.feature
    large = sizes >= (SMALLEST_SOFT_CELL if feature.structural or feature.smooth else 1)
    if not feature.structural:
        return large & holders.seen(group, sizes.size).reshape(sizes.shape)
    # A period that one hub fills would hand that hub's values to its stand-in.
    influence = np.bincount(group, table.influence[rows], sizes.size).reshape(sizes.shape)
    usual = influence.sum(axis=1, keepdims=True) / sizes.sum(axis=1, keepdims=True)
    dominated = (large & (influence < usual * sizes / 2)).any(axis=1, keepdims=True)
    allowed: Bools = large & ~dominated & holders.shared(group, sizes.size).reshape(sizes.shape)
    return allowed


def _tabulate(group: Ints, outcome: Classes, cells: int, size: int) -> Floats:
    """Counts of rows, [cell, class, outcome]."""
    counts = np.bincount(
        (group * outcome.size + outcome.of_row).ravel(), minlength=cells * size * outcome.size
    )
    return counts.reshape(cells, size, outcome.size).astype(np.float64)


def _information(counts: Floats) -> Floats:
    """Per cell, the mutual information in nats beyond chance (a G-test), or 0 if it is too weak to matter."""
    by_class, by_outcome = counts.sum(axis=2), counts.sum(axis=1)
    entropies = _entropy(by_class), _entropy(by_outcome)
    mutual = sum(entropies) - _entropy(counts.reshape(len(counts), -1))
    freedom = ((by_class > 0).sum(axis=1) - 1) * ((by_outcome > 0).sum(axis=1) - 1)
    excess = mutual - (freedom + 4 * np.sqrt(2 * freedom) + 4) / (2 * by_class.sum(axis=1))
    return np.where(excess > WEAKEST * np.minimum(*entropies), excess, 0)


def _shifted(counts: Floats) -> Bools:
    """Per cell and class, whether its outcomes rank above or below the others beyond chance (Mann-Whitney).

    It finds a month with a bonus, which a G-test over all months and outcomes misses.
    """
    by_class, by_outcome = counts.sum(axis=2), counts.sum(axis=1)
    total = by_class.sum(axis=1, keepdims=True)
    rank = (by_outcome.cumsum(axis=1) - by_outcome / 2) / total - 0.5
    variance = (by_outcome * rank**2).sum(axis=1, keepdims=True) / total * by_class * (1 - by_class / total)
    return np.asarray(np.einsum("cko,co->ck", counts, rank) ** 2 > SIGMAS**2 * variance + 1e-9)


def _entropy(counts: Floats) -> Floats:
    total = counts.sum(axis=1)
    entropy: Floats = np.log(total) - (counts * np.log(np.maximum(counts, 1))).sum(axis=1) / total
    return entropy


def _information_of_trends(x: Floats, y: Floats) -> Floats:
    """Per line of x, what normal variables with its correlation with y tell of each other, with a margin."""
    x, y = x - x.mean(axis=1, keepdims=True), y - y.mean()
    squared = (x @ y) ** 2 / np.maximum(np.einsum("ij,ij->i", x, x) * (y @ y), 1e-12)
    return np.asarray(-np.log(1.000001 - squared.astype(np.float64).clip(max=1)) / 2 + WEAKEST)
