"""A surrogate: a log that is made from a release alone, and would give about the same measurements."""

import numpy as np

from tempoloom.models import progress
from tempoloom.models.differential.design import Design
from tempoloom.models.differential.estimates import spread
from tempoloom.models.differential.statistics import LOOP
from tempoloom.models.differential.ties import BLANK_SOURCE, BLANK_TARGET, Ties
from tempoloom.models.generators.surrogate.alignment import align
from tempoloom.models.generators.surrogate.gatherings import gather
from tempoloom.models.generators.surrogate.timelines import draw_timelines
from tempoloom.models.generators.surrogate.wiring import wire
from tempoloom.models.graph.arrays import firsts
from tempoloom.models.graph.events import Events


def build(design: Design, rng: np.random.Generator) -> Events:
    """Times are in the steps of the design's frame."""
    progress.report("drawing timelines", 0)
    (planned, ties), is_loop = draw_timelines(design, rng), design.kind == LOOP
    progress.report("wiring a surrogate", 0.1)
    proper = wire(design, ties.take(~is_loop[ties.tie]), rng)
    progress.report("aligning events", 0.7)
    if len(proper):
        proper = align(design, proper, planned.take(~is_loop[planned.tie]), rng)
        proper = gather(design, proper, rng) if design.closures else proper
    loops, parts = ties.take(is_loop[ties.tie]), [proper]
    at_target = spread(np.tile(design.loops[[BLANK_TARGET, BLANK_SOURCE]], (len(loops), 1)))
    for side in design.sides:
        own = loops if side is None else loops.take(at_target[loops.tie] == side)
        parts.append(_place(own, proper, side, max(len(part.degree) for part in parts), rng))
    source, target, time = np.hstack([[p.node[p.sender], p.node[p.sender ^ 1], p.time] for p in parts])
    order = rng.permutation(len(time))
    order = order[np.argsort(time[order], kind="stable")]
    return Events(source[order], target[order], time[order])


def _place(loops: Ties, proper: Ties, side: int | None, unused: int, rng: np.random.Generator) -> Ties:
    """Give each loop a node of its own, on that side: one that begins a tie at about the same time.

    Where none is free, it gets a new one, with a number from `unused` on.
    """
    ends = np.argsort(proper.first.repeat(2), kind="stable")
    ends = ends if side is None else ends[ends % 2 == side]
    node, waiting = np.full(len(loops), -1), np.arange(len(loops))
    for reach in np.geomspace(10, len(ends), 12) if len(ends) else ():
        place = np.searchsorted(proper.first[ends >> 1], loops.first[waiting]) + rng.normal(
            0, reach, len(waiting)
        )
        wanted = proper.node[ends[place.astype(np.int64).clip(0, len(ends) - 1)]]
        free = firsts(wanted) & ~np.isin(wanted, node)
        node[waiting[free]] = wanted[free]
        waiting = np.flatnonzero(node < 0)
    node[waiting] = unused + np.arange(len(waiting))
    return Ties(node.repeat(2), loops.starts, loops.time, loops.reply)
