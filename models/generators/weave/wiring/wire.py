"""Wiring: give every plan two nodes, by annealing toward the real graph's statistics."""

from functools import partial
from itertools import pairwise

import numpy as np

from tempoloom.models import progress
from tempoloom.models.generators.search.graph import Graph, new_graph, untangle
from tempoloom.models.generators.search.targets import Growth
from tempoloom.models.generators.weave.effort import Effort
from tempoloom.models.generators.weave.state import Summary
from tempoloom.models.generators.weave.wiring import contacts
from tempoloom.models.generators.weave.wiring.annealing import anneal, place_heavy_ties
from tempoloom.models.generators.weave.wiring.changes import count, count_dear
from tempoloom.models.generators.weave.wiring.contacts import Contacts
from tempoloom.models.generators.weave.wiring.proposals import Groups
from tempoloom.models.generators.weave.wiring.shards import Earlier, Shard, cut_shards
from tempoloom.models.generators.weave.wiring.swaps import Wiring
from tempoloom.models.generators.weave.wiring.tables import new_tables
from tempoloom.models.generators.weave.wiring.targets.strength import tolerated_rank_errors
from tempoloom.models.generators.weave.wiring.targets.table import TARGETS, TERMS
from tempoloom.models.generators.weave.wiring.trades import new_market, traded_arcs
from tempoloom.models.graph.arrays import Doubles, Index, Ints, grouped, offsets, shuffle_groups, sort_runs
from tempoloom.models.graph.classes import NodeClasses
from tempoloom.models.parallel import in_parallel

_DRIFT = 0.15
"""The share by which trades may change a tie's weight. More lets more cells move, and bends the weights."""


def measure(shard: Shard, closed: bool) -> Doubles:
    """The statistics of a shard. A graph that is not `closed` can have no triangles."""
    tables = new_tables(shard, new_graph(shard.node))
    totals = count(tables)
    if closed:
        totals[TARGETS.cheap :] = count_dear(tables)
    for exactly in (term.measure for term in TERMS if term.measure):
        exactly(tables, TARGETS.named(totals))
    return totals


def retarget(measured: list[Doubles], summary: Summary, real: Index, recombined: Index) -> Doubles:
    """[shard, statistic]: targets for the recombined nodes, from the statistics of the real wiring.

    What the degrees decide is scaled to the new degrees, or it would tell the real ones.
    """
    targets = np.reshape(measured, (-1, TARGETS.width))
    for target, (start, stop) in zip(targets, pairwise(summary.shards), strict=True):
        nodes, degree = np.unique(real[start:stop], return_counts=True)
        growth = growth_of(degree, np.unique_counts(recombined[start:stop]).counts, share=1)
        target[:] = TARGETS.rescaled(target, growth)
        TARGETS.named(target)["rank_errors"] = tolerated_rank_errors(summary.rank[nodes])
    return targets


def growth_of(old: Ints, new: Ints, share: float) -> Growth:
    """From a share of a graph with the `old` degrees to one with the `new`, by their stars of 1 to 3 ties."""
    before, after = (np.cumprod([d, (d - 1) / 2, (d - 2) / 3], axis=0).sum(axis=1) for d in (old, new))
    return Growth(share, *(1 + after) / (1 + share * before))


def wire(
    summary: Summary,
    effort: Effort,
    rng: np.random.Generator,
    earlier: Earlier | None = None,
    classes: NodeClasses | None = None,
) -> tuple[Summary, Index]:
    """The summary with its traded plans, and a node for each end."""
    node, tied, arcs = np.empty(len(summary.group), np.int32), summary.shards[-1], summary.arcs.copy()
    ends = shuffle_groups(summary.group + 1, rng)
    node[ends[summary.group[ends] >= 0]] = summary.members
    node[tied + 1 :: 2] = node[tied::2]
    shards = list(cut_shards(summary, node, earlier))
    wanted = [None] * len(shards)
    if classes and shards:
        counts = [contacts.count_pairs(classes, each.nodes[each.node], _sent(each)) for each in shards]
        wanted = list(contacts.share_out(classes, np.array(counts)))
    tasks = [
        partial(
            _wire_shard, shard, target, classes, pairs, effort.shared(len(shard.node) / tied), rng.spawn(1)[0]
        )
        for shard, target, pairs in zip(shards, summary.structure, wanted, strict=True)
    ]
    for (start, stop), shard, wired in zip(pairwise(summary.shards), shards, in_parallel(tasks), strict=True):
        node[start:stop], arcs[shard.rows] = wired[0], start + wired[1]
        progress.report("wiring", stop / tied)
    return summary._replace(arcs=sort_runs(arcs, summary.epochs)), node


def _wire_shard(
    shard: Shard,
    target: Doubles,
    classes: NodeClasses | None,
    wanted: Doubles | None,
    effort: Effort,
    rng: np.random.Generator,
) -> tuple[Index, Ints]:
    graph, groups = _start(shard, rng)
    target = target.copy()
    named, matrix = TARGETS.named(target), Contacts()
    named["returning_ties"] = shard.earlier.tie_share * len(shard.node) / 2
    named["returning_events"] = shard.earlier.event_share * len(shard.arcs)
    if classes and wanted is not None:
        own, sent = classes._replace(of_node=classes.of_node[shard.nodes]), _sent(shard)
        matrix = contacts.new_contacts(own, graph.node, sent, wanted)
        of_communities = np.bincount(shard.community[graph.node], sent + sent[np.arange(len(sent)) ^ 1])
        if contacts.are_communities(wanted, of_communities, named["events_inside"]):
            shard = shard._replace(community=own.of_node.astype(np.int32))
            named["ties_inside"] = named["events_inside"] = np.nan
    wiring = Wiring(new_tables(shard, graph), groups, matrix, spare=TARGETS.named(0 * target))
    if matrix.aimed_at:
        place_heavy_ties(wiring, rng)
    market = new_market(shard, wiring.tables, 0 if matrix.aimed_at else _DRIFT)  # the matrix sees no trade
    if np.isnan(named["tie_spans"]).any():  # then nothing would keep trades from scattering a tie's events
        market = market._replace(share=0.0)
    anneal(wiring, market, target, effort, rng)
    return shard.nodes[graph.node], traded_arcs(shard, market)


def _sent(shard: Shard) -> Ints:
    return np.bincount(shard.arcs, minlength=len(shard.node))


def _start(shard: Shard, rng: np.random.Generator) -> tuple[Graph, Groups]:
    """Rid a random wiring of loops and double ties, inside the groups as far as that can be done."""
    group, side = shard.group, shard.side
    ends = grouped(group).astype(np.int32)
    graph = new_graph(shard.node, ends)
    for within in (group, group, side, side):
        if not untangle(graph, within, rng):
            break
    if within is side:  # nodes have changed groups, so their stubs are out of order
        graph = new_graph(graph.node, ends)
    place = grouped(ends).astype(np.int32)
    return graph, Groups(group.copy(), group[graph.end], offsets(np.bincount(group)), ends, place)
