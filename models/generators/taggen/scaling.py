"""Networks of another size than the log, made of parts that each have the log's size or less."""

import numpy as np

from tempoloom.models.generators.method import Events
from tempoloom.models.log import Floats, Ints

CROSSING = 0.05
"""The share of a part's ties that lead into another part."""


def shrink(part: Events, count: int, roles: Ints, vectors: Floats, rng: np.random.Generator) -> Events:
    """`count` of the events, in order, among a like share of the nodes.

    Nodes are grouped by role and activity, and the one nearest to a random centre stands in for each group.
    Ties among those that stay come first, so that one region's triangles survive.
    """
    nodes = len(roles)
    activity = np.bincount(np.concatenate([part.source, part.target]), minlength=nodes)
    ranked = np.lexsort((rng.random(nodes), -activity, roles))
    rank = np.arange(nodes) - np.searchsorted(roles[ranked], roles[ranked])
    opens = (np.diff(rank * count // len(part.time), prepend=-1) != 0) | (rank == 0)
    group = np.cumsum(opens) - 1
    nearness = vectors[ranked] @ vectors[rng.integers(nodes)]
    stand_in = np.empty(nodes, np.int64)
    stand_in[ranked] = ranked[np.lexsort((-nearness, group))[opens]][group]

    tie = _ties(part)
    source, target = stand_in[part.source], stand_in[part.target]
    collapsed = (source == target) & (part.source != part.target)
    source[collapsed], target[collapsed] = part.source[collapsed], part.target[collapsed]
    strangers = (source != part.source).astype(np.int64) + (target != part.target) + 3 * collapsed
    order = np.argsort(strangers + rng.random(tie.max() + 1)[tie], kind="stable")

    is_loop = (source == target)[order]
    loops = round(count * is_loop.mean())
    kept = np.sort(np.concatenate([order[is_loop][:loops], order[~is_loop][: count - loops]]))
    return Events(source[kept], target[kept], part.time[kept])


def place(part: Events, number: int, whole_parts: int, nodes: int, rng: np.random.Generator) -> Events:
    """Give a part its own nodes, and move one end of a few of its ties into the whole parts."""
    tie = _ties(part)
    movable = np.unique(tie[part.source != part.target])
    crossing = rng.choice(movable, int(np.ceil(CROSSING * len(movable))), replace=False)
    home = np.full(tie.max(initial=0) + 1, number)
    home[crossing] = rng.integers(whole_parts, size=len(crossing))
    home[crossing[:1]] = (number + 1) % whole_parts  # a ring through all parts, whatever else is drawn
    moves_low = (rng.random(len(home)) < 0.5)[tie]
    moves_source = moves_low == (part.source < part.target)
    return Events(
        part.source + nodes * np.where(moves_source, home[tie], number),
        part.target + nodes * np.where(moves_source, number, home[tie]),
        part.time,
    )


def stagger(time: Ints, rng: np.random.Generator) -> Ints:
    """Delay each timestamp by less than the gaps beside it, so that parts do not all act at the same moments.

    Order, simultaneity, silences, the span and the grid stay as they are.
    """
    stamps, index = np.unique(time, return_inverse=True)
    gaps = np.diff(stamps)
    if len(gaps) == 0:
        return time
    room = np.minimum(np.append(gaps, gaps.min()), np.append(gaps[0], gaps)) // gaps.min()
    staggered: Ints = stamps + gaps.min() * rng.integers(room)
    return staggered[index]


def _ties(part: Events) -> Ints:
    low, high = np.minimum(part.source, part.target), np.maximum(part.source, part.target)
    return np.unique(low * (high.max(initial=0) + 1) + high, return_inverse=True)[1]
