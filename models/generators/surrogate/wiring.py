"""Wiring: give each timeline two nodes, so that the graph gives the measured answers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tempoloom.models.differential import structure
from tempoloom.models.differential.design import Design
from tempoloom.models.differential.smoothing import believed
from tempoloom.models.differential.structure import Closure, NodeSum, Shape, Terms
from tempoloom.models.differential.ties import Ties
from tempoloom.models.generators.search.annealing import Annealing
from tempoloom.models.generators.search.graph import Graph, new_graph, untangle
from tempoloom.models.generators.search.residuals import Residuals
from tempoloom.models.generators.surrogate.swaps import Cells, Layers, Order, Statistics, Wiring, try_swaps
from tempoloom.models.graph.arrays import Doubles, Index, Ints, firsts, grouped, offsets
from tempoloom.models.graph.ties import tie_keys
from tempoloom.models.parallel import in_parallel

_FORCES = np.geomspace(1, 30, 14)
"""Per round, what a usual swap costs when a statistic is off by its tolerance."""
_PROPOSALS, _LEAST_PER_TIE, _MOST_PER_TIE = 900_000, 8, 150
"""In all rounds together. More bring the answers closer, and take longer."""
_MOVES = 30
"""Tries at a free pair, for a tie that swaps could not untangle."""


def wire(design: Design, ties: Ties, rng: np.random.Generator) -> Ties:
    if not len(ties):
        return ties
    sums = design.traits | design.snapshots | design.turnover
    terms = [each.terms(ties) for each in sums.values()]
    closures = list(design.closures.values())
    layers = [each.layer(ties) for each in closures]
    answers = [design.tables[name] for name in (*sums, "assortativity", "component_starts", *design.closures)]

    graph, order = _start(design, ties, rng)
    node = graph.node.astype(np.int64)
    parts = Statistics(
        _totals(list(sums.values()), terms, node),
        np.ravel(structure.assortativity(design.degree_scale).of(replace(ties, node=node))),
        np.array([structure.count_component_starts(node, ties.first)], np.float64),
        _totals(closures, layers, node),
    )
    start, cuts = np.hstack(parts), np.cumsum([len(part) for part in parts[:-1]])
    sigma = np.array([each.sigma for each in answers for _ in each.values])
    excess = np.hstack([each.values for each in answers]) - start
    target = start + believed(excess, sigma, 0.2 * np.abs(start) + 0.03 * len(ties))
    cells = _cells(list(sums.values()), terms, node, design.degree_scale.of(np.bincount(node)))
    wiring, change = Wiring(graph, order, cells, _layers(closures, layers, graph.node)), np.zeros(len(start))
    residuals = Residuals(start - target, 0 * change, change, Statistics(*np.split(change, cuts)), cuts[-1])

    def weigh(stride: Doubles) -> Doubles:
        tolerance: Doubles = np.maximum(sigma / 2, stride) + np.abs(residuals.residual) / 4
        return 1 / (2 * stride * tolerance)

    ends, dear = np.arange(len(node), dtype=np.int32), slice(residuals.cheap, None)
    annealing = Annealing(graph, residuals, partial(try_swaps, wiring), weigh, ends, bool(closures), rng)
    proposals = np.clip(_PROPOSALS, _LEAST_PER_TIE * len(ties), _MOST_PER_TIE * len(ties))
    for force in _FORCES:
        annealing.run(force, proposals / len(_FORCES))
        # Only the closures drift in a round, as the degrees inside their layers change.
        wiring.layers.degree[:] = _layers(closures, layers, graph.node).degree
        residuals.residual[dear] = _totals(closures, layers, graph.node.astype(np.int64)) - target[dear]
    return _settle(replace(ties, node=graph.node.astype(np.int64)), order.side, rng)


def _totals(questions: Sequence[NodeSum | Closure], parts: Sequence[Any], node: Ints) -> Doubles:
    """The questions' exact answers for a wiring, in one row. `parts` has each one's terms or layers."""
    tasks = [partial(each.total, node, own) for each, own in zip(questions, parts, strict=True)]
    return np.hstack([[], *in_parallel(tasks)])


def _start(design: Design, ties: Ties, rng: np.random.Generator) -> tuple[Graph, Order]:
    """A first graph with as few loops and double ties as swaps can reach."""
    side, born = (np.arange(len(ties.node)) % len(design.sides)).astype(np.int32), ties.first.repeat(2)
    ends = np.lexsort((born + rng.random(len(side)), side))
    order = Order(ends, grouped(ends), offsets(np.bincount(side)), side, born, first=ends[:0])
    graph = new_graph(_first_wiring(design, ties, order, rng).astype(np.int32))
    untangle(graph, side, rng)
    return new_graph(graph.node), order._replace(first=_oldest_ends(graph.node, born))


def _first_wiring(design: Design, ties: Ties, order: Order, rng: np.random.Generator) -> Ints:
    """Give each node ends that begin around a time of its own, as closely as the overlaps say."""
    count, node = design.window_counts[len(design.window_counts) // 2], np.zeros(len(ties.node), np.int64)
    asked = {name: each for name, each in design.snapshots.items() if name.startswith(f"overlap {count} ")}
    terms = [each.terms(ties) for each in asked.values()]
    target = sum(design.tables[name].table.sum() for name in asked)
    degree = np.concatenate(design.degrees)
    holder, side = np.arange(len(degree)).repeat(degree), order.side[order.ends]
    centre, scatter = rng.normal(size=len(degree))[holder], rng.normal(size=len(holder))
    low, high = 0.0, 1.0
    for _ in range(6):
        share = (low + high) / 2
        node[order.ends] = holder[np.argsort(share * centre + (1 - share) * scatter + 100 * side)]
        reached = _totals(list(asked.values()), terms, node).sum()
        low, high = (share, high) if reached < target else (low, share)
    return node


def _oldest_ends(node: Index, born: Ints) -> Ints:
    ends = np.lexsort((born, node))
    starts = offsets(np.bincount(node))
    first, second = ends[starts[:-1]], ends[np.minimum(starts[:-1] + 1, starts[1:] - 1)]
    return np.where((first != second) & (born[first] == born[second]), ~first, first)


def _cells(sums: list[NodeSum], terms: list[Terms], node: Ints, size: Doubles) -> Cells:
    counts = [each.cells for each in sums]
    end = np.concatenate([own.end for own in terms])
    cell = np.concatenate(
        [own.cell + start for own, start in zip(terms, offsets(np.array(counts)), strict=False)]
    )
    shape = np.repeat([each.shape for each in sums], counts)
    value = np.concatenate([own.value for own in terms])
    value = np.where(shape[cell] == Shape.OVERLAP, value**2, value)
    held = np.bincount(node[end] * len(shape) + cell, value, len(size) * len(shape)).reshape(len(size), -1)
    order = grouped(end)
    first = offsets(np.array([each.eras for each in sums]))
    statistic = np.concatenate([start + each.era for each, start in zip(sums, first, strict=False)])
    starts = offsets(np.bincount(end, minlength=len(node)))
    knee = np.repeat([float(each.knee) for each in sums], counts)
    return Cells(
        starts, cell[order], value[order], np.asarray(held, np.float64), shape, statistic, knee, size
    )


def _layers(closures: list[Closure], layers: list[Ints], node: Index) -> Layers:
    """Number all closures' layers in one row, and count each node's ties in them."""
    starts = offsets(np.array([each.max() + 1 for each in layers], np.int64))
    of_tie = np.full((len(node) // 2, len(layers)), -1)
    for k, layer in enumerate(layers):
        of_tie[:, k] = np.where(layer < 0, -1, layer + starts[k])
    of_end, shape = of_tie.repeat(2, axis=0), (node.max() + 1, starts[-1])
    cells = (node[:, None] * starts[-1] + of_end)[of_end >= 0]
    degree = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float64)
    first = offsets(np.array([each.eras for each in closures], np.int64))
    statistic = np.zeros(starts[-1], np.int64)
    for k, each in enumerate(closures):
        statistic[starts[k] : starts[k + 1]] = first[k] + each.era(np.arange(starts[k + 1] - starts[k]))
    floor = np.repeat([max(each.floor, 2) for each in closures], np.diff(starts))
    return Layers(of_tie, statistic, np.maximum(degree, floor))


def _settle(ties: Ties, side: Index, rng: np.random.Generator) -> Ties:
    """Move the loops and double ties that the degrees left no way around, or drop them if no pair is free."""
    node = ties.node.copy()
    for _ in range(_MOVES):
        sound = firsts(tie_keys(node[::2], node[1::2])) & (node[::2] != node[1::2])
        settled = replace(ties, node=node.copy())
        if sound.all():
            break
        for kind in np.unique(side):
            moving = (~sound).repeat(2) & (side == kind)
            node[moving] = rng.choice(np.unique(ties.node[side == kind]), moving.sum())
    return settled.take(sound[ties.tie])
