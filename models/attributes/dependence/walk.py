"""Goes through rows in time order, and tells each what the earlier rows of its groups were like.

A row's *level* is the place of its value in the column's distribution, from 0 to 1. Rows have equal levels
if they have equal values. Fitting reads the features of real rows, and drawing works out the same ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.compiled import kernel, step
from tempoloom.models.graph.arrays import Doubles, Index, Ints, Record, Records, Singles

Codes = NDArray[np.uint8]
FEATURES = ("count", "size", "gap", "next gap", "regular", "last", "spread", "repeats", "run", "agrees")
"""Of each group of a row. They are followed by those of `OVERALL`."""
COUNT, SIZE, GAP, NEXT_GAP, REGULAR, LAST, SPREAD, REPEATS, RUN, AGREES = range(len(FEATURES))
OVERALL = ("expected", "balance", "outlook")
TERMS = ("last", "recent", "quick", "slow")
"""Sums of a group's surprises: how far each row's level was from the expected one. Their weighted sum, with
the row's `base`, is the next expected level. Means of the levels themselves would count twice what crossed
groups have in common, and a network would run away with it."""
WAYS = ("last", "usual", "any", "near last", "near any")
"""A row may repeat a group's last value, its usual one or any earlier one, or take one near it."""
LAST_ROW, USUAL_ROW, ANY_ROW = range(3)
PICKS, REACH = (LAST_ROW, USUAL_ROW, ANY_ROW, LAST_ROW, ANY_ROW), (0.0, 0.0, 0.0, 0.03, 0.15)
"""Of each way: the row that it follows, and how far the level may be from that row's."""
WIDTH, TERM_COUNT, WAY_COUNT = len(FEATURES), len(TERMS), len(WAYS)
CODES, NONE = 64, -1
PUNCTUAL = 0.15
"""A gap within this share of the one before it is regular. Months differ by 0.11."""
RECENT, SLOW = 0.15, 10
"""The weight of the latest surprise in the recent sum, and the rows that the slow sum takes to learn half."""
MOST_VOTES = 8
"""A usual value gives way after so many others in a row."""
PROBES = 48
"""The rows that stand for a large group. More tell rare values better, and take longer."""
GROUP = np.dtype(
    [(name, np.int32) for name in ("start", "size", "regular", "count", "repeats", "run", "usual", "votes")]
    + [(name, np.float32) for name in ("mean", "squares", *TERMS)]
)


class Walk(NamedTuple):
    """The rows. Their `level` and `bin` are read when fitting, and written when drawing."""

    joins: Index
    """[row, scope]: the group that a row adds to, or `NONE`. No two scopes share a number."""
    reads: Index
    """The group that it looks back on."""
    members: Index
    """The rows of all groups, end to end."""
    time: Doubles
    base: Doubles
    """The level that is expected without any history."""
    weights: Doubles
    """Of the `TERMS` of each scope."""
    level: Doubles
    bin: Ints
    account: Ints
    """[row, 2]: whose balances a row changes. It sees the first."""
    sign: Doubles
    """Whether its value is added to each, taken from it, or neither."""
    outlook: Codes
    """How its account's outgoings would compare with the income, if all amounts were as expected."""
    worth: Doubles
    """Per row, its value. It is written when drawing."""
    opening: Doubles
    """Per account."""


@kernel
def gather(joins: Index, time: Doubles, groups: Records) -> Index:
    """The members of the groups. It sets what is known of each in advance."""
    for number in joins.ravel():
        if number != NONE:
            groups[number].size += 1
    total = 0
    for group in groups:
        group.start, total = total, total + group.size
    members = np.empty(total, np.int32)
    for row in range(len(joins)):
        for number in joins[row]:
            if number != NONE:
                members[groups[number].start + groups[number].count] = row
                groups[number].count += 1
    for group in groups:
        punctual, before, probes = 0, 0.0, min(group.size, PROBES)
        for place in range(group.start + 1, group.start + probes):
            gap = time[members[place]] - time[members[place - 1]]
            punctual, before = punctual + (gap > 0 and abs(gap - before) <= PUNCTUAL * gap), gap
        group.count, group.regular = 0, np.ceil(4 * punctual / max(probes - 2, 1))
    return members


@kernel
def observe(
    walk: Walk, groups: Records, place: Ints, edges: Doubles, x: Codes, terms: Singles, matches: Singles
) -> None:
    """Fill a line of the arrays for each row that has a `place` in them. With no `x`, only of `terms`.

    `matches` is, for each way, the chance that it gives the row's value or, if it only comes near, its bin.
    It stays as it is where a row has nothing to look back on.
    """
    balance, spare = walk.opening.copy(), np.zeros(len(walk.weights), np.float32)
    for row in range(len(place)):
        line = place[row]
        expected = expect(walk, groups, row, spare if line == NONE else terms[line])
        if line != NONE and len(x):
            describe(walk, groups, balance, row, expected, x[line])
            low, high = edges[walk.bin[row]], edges[walk.bin[row] + 1]
            for way in range(matches.shape[1]):
                if x[line, WIDTH * (way // WAY_COUNT) + COUNT]:
                    group, reach = groups[walk.reads[row, way // WAY_COUNT]], REACH[way % WAY_COUNT]
                    probes, chance = min(group.count, PROBES) if PICKS[way % WAY_COUNT] == ANY_ROW else 1, 0.0
                    for probe in range(probes):
                        level = walk.level[pick(walk, group, way, probe / probes)]
                        start, stop = max(level - reach, 0), min(level + reach, 1)
                        overlap = max(min(stop, high) - max(start, low), 0)
                        chance += overlap / (stop - start) if reach else level == walk.level[row]
                    matches[line, way] = chance / probes
        add(walk, groups, balance, row, expected)


@kernel
def previous(walk: Walk, groups: Records, rows: int) -> Index:
    """[row, scope]: the last row that each of the first so many looks back on, or `NONE`."""
    found = np.full((rows, walk.reads.shape[1]), NONE, np.int32)
    for row in range(rows):
        for scope, number in enumerate(walk.reads[row]):
            if number != NONE and groups[number].count:
                found[row, scope] = walk.members[groups[number].start + groups[number].count - 1]
        for number in walk.joins[row]:
            if number != NONE:
                groups[number].count += 1
    return found


@step
def pick(walk: Walk, group: Record, way: int, chance: float) -> int:
    back = int(chance * group.count) if PICKS[way % WAY_COUNT] == ANY_ROW else 0
    return int(
        group.usual
        if PICKS[way % WAY_COUNT] == USUAL_ROW
        else walk.members[group.start + group.count - 1 - back]
    )


@step
def expect(walk: Walk, groups: Records, row: int, terms: Singles) -> float:
    """Set a row's terms, and return its expected level."""
    terms[:] = 0
    for scope in range(walk.reads.shape[1]):
        if walk.reads[row, scope] != NONE:
            group, at = groups[walk.reads[row, scope]], TERM_COUNT * scope
            terms[at], terms[at + 1] = group.last, group.recent
            terms[at + 2], terms[at + 3] = group.quick, group.slow
    expected = walk.base[row]
    for term in range(len(terms)):
        expected += walk.weights[term] * terms[term]
    return float(min(max(expected, -0.25), 1.25))


@step
def describe(walk: Walk, groups: Records, balance: Doubles, row: int, expected: float, x: Codes) -> None:
    """Set a row's features. Code 0 means that there is nothing to tell."""
    scopes, nearest = walk.reads.shape[1], -1.0
    x[: WIDTH * scopes] = 0
    x[WIDTH * scopes] = min(max(expected * CODES, 0), CODES - 1)
    x[WIDTH * scopes + 2] = walk.outlook[row]
    flow = balance[walk.account[row, 0]]
    x[WIDTH * scopes + 1] = 20 + _octaves(flow / 4, 5, CODES - 21) - _octaves(-flow / 4, 2, 20)
    for scope in range(scopes):
        if walk.reads[row, scope] == NONE:
            continue
        group, at = groups[walk.reads[row, scope]], WIDTH * scope
        count = group.count
        x[at + SIZE], x[at + REGULAR] = _octaves(group.size, 2, 16), group.regular
        if count + 1 < group.size:
            later = walk.members[group.start + count + 1]
            x[at + NEXT_GAP] = 1 + _octaves(walk.time[later] - walk.time[row], 2, CODES - 2)
        if count:
            last = walk.members[group.start + count - 1]
            x[at + COUNT], x[at + LAST] = _octaves(count, 2, 16), 1 + walk.bin[last]
            x[at + GAP] = 1 + _octaves(walk.time[row] - walk.time[last], 2, CODES - 2)
            x[at + AGREES], nearest = 1 + (walk.level[last] == nearest), walk.level[last]
        if count > 1:
            x[at + SPREAD] = 1 + int(40 * np.sqrt(max(group.squares, 0) / (count - 1)))
            x[at + REPEATS] = 1 + 10 * group.repeats // (count - 1)
            x[at + RUN] = 1 + _octaves(group.run, 1, 6)


@step
def add(walk: Walk, groups: Records, balance: Doubles, row: int, expected: float) -> None:
    level, surprise = walk.level[row], walk.level[row] - expected
    for leg in range(2):
        balance[walk.account[row, leg]] += walk.sign[row, leg] * walk.worth[row]
    for scope in range(walk.joins.shape[1]):
        if walk.joins[row, scope] != NONE:
            group = groups[walk.joins[row, scope]]
            repeats = group.count > 0 and walk.level[walk.members[group.start + group.count - 1]] == level
            group.run = group.run + 1 if repeats else 0
            group.repeats += repeats
            group.usual = group.usual if group.votes else row  # Boyer and Moore's majority vote
            group.votes = (
                min(group.votes + 1, MOST_VOTES) if walk.level[group.usual] == level else group.votes - 1
            )
            group.count += 1
            group.squares += (level - group.mean) ** 2 * (1 - 1 / group.count)
            group.mean += (level - group.mean) / group.count
            group.last = surprise
            group.recent += RECENT * (surprise - group.recent)
            group.quick += surprise / (group.count + 1)
            group.slow += surprise / (group.count + SLOW)


@step
def _octaves(quantity: float, per_octave: int, most: int) -> int:
    return int(min(per_octave * np.log2(np.float32(1 + max(quantity, 0))), most))
