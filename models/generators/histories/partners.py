"""Which events of a recombined history share a tie.

An event opens a tie, or goes back to the n-th most recent one that its source has open (the LRU stack model
of Mattson et al., 1970). A tie closes when it has its weight.
"""

from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.compiled import kernel
from tempoloom.models.generators.histories.rows import codes, distinct
from tempoloom.models.graph.arrays import (
    Ints,
    grouped,
    offsets,
    run_numbers,
    run_starts,
)

OPENS, AGAIN = -1, -2
"""In place of a depth: a new tie, and the tie of the row before it in the same moment."""
WEIGHT_BAND = 3
"""Ties whose weights differ by this factor are on different stacks. Less keeps weights, and loses repeats."""
DEEPEST = 2000
"""A source looks no further back among its open ties. More takes longer for the busiest ones."""


class Choices(NamedTuple):
    """Per row, in the order of sources, moments and targets."""

    weight: Ints
    """Of its tie, in moments. Each band of weights has a stack of its own."""
    depth: Ints
    height: Ints
    """Of that stack."""

    def take(self, rows: Ints) -> Self:
        return type(self)(*(column[rows] for column in self))

    def stacks(self, owner: Ints) -> Ints:
        return codes(owner, (np.log(self.weight / 1.5) / np.log(WEIGHT_BAND) + 1).astype(np.int64))


def choices_of(owner: Ints, moment: Ints, target: Ints) -> Choices:
    """An `owner` is a source in one family of kinds, which share their ties."""
    tie = codes(owner, target)
    choices = Choices(distinct(tie, moment)[tie], np.full(len(tie), OPENS), 0 * tie)
    order = grouped(stack := choices.stacks(owner))
    _measure(stack[order], moment[order], tie[order], choices := choices.take(order))
    return choices.take(np.argsort(order))


def openers_of(owner: Ints, moment: Ints, choices: Choices, rng: np.random.Generator) -> Ints:
    """Per row, the row that opened its tie."""
    order, opener = grouped(stack := choices.stacks(owner)), np.empty(len(owner), np.int64)
    rows = np.bincount(stack, choices.depth != AGAIN).astype(np.int64)
    opener[order] = order[_replay(stack[order], moment[order], choices.take(order), rows)]

    # A row that should go back to a tie, but is left alone, joins an earlier row that is alone too.
    alone = np.flatnonzero(np.bincount(opener)[opener] == 1)
    alone = alone[grouped(owner[alone])]
    first, start = (
        each[run_numbers(each)] for each in map(run_starts, (owner[alone], codes(owner, moment)[alone]))
    )
    lost = choices.depth[alone] >= 0
    turn = offsets(lost)[:-1] - offsets(lost)[start]
    lost &= turn < start - first
    earlier = first + (rng.integers(2**31, size=len(alone))[start] + turn) % np.maximum(start - first, 1)
    lost &= ~lost[earlier]
    opener[alone[lost]] = alone[earlier[lost]]
    return opener


@kernel
def _measure(owner: Ints, moment: Ints, tie: Ints, choices: Choices) -> None:
    """Fill in the depths and heights."""
    stack, left, size, begun = np.empty(len(tie), np.int64), np.zeros(len(tie), np.int64), 0, 0
    for row in range(len(tie)):
        if row and (moment[row] != moment[row - 1] or owner[row] != owner[row - 1]):
            size, begun = _put_back(stack, size, tie, left, begun, row) * (owner[row] == owner[row - 1]), row
        choices.height[row] = size
        if row > begun and tie[row] == tie[row - 1]:
            choices.depth[row] = AGAIN
        elif left[tie[row]]:
            depth = 0
            while depth < min(size - 1, DEEPEST) and stack[size - 1 - depth] != tie[row]:
                depth += 1
            choices.depth[row], size = depth, _take(stack, size, depth)
            left[tie[row]] -= 1
        else:
            left[tie[row]] = choices.weight[row] - 1


@kernel
def _replay(owner: Ints, moment: Ints, choices: Choices, free: Ints) -> Ints:
    """A tie has the weight of the row that opens it, as far as its stack has rows `free` of other ties.

    Rows come from many histories, so one opens a tie also if the stack is far lower than its own was.
    """
    opener, stack, left = (
        np.arange(len(owner)),
        np.empty(len(owner), np.int64),
        np.zeros(len(owner), np.int64),
    )
    size = begun = 0
    for row in range(len(owner)):
        if row and (moment[row] != moment[row - 1] or owner[row] != owner[row - 1]):
            size, begun = (
                _put_back(stack, size, opener, left, begun, row) * (owner[row] == owner[row - 1]),
                row,
            )
        depth, weight, spare = choices.depth[row], choices.weight[row], free[owner[row]]
        if depth == AGAIN and row > begun:
            opener[row] = opener[row - 1]
        elif size == 0 or (2 * spare > weight and (depth < 0 or 3 * size < 2 * choices.height[row])):
            weight = max(spare, 1) if 2 * spare < 3 * weight else weight
            left[row], free[owner[row]] = weight - 1, spare - weight
        else:
            opener[row] = stack[size - 1 - depth % size]
            left[opener[row]] -= 1
            size = _take(stack, size, depth % size)
    return opener


@kernel
def _put_back(stack: Ints, size: int, tie: Ints, left: Ints, start: int, stop: int) -> int:
    """The ties of a moment go back once it is over, so that none is taken twice. Returns the new size."""
    for row in range(start, stop):
        if left[tie[row]] and (row == start or tie[row] != tie[row - 1]):
            stack[size], size = tie[row], size + 1
    return size


@kernel
def _take(stack: Ints, size: int, depth: int) -> int:
    for place in range(size - 1 - depth, size - 1):
        stack[place] = stack[place + 1]
    return max(size - 1, 0)
