"""Networks of another size than the log, made of parts that each have the log's size or less."""

import numpy as np

from tempoloom.models.generators.joining import crossing_ties
from tempoloom.models.generators.taggen.occurrences import number_ties
from tempoloom.models.graph.arrays import Floats, Ints
from tempoloom.models.graph.events import Events

CROSSING = 0.05
"""The share of a part's ties that lead to another: more join the parts, but change degrees."""


def shrink(part: Events, count: int, roles: Ints, vectors: Floats, rng: np.random.Generator) -> Events:
    """`count` of the events, in order, among a like share of the nodes.

    Ties among the nodes that stay come first, so that one region's triangles survive. The rest of the count
    is made up by ties in which a node that stays stands in for one that does not.
    """
    substitute = _substitutes(part, count, roles, vectors, rng)
    source, target = substitute[part.source], substitute[part.target]
    replaced = (source != part.source).astype(np.int64) + (target != part.target)
    tie = number_ties(part.source, part.target)
    rank = replaced + rng.random(tie.max() + 1)[tie]

    # A tie that would become a self-loop, or fall on another tie, keeps its own nodes and comes last.
    folded = number_ties(source, target)
    first = np.full(folded.max() + 1, np.inf)
    np.minimum.at(first, folded, rank)
    spare = ((source == target) & (part.source != part.target)) | (rank > first[folded])
    source[spare], target[spare] = part.source[spare], part.target[spare]
    order = np.lexsort((rank, spare))

    is_loop = (source == target)[order]
    loops = round(count * is_loop.mean())
    kept = np.sort(np.concatenate([order[is_loop][:loops], order[~is_loop][: count - loops]]))
    return Events(source[kept], target[kept], part.time[kept])


def _substitutes(part: Events, count: int, roles: Ints, vectors: Floats, rng: np.random.Generator) -> Ints:
    """Group nodes by role and activity. The one nearest to a random centre stands in for each group."""
    nodes = len(roles)
    activity = np.bincount(np.concatenate([part.source, part.target]), minlength=nodes)
    ranked = np.lexsort((rng.random(nodes), -activity, roles))
    rank = np.arange(nodes) - np.searchsorted(roles[ranked], roles[ranked])
    opens = (np.diff(rank * count // len(part.time), prepend=-1) != 0) | (rank == 0)
    group = np.cumsum(opens) - 1
    nearness = vectors[ranked] @ vectors[rng.integers(nodes)]
    substitute = np.empty(nodes, np.int64)
    substitute[ranked] = ranked[np.lexsort((-nearness, group))[opens]][group]
    return substitute


def place(part: Events, number: int, whole_parts: int, nodes: int, rng: np.random.Generator) -> Events:
    """Give a part its own nodes, and move one end of a few of its ties into the whole parts."""
    tie = number_ties(part.source, part.target)
    _, first, weight = np.unique(tie, return_index=True, return_counts=True)
    crossing = crossing_ties(part.source[first], part.target[first], weight, weight > 0, rng)
    crossing = crossing[: int(np.ceil(CROSSING * len(first)))]
    home = np.full(tie.max(initial=0) + 1, number)
    home[crossing] = rng.integers(whole_parts, size=len(crossing))
    home[crossing[:1]] = (number + 1) % whole_parts  # a ring through all parts, whatever else is drawn
    # A tie moves the same end in every part, so that no two parts make the same tie.
    moves_source = ((part.source + part.target) % 2 == 0) == (part.source < part.target)
    return Events(
        part.source + nodes * np.where(moves_source, home[tie], number),
        part.target + nodes * np.where(moves_source, number, home[tie]),
        part.time,
    )


def jitter(time: Ints, rng: np.random.Generator) -> Ints:
    """Delay each timestamp by less than the gaps beside it, so that parts do not all act at the same moments.

    Order, simultaneity, silences, the span and the grid stay as they are.
    """
    stamps, index = np.unique(time, return_inverse=True)
    gaps = np.diff(stamps)
    if len(gaps) == 0:
        return time
    room = np.minimum(np.append(gaps, gaps.min()), np.append(gaps[0], gaps)) // gaps.min()
    return np.asarray(stamps + gaps.min() * rng.integers(room))[index]
