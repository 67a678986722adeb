"""New ties and nodes, each a chain of pieces from many real ones."""

import numpy as np

from tempoloom.models.generators.weave.recombination import noise
from tempoloom.models.generators.weave.recombination.exchange import exchange_futures, match
from tempoloom.models.generators.weave.state import Side
from tempoloom.models.generators.weave.summary.ties import Plans
from tempoloom.models.graph.arrays import (
    Bools,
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
    sort_runs,
    split_by,
)

_FEWEST = 64
"""One-way ties, and nodes that never send, keep to themselves if they are so many. Fewer would mix less."""


def recombine_ties(
    arcs: Index, epochs: Ints, stratum: Ints, when: Doubles, rng: np.random.Generator
) -> Index:
    """The events of each epoch, sorted by arc, after the plans of each stratum have been recombined."""
    arcs, epoch = sort_runs(arcs, epochs), run_numbers(epochs)
    real, way = (arcs >> 1).astype(np.int64), arcs & 1
    stratum = _split(stratum, np.bincount(real, way) > 0)
    plan = exchange_futures(real, epoch, np.array([1 - way, way], np.float64), stratum, when, rng)
    weight = _sizes(np.bincount(real), np.bincount(plan), stratum, np.full(stratum.max() + 1, len(arcs)), rng)
    taken, like = _rebalance(plan, epoch, weight, epoch[:, None].astype(np.float64), stratum, rng)
    repeats, arcs = np.bincount(arcs).max() > 1, (2 * plan + way).astype(np.int32)
    arcs[taken] = arcs[like]
    if not repeats:  # then a plan's second event is a reply, whichever past it has been joined to
        arcs[~firsts(arcs)] ^= 1
    return sort_runs(arcs, epochs)


def recombine_nodes(
    plans: Plans, real_weight: Ints, epochs: Ints, traits: Singles, when: Doubles, rng: np.random.Generator
) -> Index:
    """A new node for each end. Node k is about as active as real node k, but has pieces of many nodes' lives.

    The result says who begins what kind of tie and when. It is no graph: pairs may repeat.
    `real_weight` has the events of the real tie that each plan starts like.
    """
    ends = np.flatnonzero(plans.side != Side.LOOP)
    if not len(ends):
        return plans.node
    nodes, real = np.unique(plans.node[ends], return_inverse=True)
    stratum = np.zeros(len(nodes), np.int64)
    stratum[real] = (2 * plans.component + plans.side)[ends]
    born = extremes(plans.arcs >> 1, run_numbers(epochs))[0]
    sent = np.bincount(plans.arcs, minlength=len(plans.node))
    flows = np.sqrt([sent[ends], sent[ends ^ 1]])
    marks = flows if sent[1::2].any() else flows.sum(axis=0, keepdims=True)
    sides = np.bincount(stratum, minlength=stratum.max() // 2 * 2 + 2)
    opposite = sides[np.arange(len(sides)) ^ 1]
    most = np.where(opposite, opposite, sides - 1)
    stratum = _split(stratum, np.bincount(real, sent[ends]) > 0)
    owner = exchange_futures(real, born[ends >> 1], marks, stratum, when, rng)
    degree = _sizes(np.bincount(real), np.bincount(owner), stratum, most.repeat(2), rng)
    taken, like = _rebalance(owner, born[ends >> 1], degree, traits.T[ends].astype(np.float64), stratum, rng)
    owner[taken] = owner[like]
    node = plans.node.copy()
    weight, count = sent[::2] + sent[1::2], len(nodes)
    both = np.vstack(
        [
            _behaviour(each, events[ends >> 1], born[ends >> 1])
            for each, events in ((owner, weight), (real, real_weight))
        ]
    )
    namesake = match(both, np.tile(stratum, 2), np.arange(count), count + np.arange(count), rng) - count
    node[ends] = nodes[namesake[owner]]
    return node


def _behaviour(node: Ints, events: Ints, born: Ints) -> Doubles:
    """[node, trait], from the ends of ties: ranks by events, which count most, by degree and by time."""
    degree = np.bincount(node)
    traits = np.bincount(node, events), degree, np.bincount(node, born) / degree
    ranks = [np.searchsorted(np.sort(trait), trait) / len(degree) for trait in traits]
    return np.column_stack(ranks) * [4, 1, 1]


def _split(stratum: Ints, flag: Bools) -> Ints:
    """Twice the stratum, plus the flag where both those with it and those without are enough to hide in."""
    counts = np.bincount(2 * stratum + flag, minlength=2 * stratum.max() + 2).reshape(-1, 2)
    return np.asarray(2 * stratum + (flag & (counts.min(axis=1) >= _FEWEST)[stratum]))


def _sizes(real: Ints, chained: Ints, stratum: Ints, most: Ints, rng: np.random.Generator) -> Ints:
    """Per owner, the size of its rank in a noisy copy of the real sizes, as the exchange narrows them.

    Each stratum keeps its sum, and has `most` as the largest size that can be.
    """
    sizes = real.copy()
    for kind, owners in enumerate(split_by(stratum)):
        if len(owners) < 2:
            continue
        ranked = owners[shuffle_groups(chained[owners], rng)]
        sizes[ranked] = np.sort(noise.blur_sizes(real[owners], most[kind], rng))
    return sizes


def _rebalance(
    owner: Ints, epoch: Ints, sizes: Ints, traits: Doubles, stratum: Ints, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Items that change owner so that owners have these sizes, and for each an item of its new owner.

    An owner draws its own items anew, with noise on each cell. An item that is not drawn goes to an owner
    that drew a like one twice. `traits` is [item, trait].
    """
    order = grouped(epoch)
    order = order[grouped(owner[order])]
    cell = run_numbers(run_starts(owner[order] << 32 | epoch[order]))
    copies = np.empty_like(owner)
    weights = noise.raked(noise.cell_weights(cell, rng), cell, owner[order], sizes)
    copies[order] = noise.resample(owner[order], weights, sizes, rng)
    wanted = np.repeat(np.arange(len(owner)), np.maximum(copies - 1, 0))
    return match(traits, stratum[owner], wanted, np.flatnonzero(copies == 0), rng), wanted
