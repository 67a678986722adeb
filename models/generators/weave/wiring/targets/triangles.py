"""Triangles: how many there are, when they close, and how far their ties are active together."""

from functools import partial

import numpy as np

from tempoloom.models.compiled import step, unsigned
from tempoloom.models.generators.search.targets import Cost, Target
from tempoloom.models.generators.search.triangles import Triangle
from tempoloom.models.generators.weave.bits import lowest_bit, quick_log2
from tempoloom.models.generators.weave.clock import EPOCHS, WINDOWS
from tempoloom.models.generators.weave.wiring.tables import STRENGTHS, WINDOW_BITS, Tables, events_of
from tempoloom.models.generators.weave.wiring.targets.term import Term
from tempoloom.models.graph.arrays import Record

_DELAYS = 7


@step
def _on_triangle(tables: Tables, triangle: Triangle, sign: float, change: Record) -> None:
    nodes, plans, counts = tables.nodes, tables.plans, tables.counts
    p, q, r = plans[unsigned(triangle.ab)], plans[unsigned(triangle.ac)], plans[unsigned(triangle.bc)]
    change.triangles += sign
    shares = nodes[triangle.a].share + nodes[triangle.b].share
    change.clustering += sign * (shares + np.float64(nodes[unsigned(triangle.c)].share))
    for strength in range(min(p.strength, q.strength, r.strength)):
        change.strong_triangles[strength] += sign
    delay = 2 * max(p.born, q.born, r.born) + min(p.born, q.born, r.born) - p.born - q.born - r.born
    change.closure_delays[min(int(quick_log2(1 + 2 * delay)), _DELAYS - 1)] += sign
    snapshots = p.snapshots & q.snapshots & r.snapshots
    if snapshots:
        change.closed_triangles[lowest_bit(snapshots >> WINDOWS)] += sign
    windows, epochs = snapshots & WINDOW_BITS, p.epochs & q.epochs & r.epochs
    while windows:
        change.active_triangles[lowest_bit(windows)] += sign
        windows &= windows - 1
    while epochs:
        epoch, product, least = lowest_bit(epochs), 1.0, np.inf
        epochs &= epochs - 1
        for plan in (triangle.ab, triangle.ac, triangle.bc):
            sent, received = events_of(plans, counts, 2 * plan, epoch)
            product, least = product * (sent + received), min(least, sent + received)
        change.weighted_triangles[epoch // (EPOCHS // WINDOWS)] += sign * product
        change.triangle_rounds += sign * least


_dear = partial(Target, cost=Cost.DEAR)
_count = partial(_dear, rescale=lambda growth: growth.triangles, jumps=True)
"""One tie between two hubs makes hundreds of triangles."""

TERM = Term(
    [
        _count("triangles", weight=12),
        _count("active_triangles", WINDOWS, weight=2),  # with events on all three ties in the window
        _count("closed_triangles", WINDOWS),  # whose last tie begins there
        _count("closure_delays", _DELAYS),  # by the octave of epochs from their second tie to the third
        _count("strong_triangles", STRENGTHS, weight=8),  # of ties that all have at least each strength
        _dear("clustering", weight=4),  # Σ over nodes
        _dear("weighted_triangles", WINDOWS, weight=6),  # Σ u · v · w, with so many events in an epoch
        _dear("triangle_rounds", weight=25),  # Σ min(u, v, w)
    ],
    on_triangle=_on_triangle,
)
