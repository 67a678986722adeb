"""Temporal walks, and the occurrences that may be put into them.

A walk is a row of visits, padded with NONE. Each visit after the first names a node and the burst by which
the walk reached it, from the node before.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tempoloom.models.compiled import kernel, step
from tempoloom.models.generators.taggen.occurrences import EPOCHS, NONE, WINDOW, Bursts, Graph
from tempoloom.models.graph.arrays import Bools, Floats, Ints

HOPS = 4
WIDTH = 2 * HOPS + 1
"""Room for a walk with an insertion in every hop."""
LOOKAHEAD = 4
"""A step takes one of the node's next few bursts."""
DENSITY_BINS = 1024
NEARBY = 256
"""How many visits away in time a candidate from outside the neighbourhood may be."""
DRAWS = 3
"""Per candidate wanted, before the search gives up."""
LOCAL = 0.6
"""The share of draws made in the neighbourhood: more keep communities, fewer find more unused ties."""


def context_importance(bursts: Bursts) -> Floats:
    """Per visit, its chance to start a walk. An occurrence's sum is its degree × the density of events."""
    since = bursts.time.astype(np.float64) - bursts.time.min()
    bins = (since / max(since.max(), 1) * (DENSITY_BINS - 1)).astype(np.int64)
    counts = np.bincount(bins, minlength=DENSITY_BINS).astype(np.float64)
    density = gaussian_filter1d(counts, sigma=DENSITY_BINS * WINDOW / EPOCHS)
    weight: Floats = np.repeat(density[bins[bursts.offsets[:-1]]], 2)
    return weight / float(weight.sum())


def cover(graph: Graph, importance: Floats, rng: np.random.Generator) -> Ints:
    """Walks that together cross every burst once. Starts are drawn by importance, without replacement."""
    starts = np.argsort(rng.exponential(size=len(importance)) / importance)
    walks = np.full((len(starts) // 2, WIDTH), NONE)
    return walks[: _walk(graph, starts, walks, rng)].copy()


@step
def joins(graph: Graph, before: int, after: int) -> bool:
    """Whether a hop is an edge: the node of `before` could be the far end of the burst of `after`."""
    wait = graph.epoch[after] - graph.epoch[before]
    lacks = graph.plays[after ^ 1] & ~graph.can_play[before]
    return bool((graph.node[before] != graph.node[after]) & (wait >= 0) & (wait <= WINDOW) & (lacks == 0))


@step
def is_real(graph: Graph, before: int, after: int) -> bool:
    """Whether a hop gives the burst of `after` the two nodes that it really has."""
    return bool(graph.node[before] == graph.node[after ^ 1])


@step
def along(graph: Graph, visit: int, steps: int) -> int:
    """The same node's visit that many steps later, if it is within the window."""
    place = graph.place[visit] + steps
    other = graph.timeline[min(max(place, 0), len(graph.timeline) - 1)]
    near = abs(graph.epoch[other] - graph.epoch[visit]) <= WINDOW
    found = (graph.place[other] == place) & (graph.node[other] == graph.node[visit]) & near
    return int(other) if found else NONE


@kernel
def _walk(graph: Graph, starts: Ints, walks: Ints, rng: np.random.Generator) -> int:
    crossed = np.zeros(len(walks), np.bool_)
    count = 0
    for start in starts:
        if crossed[start // 2]:
            continue
        # Like every later visit, the first is one that came before the burst that the walk leaves by.
        earlier = along(graph, start, -1)
        walks[count, 0] = start if earlier == NONE else earlier
        leaving = start
        for position in range(1, HOPS + 1):
            crossed[leaving // 2] = True
            walks[count, position] = leaving ^ 1
            leaving = _step(graph, leaving ^ 1, crossed, rng)
            if leaving == NONE:
                break
        count += 1
    return count


@step
def _step(graph: Graph, visit: int, crossed: Bools, rng: np.random.Generator) -> int:
    """A uniform draw from the node's next bursts that no walk has crossed."""
    chosen, seen = NONE, 0
    for steps in range(1, LOOKAHEAD + 1):
        later = along(graph, visit, steps)
        if later != NONE and not crossed[later // 2]:
            seen += 1
            if rng.random() * seen < 1:
                chosen = later
    return chosen


@kernel
def candidates(graph: Graph, before: Ints, after: Ints, count: int, rng: np.random.Generator) -> Ints:
    """[gaps, count] visits that could follow `before`, if any, and give `after` a new far end."""
    found, drawn, hops = (
        np.full((len(after), count), NONE),
        np.empty(count, np.int64),
        np.empty(count, np.int64),
    )
    for gap in range(len(after)):
        filled = 0
        for _ in range(DRAWS):
            _near(graph, after[gap], drawn, hops, rng)
            for draw in range(count):
                visit = int(drawn[draw])
                fits = joins(graph, visit, after[gap]) & (not is_real(graph, visit, after[gap]))
                if fits and filled < count and (before[gap] == NONE or joins(graph, before[gap], visit)):
                    found[gap, filled] = visit
                    filled += 1
            if filled == 0 or filled == count:
                break
    return found


@step
def _near(graph: Graph, visit: int, drawn: Ints, hops: Ints, rng: np.random.Generator) -> None:
    """Draw visits up to three hops from either end of this one's burst, or any at about the same time.

    The draws advance side by side, so that their reads from memory overlap.
    """
    low, high = max(visit - NEARBY, 0), min(visit + NEARBY, len(graph.node))
    for draw in range(len(drawn)):
        if rng.random() > LOCAL:
            drawn[draw], hops[draw] = low + int(rng.random() * (high - low)), NONE
        else:
            drawn[draw], hops[draw] = visit ^ int(rng.random() * 2), 1 + int(rng.random() * 3)
    for hop in range(4):
        for draw in range(len(drawn)):
            if hop <= hops[draw]:
                drawn[draw] = _beside(graph, drawn[draw], rng) ^ (hop < hops[draw])


@step
def _beside(graph: Graph, visit: int, rng: np.random.Generator) -> int:
    """A visit of the same occurrence, most often one that is close in time."""
    low, high = graph.offsets[graph.occurrence[visit]], graph.offsets[graph.occurrence[visit] + 1]
    reach = 1 + int(1 / (rng.random() + 0.001) ** 2)  # a heavy tail: from 1 to a million
    low, high = max(low, graph.place[visit] - reach), min(high, graph.place[visit] + reach + 1)
    return int(graph.timeline[low + int(rng.random() * (high - low))])


@kernel
def new_edges(graph: Graph, before: Ints, after: Ints) -> Bools:
    """Per hop, whether it is an edge, and not the real one."""
    new = np.zeros(len(after), np.bool_)
    for hop in range(len(after)):
        new[hop] = joins(graph, before[hop], after[hop]) and not is_real(graph, before[hop], after[hop])
    return new
