"""Simulated annealing of a graph by swaps of two ends. The chain knows none of the statistics."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tempoloom.models.compiled import inline, signed
from tempoloom.models.generators.search.graph import Graph, can_swap, renew_filter, swap
from tempoloom.models.generators.search.residuals import Residuals, cheap_rise, clear, commit, dear_rise
from tempoloom.models.graph.arrays import Doubles, Index
from tempoloom.models.graph.random import RandomState, new_random_state, uniform

_SLACK = 6.0
"""A swap that loses more than this before its dear statistics are found is given up. Less is quicker."""
_LEAST_GAIN = 1.0
"""Of a swap that is only made greedily. Less makes more of them."""
_GAUGED = 500
"""Swaps per round that are only measured. More give steadier weights, and take longer."""

# Work is counted in looks into a node's hash table, and not in seconds, so that results are repeatable.
PROPOSAL_WORK = 60
_MOST_WORK_PER_PROPOSAL = 5000
"""On average. Only a tie between two huge hubs comes near it."""


class Chain(NamedTuple):
    graph: Graph
    residuals: Residuals
    moments: Doubles
    """The sums of the sizes, and of the squares, of the gauged changes."""
    random: RandomState


class Round(NamedTuple):
    ends: Index
    """Each proposes one swap."""
    beta: float
    """The inverse temperature."""
    deep: bool
    """Whether the dear statistics are found."""
    gauging: bool
    """If so, changes are only added to the moments, and no swap is made."""


@inline
def metropolis(
    propose: Callable[[Any, int, bool, RandomState], tuple[int, bool]],
    add_cheap: Callable[[Any, int, int, Any], float],
    add_dear: Callable[[Any, int, int, Any], int],
    record: Callable[[Any, int, int, bool], None],
    model: Any,
    chain: Chain,
    round: Round,
) -> float:
    """Make a round's steps, and return the mean work of one. The functions are compiled into the caller.

    `propose` gives another end or -1, and whether that swap is only to be made greedily. `add_cheap` and
    `add_dear` write its change statistics. The first returns any further rise of the energy, and the second
    its work. `record` updates the model, just before a swap is made.
    """
    graph, residuals, moments, random = chain
    work = 0
    for end in round.ends:
        i = signed(end)
        j, greedy = propose(model, i, round.gauging, random)
        allowance = -_LEAST_GAIN if greedy else -np.log(uniform(random))
        if j < 0 or not can_swap(graph, i, j):
            continue
        clear(residuals)
        allowance -= round.beta * (add_cheap(model, i, j, residuals.named) + cheap_rise(residuals))
        if allowance < -_SLACK and not round.gauging:
            continue
        if round.deep:
            work += add_dear(model, i, j, residuals.named)
        if work > _MOST_WORK_PER_PROPOSAL * len(round.ends):
            break
        if round.gauging:
            for k in range(len(residuals.change)):
                moments[0, k] += abs(residuals.change[k])
                moments[1, k] += residuals.change[k] ** 2
        elif round.beta * dear_rise(residuals) < allowance:
            commit(residuals)
            record(model, i, j, greedy)
            swap(graph, i, j)
    return PROPOSAL_WORK + work / len(round.ends)


@dataclass
class Annealing:
    """Runs rounds, each with weights that suit the size of the changes that swaps have made so far."""

    graph: Graph
    residuals: Residuals
    try_swaps: Callable[[Chain, Round], float]
    """A kernel that calls `metropolis`, with its model."""
    weigh: Callable[[Doubles], Doubles]
    """Gives the weights, from each statistic's typical change."""
    visits: Index
    """The ends, each as often as it is to propose. A round takes them in order, to keep its reads close."""
    deep: bool
    """Whether any dear statistic is aimed at."""
    rng: np.random.Generator

    def __post_init__(self) -> None:
        moments = np.zeros((2, len(self.residuals.change)))
        self.chain = Chain(self.graph, self.residuals, moments, new_random_state(self.rng))
        self.pace = self._gauge(8)
        """The mean work of a proposal, lately."""

    def run(self, beta: float, proposals: float) -> None:
        self.pace = self._round(beta, proposals, self.deep)

    def run_shallow(self, beta: float, proposals: float) -> None:
        """A quick round, which leaves the residuals of the dear statistics stale."""
        self._round(beta, proposals, deep=False)

    def _round(self, beta: float, proposals: float, deep: bool) -> float:
        renew_filter(self.graph)
        self._gauge(1)
        sizes, squares = self.chain.moments
        self.residuals.weight[:] = self.weigh((squares + 1) / (sizes + 1))
        ends = self.visits[np.sort(self.rng.integers(len(self.visits), size=int(proposals) + 1))]
        return self.try_swaps(self.chain, Round(ends, float(beta), deep, gauging=False))

    def _gauge(self, rounds: int) -> float:
        ends = self.rng.choice(self.visits, rounds * min(_GAUGED, len(self.graph.node) // 2))
        return self.try_swaps(self.chain, Round(ends, 0.0, self.deep, gauging=True))
