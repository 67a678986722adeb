"""Simulated annealing of a wiring: the schedule, the work that it gets, and the weights of the statistics."""

import numpy as np

from tempoloom.models import progress
from tempoloom.models.generators.weave.residuals import new_residuals
from tempoloom.models.generators.weave.wiring import statistics as stat
from tempoloom.models.generators.weave.wiring.calibration import components, modularity
from tempoloom.models.generators.weave.wiring.graph import Graph, renew_filter
from tempoloom.models.generators.weave.wiring.metropolis import Chain, try_classes, try_swaps
from tempoloom.models.generators.weave.wiring.proposals import StubGroups
from tempoloom.models.generators.weave.wiring.statistics import Tables
from tempoloom.models.graph.arrays import Doubles
from tempoloom.models.graph.random import new_random_state

# The inverse temperature of each round. Shallow rounds come first, and are cheap as they ignore triangles.
_SHALLOW, _DEEP = np.geomspace(3, 100, 6), np.geomspace(2, 100, 20)
_HOTTER, _HEAVY_VISITS = np.geomspace(1e-4, 1, 30), 30_000
"""The rounds that come before both where nodes have classes, and the most proposals in each."""
_GAUGED = 500
"""Swaps per round that are only measured."""
_MODULARITY_ROUNDS, _STEERING, _MOST_STEERING = (6, 10, 14), 0.8, 0.06
"""Before these deep rounds, this part of modularity's error goes to its proxy, up to a share of the ties."""

# Each of these trades time for closeness. Work is counted as in metropolis.py.
_WORK, _WORK_PER_EVENT, _MOST_WORK_PER_TIE = 1.5e8, 800, 100_000
"""What a network gets however few its ties: the larger of the first two, up to the third."""
_PROPOSALS_PER_TIE, _WORK_PER_TIE = 9, 900
"""Beyond that, the deep rounds go on until they reach either of these."""
_SHALLOW_PROPOSALS_PER_TIE = 20
_FULL_TIES, _LEAST_TAPER = 200_000, 0.25
"""Beyond so many ties the work per tie falls, down to this share."""

_IMPORTANCE = np.ones(stat.STATISTICS)
_IMPORTANCE[stat.NODES : stat.WEDGES] = 3
_IMPORTANCE[stat.DEGREE_PRODUCTS : stat.ACTIVE_TRIANGLES] = 4
_IMPORTANCE[stat.DEGREE_PRODUCTS] = 10
_IMPORTANCE[[stat.TIES_INSIDE, stat.MISRANKING]] = 20
_IMPORTANCE[stat.EVENTS_INSIDE] = 200
_IMPORTANCE[stat.DISPARITY : stat.LIFETIMES] = 1
_IMPORTANCE[stat.LIFETIMES : stat.RETURNING_TIES] = 15
_IMPORTANCE[stat.RETURNING_TIES] = 40
_IMPORTANCE[stat.TRIANGLE_ROUNDS] = 25
_IMPORTANCE[stat.ACTIVE_TRIANGLES : stat.CLOSED_TRIANGLES] = 2
_IMPORTANCE[stat.TRIANGLE_MASS : stat.CLOSURE_DELAYS] = 4


def anneal(
    graph: Graph, tables: Tables, groups: StubGroups, target: Doubles, effort: float, rng: np.random.Generator
) -> None:
    """Swap ends toward the target. The tables must be new. `effort` is the share of `_WORK` to use."""
    residuals, events = new_residuals(stat.count(graph, tables), target), tables.plans["events"]
    chain, ties = Chain(graph, tables, groups, residuals, new_random_state(rng)), len(events)
    closed, of_contacts = bool(target[stat.TRIANGLES]), tables.contacts.weight.copy()
    # Most statistics rest on the heavy plans, so their ends are visited more often.
    visits = groups.ends.repeat(np.rint(np.sqrt(events[groups.ends >> 1])).astype(np.int64))
    moments, taper = np.zeros((2, stat.STATISTICS)), np.clip(np.sqrt(_FULL_TIES / ties), _LEAST_TAPER, 1)

    def run(beta: float, proposals: float, deep: bool) -> float:
        renew_filter(graph)
        try_swaps(chain, rng.choice(visits, min(_GAUGED, ties)), moments, closed)
        residuals.weight[:] = beta * _weights(target, residuals.residual, moments)
        tables.contacts.weight[:] = beta * of_contacts
        # A round goes through the groups in order, which keeps its reads close together.
        chosen = visits[np.sort(rng.integers(len(visits), size=int(taper * proposals) + 1))]
        return try_swaps(chain, chosen, moments[:0], deep)

    pace = try_swaps(chain, rng.choice(visits, 8 * min(_GAUGED, ties)), moments, closed)
    for beta in _SHALLOW:
        run(beta, _SHALLOW_PROPOSALS_PER_TIE * ties / len(_SHALLOW), False)
    if closed:
        counted = stat.count_triangles(graph, tables)
        residuals.residual[stat.TRIANGLES :] = np.nan_to_num(counted - target[stat.TRIANGLES :])
    least = min(effort * max(_WORK, _WORK_PER_EVENT * events.sum()), _MOST_WORK_PER_TIE * ties)
    for done, beta in enumerate(_DEEP):
        progress.report("wiring", (1 + done) / (1 + len(_DEEP)))
        _calibrate(chain, target, done)
        work = max(least, ties * min(_PROPOSALS_PER_TIE * pace, _WORK_PER_TIE))
        pace = run(beta, work / pace / len(_DEEP), closed)


def place_heavy_ties(graph: Graph, tables: Tables, groups: StubGroups, rng: np.random.Generator) -> None:
    """Anneal toward the contact matrix alone, from so hot that even the heaviest tie can change classes."""
    weight, events = tables.contacts.weight.copy(), tables.plans["events"].repeat(2)
    ends = rng.choice(len(events), min(_HEAVY_VISITS, 10 * len(events)), p=events / events.sum())
    for beta in _HOTTER:
        tables.contacts.weight[:] = beta * weight
        try_classes(graph, tables, groups, rng.permutation(ends).astype(np.int32), new_random_state(rng))


def _calibrate(chain: Chain, target: Doubles, done: int) -> None:
    """Bring the residuals that swaps know only by a proxy up to date, after so many deep rounds."""
    residual, most = chain.residuals.residual, _MOST_STEERING * len(chain.tables.plans)
    if done % 3 == 0:
        counts = components(chain.graph, chain.tables)
        residual[stat.COMPONENT_COUNTS] = np.nan_to_num(counts - target[stat.COMPONENT_COUNTS])
    if done in _MODULARITY_ROUNDS:
        excess = np.nan_to_num(modularity(chain.graph) - target[stat.MODULARITY])
        residual[stat.TIES_INSIDE] += np.clip(_STEERING * excess, -most, most)


def _weights(target: Doubles, residual: Doubles, moments: Doubles) -> Doubles:
    """Weights under which a typical swap costs as much as the relative error of what it changes."""
    stride = (moments[1] + 1) / (moments[0] + 1)
    # One tie between two hubs makes hundreds of triangles, and would let single ones count for nothing.
    stride[stat.TRIANGLE_COUNTS] = np.minimum(stride, 1 + target / 100)[stat.TRIANGLE_COUNTS]
    weight: Doubles = np.nan_to_num(_IMPORTANCE / ((np.abs(target) + 3 * stride) * stride))
    weight[stat.MISRANKING] *= residual[stat.MISRANKING] > 0  # its target is a ceiling
    return weight
