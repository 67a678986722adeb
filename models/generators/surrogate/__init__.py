"""A surrogate: a log that is made from a release alone, and would give about the same measurements."""

import numpy as np

from tempoloom.models import progress
from tempoloom.models.differential.design import Design
from tempoloom.models.differential.statistics import LOOP
from tempoloom.models.differential.ties import Ties
from tempoloom.models.generators.surrogate.alignment import align
from tempoloom.models.generators.surrogate.gatherings import gather
from tempoloom.models.generators.surrogate.timelines import draw_timelines
from tempoloom.models.generators.surrogate.wiring import wire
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
    parts = [proper, _seat(ties.take(is_loop[ties.tie]), proper, rng)]
    source, target, time = np.hstack([[p.node[p.sender], p.node[p.sender ^ 1], p.time] for p in parts])
    order = rng.permutation(len(time))
    order = order[np.argsort(time[order], kind="stable")]
    return Events(source[order], target[order], time[order])


def _seat(loops: Ties, proper: Ties, rng: np.random.Generator) -> Ties:
    """Give each loop a node of its own: one that begins a tie at about the same time, if any is free."""
    ends = np.argsort(proper.first.repeat(2), kind="stable")
    node, waiting = np.full(len(loops), -1), np.arange(len(loops))
    for spread in np.geomspace(10, len(ends), 12) if len(ends) else ():
        place = np.searchsorted(proper.first[ends >> 1], loops.first[waiting]) + rng.normal(
            0, spread, len(waiting)
        )
        wanted = proper.node[ends[place.astype(np.int64).clip(0, len(ends) - 1)]]
        first = np.unique(wanted, return_index=True)[1]
        first = first[~np.isin(wanted[first], node)]
        node[waiting[first]] = wanted[first]
        waiting = np.flatnonzero(node < 0)
    node[waiting] = len(proper.degree) + np.arange(len(waiting))
    return Ties(node.repeat(2), loops.starts, loops.time, loops.reply)
