"""Assembly: count the edges that the edited walks propose, and give each burst one of them."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import hot, step
from tempoloom.models.generators.taggen.occurrences import EPOCHS, NONE, Bursts, Graph, number_ties, sent_by
from tempoloom.models.generators.taggen.walks import new_edges
from tempoloom.models.graph.arrays import Bools, Floats, Ints

SWEEPS = 6
REPAIRS = 50
"""At most. Each moves just the bursts on overloaded ties."""
CAPACITY = 2
"""The most bursts that one tie may get in one epoch."""
ISOLATED_OCCURRENCE = 2.0
ISOLATED_NODE = 4.0
"""Log odds in favour of an edge that is the only one of an occurrence, or of a node."""
OVERLOAD = 20.0
"""Log odds against an edge that makes a tie or a node busier than any real one."""
PENALTY_STEP = 10.0
"""How fast the penalty of a further tie follows the log of the surplus of ties."""


class Proposals(NamedTuple):
    """Edges, sorted by burst. The first of each burst is its real one. A slot is a tie in an epoch."""

    offsets: Ints  # [bursts + 1]
    visits: Ints  # [edges, 2] whose nodes would be the burst's two ends
    log_count: Floats  # [edges]
    tie: Ints  # [edges]
    sent: Ints  # [edges, 2] events from the tie's lower node, and from its higher
    slot: Ints  # [edges]
    real_burst: Ints  # [slots] or NONE


class Counts(NamedTuple):
    """Counts over the chosen edges."""

    occurrence: Ints  # [occurrences] bursts
    node: Ints  # [nodes] events
    tie: Ints  # [ties, 2] events, as in `Proposals.sent`
    members: Ints  # [slots, CAPACITY] which bursts


class Limits(NamedTuple):
    """The most events that a real tie or node has, and the terms of a sweep."""

    one_way: int  # 1 where a user rates a film just once
    both_ways: int
    node: int
    penalty: float = 0.0  # of a further tie, in log odds
    strict: bool = False  # whether a burst keeps its real nodes rather than overload a tie


def proposals_of(graph: Graph, bursts: Bursts, walks: Ints, due: Bools) -> Proposals:
    """Each hop proposes that the burst it arrives by belongs to the two nodes that it joins."""
    hops = (walks[:, 1:] != NONE) & due[walks[:, 1:] // 2]
    before, after = walks[:, :-1][hops], walks[:, 1:][hops]
    new = new_edges(graph, before, after)
    before, after = before[new], after[new]
    key = after * (graph.node.max() + 1) + graph.node[before]
    _, first, count = np.unique(key, return_index=True, return_counts=True)
    before, after = before[first, None], after[first, None]

    real = np.arange(len(graph.node)).reshape(-1, 2)
    edited = np.where(after % 2 == np.arange(2), after, before)
    burst = np.concatenate([real[:, 0], after[:, 0]]) // 2
    order = np.argsort(burst, kind="stable")
    burst, visits = burst[order], np.concatenate([real, edited])[order]
    offsets = np.searchsorted(burst, np.arange(len(real) + 1))
    ends = graph.node[visits]
    tie = number_ties(*ends.T)
    sent = sent_by(bursts)[2 * burst[:, None] + (ends > ends[:, ::-1])]
    slots, slot = np.unique(tie * EPOCHS + graph.epoch[2 * burst], return_inverse=True)
    real_burst = np.full(len(slots), NONE)
    real_burst[slot[offsets[:-1]]] = np.arange(len(real))
    log_count = np.log(np.concatenate([np.ones(len(real)), count]))[order]
    return Proposals(offsets, visits, log_count, tie, sent, slot, real_burst)


def assemble(graph: Graph, bursts: Bursts, proposals: Proposals, rng: np.random.Generator) -> Ints:
    """[bursts, 2] nodes. A burst keeps its real ones only if none of its new edges has room for it."""
    real = proposals.offsets[:-1]
    chosen = real.copy()
    counts = Counts(
        occurrence=np.bincount(graph.occurrence),
        node=np.bincount(graph.node, np.repeat(proposals.sent[real].sum(1), 2)).astype(np.int64),
        tie=np.zeros((proposals.tie.max() + 1, 2), np.int64),
        members=np.full((len(proposals.real_burst), CAPACITY), NONE),
    )
    np.add.at(counts.tie, proposals.tie[real], proposals.sent[real])
    counts.members[:, 0] = proposals.real_burst
    real_ties = counts.tie.any(1).sum()
    limits = Limits(one_way=counts.tie.max(), both_ways=counts.tie.sum(1).max(), node=counts.node.max())
    edited = np.flatnonzero(np.diff(proposals.offsets) > 1)
    for _ in range(SWEEPS):
        _sweep(graph, bursts, proposals, counts, limits, chosen, rng.permutation(edited), rng)
        limits = limits._replace(
            penalty=limits.penalty + PENALTY_STEP * np.log(counts.tie.any(1).sum() / real_ties)
        )

    # The limits on ties bind only now: from the start, they would let nothing move where all ties are full.
    limits = limits._replace(strict=True)
    for _ in range(REPAIRS):
        load = counts.tie[proposals.tie[chosen]]
        over = (load.max(1) > limits.one_way) | (load.sum(1) > limits.both_ways)
        if not over.any():
            break
        _sweep(graph, bursts, proposals, counts, limits, chosen, np.flatnonzero(over & (chosen != real)), rng)
    return graph.node[proposals.visits[chosen]]


@hot
def _sweep(
    graph: Graph,
    bursts: Bursts,
    proposals: Proposals,
    counts: Counts,
    limits: Limits,
    chosen: Ints,
    order: Ints,
    rng: np.random.Generator,
) -> None:
    """Draw each burst's edge again, given all the others."""
    for burst in order:
        _count(graph, proposals, counts, burst, chosen[burst], -1)
        best, chosen[burst] = -np.inf, proposals.offsets[burst]
        for edge in range(proposals.offsets[burst] + 1, proposals.offsets[burst + 1]):
            odds = _odds(graph, proposals, counts, limits, edge) - np.log(-np.log(rng.random()))  # Gumbel-max
            slot = proposals.slot[edge]
            if odds > best and _has_room(bursts, burst, counts.members[slot], proposals.real_burst[slot]):
                best, chosen[burst] = odds, edge
        _count(graph, proposals, counts, burst, chosen[burst], 1)


@step
def _odds(graph: Graph, proposals: Proposals, counts: Counts, limits: Limits, edge: int) -> float:
    """The log of an edge's weight in the draw."""
    tie = proposals.tie[edge]
    size = proposals.sent[edge, 0] + proposals.sent[edge, 1]
    up, down = counts.tie[tie, 0] + proposals.sent[edge, 0], counts.tie[tie, 1] + proposals.sent[edge, 1]
    odds: float = proposals.log_count[edge] - limits.penalty * (up + down == size)
    if max(up, down) > limits.one_way or up + down > limits.both_ways:
        odds -= np.inf if limits.strict else OVERLOAD
    for end in range(2):
        visit = proposals.visits[edge, end]
        had = counts.node[graph.node[visit]]
        odds += ISOLATED_OCCURRENCE * (counts.occurrence[graph.occurrence[visit]] == 0)
        odds += ISOLATED_NODE * (had == 0) - OVERLOAD * (had + size > limits.node)
    return odds


@step
def _count(graph: Graph, proposals: Proposals, counts: Counts, burst: int, edge: int, change: int) -> None:
    for end, visit in enumerate(proposals.visits[edge]):
        counts.tie[proposals.tie[edge], end] += change * proposals.sent[edge, end]
        counts.occurrence[graph.occurrence[visit]] += change
        counts.node[graph.node[visit]] += change * proposals.sent[edge].sum()
    leaves, enters = (NONE, burst) if change > 0 else (burst, NONE)
    for member in range(CAPACITY):
        if counts.members[proposals.slot[edge], member] == leaves:
            counts.members[proposals.slot[edge], member] = enters
            break


@step
def _has_room(bursts: Bursts, burst: int, members: Ints, real_burst: int) -> bool:
    """Whether the slot has room, and the move would neither double an event nor make a real one again."""
    free = False
    for other in members:
        free |= other == NONE
        if _coincide(bursts, burst, other):
            return False
    return free and not _coincide(bursts, burst, real_burst)


@step
def _coincide(bursts: Bursts, burst: int, other: int) -> bool:
    """Whether two bursts share a timestamp. The cost follows the size of the first."""
    if other == NONE:
        return False
    taken = bursts.time[bursts.offsets[other] : bursts.offsets[other + 1]]
    for time in bursts.time[bursts.offsets[burst] : bursts.offsets[burst + 1]]:
        if taken[min(np.searchsorted(taken, time), len(taken) - 1)] == time:
            return True
    return False
