"""Draws rows in time order from a column's trees, steered toward the real shares, sums and balances."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.attributes.dependence.growing import LEAF
from tempoloom.models.attributes.dependence.walk import (
    COUNT,
    NONE,
    OVERALL,
    REACH,
    WAY_COUNT,
    WIDTH,
    Codes,
    Walk,
    add,
    describe,
    expect,
    pick,
)
from tempoloom.models.compiled import kernel, step
from tempoloom.models.graph.arrays import Bools, Doubles, Ints, Records

LEEWAY = 0.05
"""The share of a cell's whole distribution that is open to an amount, should its balance need it."""
OVERDRAFT = 5
"""By how much the log odds of an amount fall if it would overdraw a balance that is mostly in credit."""
MOST_TILT, SMALL_SHARE, REFRESH = 1.0, 0.03, 16
"""A larger tilt keeps a bin's share better, and breaks more repeats. It is renewed after so many rows."""
MOST_SUM_TILT = 6
"""The same for the sake of a sum, in log odds. It must be able to outweigh the pull of a balance."""


class Nodes(NamedTuple):
    """A tree. The children of a node lie side by side."""

    feature: Ints
    """`LEAF` for a leaf."""
    cut: Ints
    nominal: Bools
    child: Ints
    """The first of the two or, for a leaf, its line of `shares`."""
    shares: Doubles


class Model(NamedTuple):
    ways: Nodes
    """Its outcomes are each scope's `WAYS`, and then a fresh value."""
    bins: Nodes
    edges: Doubles
    exact: Bools
    corridor: tuple[float, float, float]
    """The balances between which real ones mostly lie, and how hard one outside is pulled back."""
    firmness: Doubles
    """Per scope, by how much a level's log odds fall with its squared distance from its group's mean."""


class Lots(NamedTuple):
    """The rows that are to be drawn, from the `first` on."""

    first: int
    fixed: Codes
    """[row, feature]: those that do not depend on history."""
    chance: Doubles
    """[row, 3]: uniform numbers that decide the way, the earlier row and a new level."""
    cell: Ints
    weight: Doubles
    shares: Doubles
    """[cell, bin]: what each must come to. Rows that follow each other would otherwise stray together."""
    allowed: Bools
    """[cell, bin]: whether a value may be repeated there, even if its share is 0."""
    values: Doubles
    """A sample of each cell's distribution, by cell and bin."""
    starts: Ints
    pace: Doubles
    """How far one row tilts the odds of its cell's bins. The last is for the tilt that holds in all cells."""
    mean: Doubles
    """Per cell, what its values must come to on average."""
    sum_pace: Doubles
    """Per cell, how far a shortfall in its sum tilts the odds toward larger values."""


@kernel
def draw(walk: Walk, groups: Records, model: Model, lots: Lots) -> Ints:
    """Draw the levels of some rows, and return for every row the one that first had its value."""
    balance, origin = walk.opening.copy(), np.arange(lots.first + len(lots.cell))
    own = WIDTH * walk.reads.shape[1] + len(OVERALL)
    x, terms = np.zeros(own + lots.fixed.shape[1], np.uint8), np.zeros(len(walk.weights), np.float32)
    odds, fresh = np.zeros(model.ways.shares.shape[1]), np.zeros(len(model.exact))
    favour, seen = np.zeros(lots.shares.shape), np.zeros(len(lots.shares), np.int64)
    lacking, pulled = np.zeros((len(lots.pace), len(fresh))), np.zeros(len(fresh))
    shortfall, suits = np.zeros(len(lots.mean)), np.ones(len(fresh))
    for row in range(len(origin)):
        line, expected = row - lots.first, expect(walk, groups, row, terms)
        if line >= 0:
            describe(walk, groups, balance, row, expected, x)
            for each in range(lots.fixed.shape[1]):
                x[own + each] = lots.fixed[line, each]
            cell, of_ways, of_bins = lots.cell[line], _leaf(model.ways, x), _leaf(model.bins, x)
            if seen[cell] % REFRESH == 0:
                _tilt(lots, lacking, cell, favour[cell])
            _suit(walk, groups, model, row, favour[cell], suits)
            _pull(walk, model, lots, balance[walk.account[row, 0]], row, suits, pulled)
            for each in range(len(fresh) if lots.sum_pace[cell] else 0):
                pulled[each] *= _toward_sum(lots, cell, shortfall[cell], _worth(lots, cell, each, 0.5))
            for way in range(len(odds) - 1):
                odds[way] = model.ways.shares[of_ways, way] * (x[WIDTH * (way // WAY_COUNT) + COUNT] > 0)
                if odds[way]:
                    other, _, chosen = _follow(walk, groups, model, row, way, lots.chance[line])
                    fits = lots.shares[cell, chosen] > 0 if other == row else lots.allowed[cell, chosen]
                    odds[way] *= (pulled[chosen] if other == row else suits[chosen]) * fits
                    # A repeat within a cell bends no sum, and a series must keep its amount.
                    if other >= lots.first and lots.cell[other - lots.first] != cell:
                        odds[way] *= _toward_sum(lots, cell, shortfall[cell], walk.worth[other])
            for each in range(len(fresh)):
                floor = LEEWAY * abs(walk.sign[row, 0]) * lots.shares[cell, each] + 1e-6
                fresh[each] = (
                    (model.bins.shares[of_bins, each] + floor) * pulled[each] * (lots.shares[cell, each] > 0)
                )
            odds[-1] = (model.ways.shares[of_ways, -1] + 1e-9) * fresh.sum()
            way = _choose(odds, lots.chance[line, 0])[0]
            if way < len(odds) - 1:
                other, level, chosen = _follow(walk, groups, model, row, way, lots.chance[line])
                origin[row] = origin[other]
            else:
                chosen, within = _choose(fresh, lots.chance[line, 2])
                level = model.edges[chosen] * (1 - within) + model.edges[chosen + 1] * within
            middle = (model.edges[chosen] + model.edges[chosen + 1]) / 2
            walk.level[row], walk.bin[row] = middle if model.exact[chosen] else level, chosen
            within = (level - model.edges[chosen]) / max(model.edges[chosen + 1] - model.edges[chosen], 1e-9)
            walk.worth[row] = (
                walk.worth[origin[row]]
                if origin[row] < row
                else _worth(lots, cell, chosen, min(max(within, 0), 1))
            )
            seen[cell] += 1
            shortfall[cell] += lots.weight[line] * (lots.mean[cell] - walk.worth[row])
            for each in range(len(fresh)):
                lack = lots.weight[line] * (lots.shares[cell, each] - (each == chosen))
                lacking[cell, each] += lack
                lacking[-1, each] += lack
        add(walk, groups, balance, row, expected)
    return origin


@step
def _follow(
    walk: Walk, groups: Records, model: Model, row: int, way: int, chance: Doubles
) -> tuple[int, float, int]:
    """Where a way leads: the row whose value is repeated, or else the row itself, the level and the bin."""
    group, reach = groups[walk.reads[row, way // WAY_COUNT]], REACH[way % WAY_COUNT]
    other = pick(walk, group, way, chance[1])
    level, place = walk.level[other], walk.bin[other]
    if not reach:
        return other, level, place
    level = max(level - reach, 0) * (1 - chance[2]) + min(level + reach, 1) * chance[2]
    while place > 0 and level < model.edges[place]:
        place -= 1
    while place < len(model.exact) - 1 and level >= model.edges[place + 1]:
        place += 1
    return row, level, place


@step
def _tilt(lots: Lots, lacking: Doubles, cell: int, favour: Doubles) -> None:
    """Set a factor on the odds of each bin, which is larger for those that are `lacking` rows."""
    for each in range(len(favour)):
        share = lots.shares[cell, each]
        own = lots.pace[cell] * lacking[cell, each] / (share + SMALL_SHARE)
        common = lots.pace[-1] * lacking[-1, each] * len(favour)
        favour[each] = np.exp(own / (1 + abs(own) / MOST_TILT) + common / (1 + abs(common) / MOST_TILT))


@step
def _suit(walk: Walk, groups: Records, model: Model, row: int, favour: Doubles, suits: Doubles) -> None:
    """The `favour` of each bin, but less for those far from the means of the row's groups."""
    firmness = centre = 0.0
    for scope in range(len(model.firmness)):
        if walk.reads[row, scope] != NONE:
            group = groups[walk.reads[row, scope]]
            own = model.firmness[scope] * group.count / (group.count + 1)
            firmness, centre = firmness + own, centre + own * group.mean
    for each in range(len(favour)):
        away = (model.edges[each] + model.edges[each + 1]) / 2 * firmness - centre
        suits[each] = favour[each] * np.exp(-away * away / firmness) if firmness else favour[each]


@step
def _toward_sum(lots: Lots, cell: int, shortfall: float, worth: float) -> float:
    """A factor on the odds of a value, which is above 1 if it makes up for what its cell's sum is off by."""
    tilt = lots.sum_pace[cell] * shortfall * (worth - lots.mean[cell])
    return float(np.exp(tilt / (1 + abs(tilt) / MOST_SUM_TILT)))


@step
def _pull(
    walk: Walk, model: Model, lots: Lots, balance: float, row: int, favour: Doubles, pulled: Doubles
) -> None:
    """The `favour` of each bin, but less for those that would leave the balance far from the corridor."""
    (low, high, pull), sign, nearest = model.corridor, walk.sign[row, 0], np.inf
    if not (sign and pull):
        for each in range(len(favour)):
            pulled[each] = favour[each]
        return
    cell = lots.cell[row - lots.first]
    for each in range(len(favour)):
        step = sign * _worth(lots, cell, each, 0.5)
        outside, overdrawn = max(low - balance - step, balance + step - high, 0), balance + step < 0 < low
        pulled[each] = pull * outside / (high - low) + OVERDRAFT * overdrawn
        nearest = min(nearest, pulled[each] if lots.shares[cell, each] else np.inf)
    for each in range(len(favour)):
        pulled[each] = favour[each] * np.exp(-min(max(pulled[each] - nearest, 0), 12))


@step
def _worth(lots: Lots, cell: int, chosen: int, within: float) -> float:
    group = cell * lots.shares.shape[1] + chosen
    size = lots.starts[group + 1] - lots.starts[group]
    return float(lots.values[max(lots.starts[group] + min(int(within * size), size - 1), 0)])


@step
def _leaf(tree: Nodes, x: Codes) -> int:
    node = 0
    while tree.feature[node] != LEAF:
        code, cut = x[tree.feature[node]], tree.cut[node]
        node = tree.child[node] + (code > cut or (code < cut and tree.nominal[node]))
    return int(tree.child[node])


@step
def _choose(odds: Doubles, chance: float) -> tuple[int, float]:
    """The outcome at a quantile, and how far into it that lies. Without any odds it is the last."""
    left = 0.0
    for each in odds:
        left += each * chance * (1 - 1e-9)
    for outcome in range(len(odds)):
        if left < odds[outcome]:
            return outcome, left / odds[outcome]
        left -= odds[outcome]
    return len(odds) - 1, 0.5
