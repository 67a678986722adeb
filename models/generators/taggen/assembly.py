"""Assembly: count the edges that the edited walks propose, and give each burst one of them."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import inline, kernel
from tempoloom.models.generators.taggen.occurrences import EPOCHS, NONE, Bursts, Graph
from tempoloom.models.generators.taggen.walks import new_edges
from tempoloom.models.log import Bools, Floats, Ints

SWEEPS = 6
SEATS = 2
"""The most bursts that one tie may get in one epoch."""
BARE_OCCURRENCE = 2.0
BARE_NODE = 4.0
DEGREE = 0.0
NOISE = 1.0


class Proposals(NamedTuple):
    """Edges, sorted by burst. The first of each burst is its real one."""

    offsets: Ints  # [bursts + 1]
    visits: Ints  # [edges, 2] whose nodes would be the burst's two ends
    log_count: Floats  # [edges]
    tie: Ints  # [edges] numbered from 0
    slot: Ints  # [edges] a tie in an epoch, numbered from 0


class Tally(NamedTuple):
    """How many of the chosen edges each thing has."""

    occurrence: Ints
    node: Ints
    tie: Ints
    seats: Ints  # [slots, SEATS] the bursts in each slot


def proposals_of(graph: Graph, walks: Ints, due: Bools) -> Proposals:
    """Each hop proposes that the burst it arrives by belongs to the two nodes that it joins."""
    hops = (walks[:, 1:] != NONE) & due[walks[:, 1:] // 2]
    before, after = walks[:, :-1][hops], walks[:, 1:][hops]
    new = new_edges(graph, before, after)
    before, after = before[new], after[new]
    nodes = graph.node.max() + 1
    _, first, count = np.unique(after * nodes + graph.node[before], return_index=True, return_counts=True)
    before, after = before[first], after[first]

    real = np.arange(len(graph.node)).reshape(-1, 2)
    edited = np.where(after[:, None] % 2 == np.arange(2), after[:, None], before[:, None])
    burst = np.concatenate([np.arange(len(real)), after // 2])
    order = np.argsort(burst, kind="stable")
    visits = np.concatenate([real, edited])[order]
    ends = graph.node[visits]
    tie = np.unique(ends.min(1) * nodes + ends.max(1), return_inverse=True)[1]
    return Proposals(
        offsets=np.searchsorted(burst[order], np.arange(len(real) + 1)),
        visits=visits,
        log_count=np.log(np.concatenate([np.ones(len(real)), count]))[order],
        tie=tie,
        slot=np.unique(tie * EPOCHS + graph.epoch[2 * burst[order]], return_inverse=True)[1],
    )


def assemble(graph: Graph, bursts: Bursts, proposals: Proposals, rng: np.random.Generator) -> Ints:
    """[bursts, 2] nodes. A burst keeps its real ones only if none of its new edges has room for it."""
    chosen = proposals.offsets[:-1].copy()
    tally = Tally(
        occurrence=np.bincount(graph.occurrence),
        node=np.bincount(graph.node),
        tie=np.bincount(proposals.tie[chosen], minlength=proposals.tie.max() + 1),
        seats=np.full((proposals.slot.max() + 1, SEATS), NONE),
    )
    tally.seats[proposals.slot[chosen], 0] = np.arange(len(chosen))
    density = np.count_nonzero(tally.tie)
    edited = np.flatnonzero(np.diff(proposals.offsets) > 1)
    price = 0.0
    for _ in range(SWEEPS):
        _sweep(graph, bursts, proposals, tally, chosen, rng.permutation(edited), price, rng)
        price += 10 * np.log(np.count_nonzero(tally.tie) / density)
    return graph.node[proposals.visits[chosen]]


@kernel
def _sweep(
    graph: Graph,
    bursts: Bursts,
    proposals: Proposals,
    tally: Tally,
    chosen: Ints,
    order: Ints,
    price: float,
    rng: np.random.Generator,
) -> None:
    """Draw each burst's edge again, given all the others. `price` is what a further tie costs, in log odds."""
    for burst in order:
        _count(graph, proposals, tally, burst, chosen[burst], -1)
        best = -np.inf
        for edge in range(proposals.offsets[burst] + 1, proposals.offsets[burst + 1]):
            odds = proposals.log_count[edge] - NOISE * np.log(-np.log(rng.random()))  # the Gumbel-max draw
            odds -= price * (tally.tie[proposals.tie[edge]] == 0)
            for end in range(2):
                visit = proposals.visits[edge, end]
                occurrence = graph.occurrence[visit]
                odds += BARE_OCCURRENCE * (tally.occurrence[occurrence] == 0)
                odds += BARE_NODE * (tally.node[graph.node[visit]] == 0)
                odds -= DEGREE * np.log(
                    (tally.occurrence[occurrence] + 0.5)
                    / (graph.offsets[occurrence + 1] - graph.offsets[occurrence])
                )
            if odds > best and _has_room(bursts, tally.seats, proposals.slot[edge], burst):
                best, chosen[burst] = odds, edge
        _count(graph, proposals, tally, burst, chosen[burst], 1)


@inline
def _count(graph: Graph, proposals: Proposals, tally: Tally, burst: int, edge: int, change: int) -> None:
    tally.tie[proposals.tie[edge]] += change
    for end in range(2):
        tally.occurrence[graph.occurrence[proposals.visits[edge, end]]] += change
        tally.node[graph.node[proposals.visits[edge, end]]] += change
    leaves, enters = (NONE, burst) if change > 0 else (burst, NONE)
    for seat in range(SEATS):
        if tally.seats[proposals.slot[edge], seat] == leaves:
            tally.seats[proposals.slot[edge], seat] = enters
            break


@inline
def _has_room(bursts: Bursts, seats: Ints, slot: int, burst: int) -> bool:
    """Whether the slot has a free seat, and the burst would repeat none of its timestamps."""
    free, clash = False, False
    for seat in range(SEATS):
        other = seats[slot, seat]
        if other == NONE:
            free = True
        else:
            taken = bursts.time[bursts.offsets[other] : bursts.offsets[other + 1]]
            for time in bursts.time[bursts.offsets[burst] : bursts.offsets[burst + 1]]:
                clash |= taken[min(np.searchsorted(taken, time), len(taken) - 1)] == time
    return free and not clash
