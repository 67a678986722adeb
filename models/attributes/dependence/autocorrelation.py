"""Runs of like values within a tie, as when a prompt reply repeats the type of its message."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.attributes.rows import PAUSES, Ties, at_most
from tempoloom.models.graph.arrays import Floats, Ints

Pairs = tuple[Ints, Ints]
Measure = Callable[[Ints, Ints], float]
"""How alike the values of some pairs of events are."""

SIGMAS, WEAKEST = 4, 0.05
"""What counts as autocorrelation. Lower values find fainter runs, and take more noise for them."""
ROUNDS = 8


class Autocorrelation(NamedTuple):
    """An event may continue the run of the one before it on its tie. Events of one run are alike."""

    chances: tuple[float, ...]
    """Of continuing, for each class of the pause between the two."""
    strength: float
    """The share of what is left to chance that the events of a run have in common."""

    @classmethod
    def of(cls, shares: Floats, *, whole: bool) -> Self:
        """From the share that consecutive events have in common, per class of pause."""
        strength = 1.0 if whole else float(shares.max())
        return cls(tuple((shares / strength).round(3).tolist()), round(strength, 3))

    def leaders(self, ties: Ties, rng: np.random.Generator) -> Ints:
        """For each event, the first of its run."""
        order, pause = ties.succession
        opens = rng.random(len(order)) >= np.append(self.chances, 0)[pause]
        leader = np.empty_like(order)
        leader[order] = order[np.maximum.accumulate(np.arange(len(order)) * opens)]
        return leader

    def in_common(self, ties: Ties, pairs: list[Pairs]) -> Floats:
        """For each set of pairs within ties, the mean share that they have in common."""
        order, pause = ties.succession
        depth = np.empty(len(order))
        depth[order] = np.cumsum(-np.log(np.append(self.chances, 0) + 1e-9)[pause])
        same_run = (np.exp(-abs(depth[a] - depth[b])).sum() / max(len(a), 1) for a, b in pairs)
        return self.strength * np.fromiter(same_run, np.float64)


class ConsecutivePairs:
    """Consecutive events of a tie, by the class of the pause between them."""

    def __init__(self, ties: Ties, repeats: Pairs, replies: Pairs) -> None:
        self.ties, self.within_ties = ties, [repeats, replies]
        order, pause = ties.succession
        places = (at_most(np.flatnonzero(pause == kind), 2**16) for kind in range(PAUSES))
        self.pairs = [(order[later - 1], order[later]) for later in places]
        turns = np.array([np.sum(ties.arc[a] != ties.arc[b]) / max(len(a), 1) for a, b in self.pairs])
        self.mix = np.column_stack([1 - turns, turns])
        """[class, 2]: the shares of repeats and of replies."""

    def separate(
        self, measure: Measure, observed: Floats, gain: Callable[[Floats], Floats], *, whole: bool
    ) -> tuple[Autocorrelation | None, Floats]:
        """Split the `observed` likeness of repeats and of replies into autocorrelation and what lasts.

        Given what lasts, `gain` tells what a run at full strength adds to the two. With `whole`, a run has
        one value, as a run of categories must.
        """
        near = np.array([measure(*pairs) for pairs in self.pairs])
        noise = np.maximum(SIGMAS / np.sqrt([max(len(first), 1) for first, _ in self.pairs]), WEAKEST)
        found, lasting = None, observed
        for _ in range(ROUNDS):  # each estimate of one sharpens that of the other
            excess, most = near - self.mix @ lasting, gain(lasting)
            if (excess <= noise).all():
                break
            shares = np.where(excess > noise, excess / np.maximum(self.mix @ most, noise), 0)
            found = Autocorrelation.of(np.minimum(shares, 1), whole=whole)
            fading = most * found.in_common(self.ties, self.within_ties)
            lasting = np.maximum(observed - fading, np.minimum(observed, 0))
        return found, lasting
