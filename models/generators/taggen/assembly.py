"""Assembly: count the edges that the edited walks propose, and give each burst one of them."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import inline, kernel
from tempoloom.models.generators.taggen.occurrences import EPOCHS, NONE, Bursts, Graph, number_ties, sent_by
from tempoloom.models.generators.taggen.walks import new_edges
from tempoloom.models.log import Bools, Floats, Ints

SWEEPS = 6
SEATS = 2
"""The most bursts that one tie may get in one epoch."""
BARE_OCCURRENCE = 2.0
BARE_NODE = 4.0
"""Log odds in favour of an edge that is the only one of an occurrence, or of a node."""
PRICE_STEP = 10.0
"""How fast the price of a further tie follows the log of the surplus of ties."""


class Proposals(NamedTuple):
    """Edges, sorted by burst. The first of each burst is its real one. A slot is a tie in an epoch."""

    offsets: Ints  # [bursts + 1]
    visits: Ints  # [edges, 2] whose nodes would be the burst's two ends
    log_count: Floats  # [edges]
    tie: Ints  # [edges]
    sent: Ints  # [edges, 2] events from the tie's lower node, and from its higher
    slot: Ints  # [edges]
    real_burst: Ints  # [slots] or NONE


class Tally(NamedTuple):
    """What the chosen edges add up to."""

    occurrence: Ints  # [occurrences] bursts
    node: Ints  # [nodes] bursts
    tie: Ints  # [ties, 2] events, as in `Proposals.sent`
    seats: Ints  # [slots, SEATS] which bursts


class Limits(NamedTuple):
    """The most events on one real tie. Where a user rates a film just once, so it stays."""

    one_way: int
    both_ways: int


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
    chosen = proposals.offsets[:-1].copy()
    tally = Tally(
        occurrence=np.bincount(graph.occurrence),
        node=np.bincount(graph.node),
        tie=np.zeros((proposals.tie.max() + 1, 2), np.int64),
        seats=np.full((len(proposals.real_burst), SEATS), NONE),
    )
    tally.seats[:, 0] = proposals.real_burst
    np.add.at(tally.tie, proposals.tie[chosen], proposals.sent[chosen])
    real_ties = tally.tie.any(1).sum()
    limits = Limits(one_way=tally.tie.max(), both_ways=tally.tie.sum(1).max())
    edited = np.flatnonzero(np.diff(proposals.offsets) > 1)
    price = 0.0
    for _ in range(SWEEPS):
        _sweep(graph, bursts, proposals, tally, limits, chosen, rng.permutation(edited), price, rng)
        price += PRICE_STEP * np.log(tally.tie.any(1).sum() / real_ties)
    return graph.node[proposals.visits[chosen]]


@kernel
def _sweep(
    graph: Graph,
    bursts: Bursts,
    proposals: Proposals,
    tally: Tally,
    limits: Limits,
    chosen: Ints,
    order: Ints,
    price: float,
    rng: np.random.Generator,
) -> None:
    """Draw each burst's edge again, given all the others. A further tie costs `price`, in log odds."""
    for burst in order:
        _count(graph, proposals, tally, burst, chosen[burst], -1)
        best = -np.inf
        for edge in range(proposals.offsets[burst] + 1, proposals.offsets[burst + 1]):
            had, adds = tally.tie[proposals.tie[edge]], proposals.sent[edge]
            up, down = had[0] + adds[0], had[1] + adds[1]
            if max(up, down) > limits.one_way or up + down > limits.both_ways:
                continue
            odds = proposals.log_count[edge] - np.log(-np.log(rng.random()))  # the Gumbel-max draw
            odds -= price * (had.sum() == 0)
            for visit in proposals.visits[edge]:
                odds += BARE_OCCURRENCE * (tally.occurrence[graph.occurrence[visit]] == 0)
                odds += BARE_NODE * (tally.node[graph.node[visit]] == 0)
            slot = proposals.slot[edge]
            if odds > best and _has_room(bursts, burst, tally.seats[slot], proposals.real_burst[slot]):
                best, chosen[burst] = odds, edge
        _count(graph, proposals, tally, burst, chosen[burst], 1)


@kernel
def _count(graph: Graph, proposals: Proposals, tally: Tally, burst: int, edge: int, change: int) -> None:
    for end, visit in enumerate(proposals.visits[edge]):
        tally.tie[proposals.tie[edge], end] += change * proposals.sent[edge, end]
        tally.occurrence[graph.occurrence[visit]] += change
        tally.node[graph.node[visit]] += change
    leaves, enters = (NONE, burst) if change > 0 else (burst, NONE)
    for seat in range(SEATS):
        if tally.seats[proposals.slot[edge], seat] == leaves:
            tally.seats[proposals.slot[edge], seat] = enters
            break


@inline
def _has_room(bursts: Bursts, burst: int, seats: Ints, real_burst: int) -> bool:
    """Whether a seat is free, and the move would neither double an event nor make a real one again."""
    free = False
    for other in seats:
        free |= other == NONE
        if _coincide(bursts, burst, other):
            return False
    return free and not _coincide(bursts, burst, real_burst)


@kernel
def _coincide(bursts: Bursts, burst: int, other: int) -> bool:
    """Whether two bursts share a timestamp. The cost follows the size of the first."""
    if other == NONE:
        return False
    taken = bursts.time[bursts.offsets[other] : bursts.offsets[other + 1]]
    for time in bursts.time[bursts.offsets[burst] : bursts.offsets[burst + 1]]:
        if taken[min(np.searchsorted(taken, time), len(taken) - 1)] == time:
            return True
    return False
