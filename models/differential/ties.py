"""A log as a table of ties, in which one tie's row depends on no other tie."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from tempoloom.models.graph.arrays import Bools, Ints, offsets, run_numbers
from tempoloom.models.layout import Frozen

MOST_STEPS = 2**34
"""Of a frame, so that a step and an end fit one key."""
NO_BLANK, BLANK_SOURCE, BLANK_TARGET = BLANK_ENDS = range(3)
"""As `log.BlankEnd` numbers them."""


class Frame(Frozen):
    """The period and the grid of a network, and whether it has two sides. Times are in seconds or units."""

    start: float
    step: float = Field(gt=0)
    steps: int = Field(gt=0, le=MOST_STEPS)
    two_sided: bool


@dataclass(frozen=True, eq=False)
class Ties:
    """Tie k has the *ends* 2k and 2k + 1. Its events lie together, in time order.

    A node's rows with a blank end are one tie, which is a loop beside any true one that it has.
    """

    node: Ints
    """Per end."""
    starts: Ints
    """Where each tie's events start, and where the last one's stop."""
    time: NDArray[Any]
    """Per event: in seconds or the log's unit, and once `within` a frame in its steps."""
    reply: Ints
    """Per event: 1 if the tie's second end sent it, and otherwise 0."""
    blank: Ints | None = None
    """Per event, which end is blank. None if none is."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def tie(self) -> Ints:
        """Per event."""
        return run_numbers(self.starts)

    @cached_property
    def sender(self) -> Ints:
        """Per event, the end that sent it."""
        return 2 * self.tie + self.reply

    @cached_property
    def weight(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def first(self) -> NDArray[Any]:
        return self.time[self.starts[:-1]]

    @cached_property
    def last(self) -> NDArray[Any]:
        return self.time[self.starts[1:] - 1]

    @cached_property
    def middle(self) -> NDArray[Any]:
        return np.asarray(self.time[self.starts[:-1] + self.weight // 2])

    @cached_property
    def sent(self) -> Ints:
        """Per end, its events."""
        return np.bincount(self.sender, minlength=len(self.node))

    @cached_property
    def is_loop(self) -> Bools:
        return np.asarray(self.node[::2] == self.node[1::2])

    @cached_property
    def blank_ends(self) -> Ints:
        """Per event."""
        return np.zeros_like(self.reply) if self.blank is None else self.blank

    @cached_property
    def proper(self) -> Self:
        """The ties between two nodes."""
        return self.take(~self.is_loop[self.tie]) if self.is_loop.any() else self

    @cached_property
    def degree(self) -> Ints:
        """Per node, its ends."""
        return np.bincount(self.node)

    def take(self, events: Bools) -> Self:
        """Some of the events, and the ties that have any of them."""
        weight = np.bincount(self.tie[events], minlength=len(self))
        node = self.node[(weight > 0).repeat(2)]
        blank = None if self.blank is None else self.blank[events]
        return type(self)(node, offsets(weight[weight > 0]), self.time[events], self.reply[events], blank)

    def within(self, frame: Frame) -> Self:
        """The events of a frame's period, on its grid. With two sides, a node has a copy on each."""
        steps = np.floor((self.time - frame.start) / frame.step + 0.5).clip(-1, frame.steps).astype(np.int64)
        blank = self.blank_ends[self.starts[:-1]].repeat(2)
        side = np.where(blank == NO_BLANK, np.arange(len(self.node)) % 2, blank == BLANK_SOURCE)
        node = 2 * self.node + side if frame.two_sided else self.node
        framed = type(self)(node, self.starts, steps, self.reply * (not frame.two_sided), self.blank)
        return framed.take((steps >= 0) & (steps < frame.steps))
