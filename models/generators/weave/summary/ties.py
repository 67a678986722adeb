"""Plans: the ties of a log, numbered in a way that says nothing of their nodes."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.generators.weave.state import Side, Sides
from tempoloom.models.graph.arrays import (
    Doubles,
    Index,
    Ints,
    Singles,
    extremes,
    firsts,
    grouped,
    run_numbers,
    run_starts,
    shuffle_groups,
)
from tempoloom.models.graph.components import components
from tempoloom.models.graph.sides import second_side
from tempoloom.models.graph.ties import tie_nodes
from tempoloom.models.log import EdgeLog

_TIME, _WEIGHT, _WAY = 4.0, 1.4, 3.0
"""The scales of traits, against the logarithm of a count. Time is in lives of a node."""
_COMPONENT_NODES = 80
_FEWEST_LOOPS = 5
"""Of a kind of their own. More hides each better, and moves more loops to the other side."""
_SHARD_ENDS = 20_000


class Plans(NamedTuple):
    """A log in terms of plans. Of the real one, nothing but `side` may be stored."""

    arcs: Index
    """Per slot."""
    node: Index
    """Per end."""
    side: Sides
    """Per end."""
    component: Ints
    """Per end: its component, if that is large enough to hide in. The other components share component 0."""


def make_plans(log: EdgeLog, rng: np.random.Generator) -> Plans:
    ties, tie = np.unique(log.tie, return_inverse=True)
    low, high = tie_nodes(ties)
    tied = log.source != log.target
    second = second_side(log.source[tied], log.target[tied], log.node_count)
    # A plan's first end is on the first side or else, so that plans can be compared, the heavier sender.
    backward = np.where(log.source == low[tie], -1.0, 1.0) * log.layout.directed
    backward[firsts(tie)] *= 1.5
    flip = (
        np.bincount(tie, backward) + rng.uniform(-0.1, 0.1, len(ties)) > 0 if second is None else second[low]
    )
    node = np.column_stack([np.where(flip, high, low), np.where(flip, low, high)]).ravel().astype(np.int32)
    side = np.tile(np.array([Side.FIRST, Side.FIRST if second is None else Side.SECOND], np.int8), len(ties))
    side[(low == high).repeat(2)] = Side.LOOP
    arcs = (2 * tie + (node[2 * tie] != log.source) * log.layout.directed).astype(np.int32)
    # The order of simultaneous events is an accident of the file, and must not be learned.
    arcs = arcs[shuffle_groups(run_numbers(run_starts(log.time)), rng)]
    return Plans(arcs, node, side, _large_components(low, high, log.node_count)[node])


def loop_kinds(plans: Plans) -> Ints:
    """Per plan: whether a loop's node is on the first side, the second or neither, as 0, 1 or 2.

    Loops mix only within their kind. With one side they are all of one, and a rare kind joins the commonest.
    """
    loop, two_sides = plans.side[::2] == Side.LOOP, bool((plans.side == Side.SECOND).any())
    side = np.full(plans.node.max() + 1, int(Side.LOOP))
    np.minimum.at(side, plans.node, plans.side.astype(np.int64))
    kind = side[plans.node[::2]] * two_sides
    counts = np.bincount(kind[loop], minlength=len(Side))
    return np.where(counts[kind] < _FEWEST_LOOPS, np.argmax(counts), kind)


def _large_components(low: Ints, high: Ints, node_count: int) -> Ints:
    """Per node. Larger components get higher numbers."""
    component = components(low, high, node_count)
    sizes = np.bincount(component)
    small = sizes < _COMPONENT_NODES
    if sizes[small & (sizes > 1)].sum() < _COMPONENT_NODES and (small & (sizes > 1)).any():
        small[np.argmax(sizes)] = True
    return np.asarray(np.where(small, 0, 1 + np.argsort(grouped(sizes)))[component], np.int64)


def renumber(plans: Plans, epoch: Ints, rng: np.random.Generator) -> Plans:
    """Number the plans by component, with loops last, then by first epoch, and then at random.

    `epoch` is per event.
    """
    order = shuffle_groups(extremes(plans.arcs >> 1, epoch)[0], rng)
    order = order[
        grouped(np.where(plans.side == Side.LOOP, plans.component.max() + 1, plans.component)[2 * order])
    ]
    old = (2 * order[:, None] + np.arange(2)).ravel()
    new = grouped(old).astype(np.int32)
    return Plans(new[plans.arcs], plans.node[old], plans.side[old], plans.component[old])


def group_components(plans: Plans) -> Ints:
    """Cut renumbered ends into shards: whole components, with enough ties for smooth statistics."""
    cuts, starts = [0], run_starts(plans.component[plans.side != Side.LOOP]).tolist()
    for start in starts[1:]:
        if start - cuts[-1] >= _SHARD_ENDS or start == starts[-1]:
            cuts.append(start)
    return np.array(cuts)


def usual_life(plans: Plans) -> float:
    """The slots from a node's first event to its last, on average over the ends of ties."""
    ends = np.column_stack([plans.arcs, plans.arcs ^ 1]).ravel()
    born, gone = extremes(plans.node[ends], np.arange(len(ends)) // 2)
    return float(np.mean((gone - born)[plans.node])) + 1


def epoch_times(epochs: Ints, life: float) -> Doubles:
    """The middle of each epoch, on the scale of the other traits."""
    return np.asarray(_TIME * (epochs[1:] + epochs[:-1]) / 2 / life)


def traits(plans: Plans, epochs: Ints, when: Doubles, directed: bool) -> Singles:
    """[trait, end]: when a plan begins and stops, how heavy it is, and which ways it runs."""
    ends, (first, last) = len(plans.node), extremes(plans.arcs >> 1, when[run_numbers(epochs)])
    sent = np.bincount(plans.arcs, minlength=ends)
    flows = np.array([sent, sent[np.arange(ends) ^ 1]], np.float32)
    sizes = [*np.log1p(flows), *(_WAY * (flows > 0))] if directed else [_WEIGHT * np.log(flows.sum(axis=0))]
    return np.array([first.repeat(2), last.repeat(2), *sizes], np.float32)
