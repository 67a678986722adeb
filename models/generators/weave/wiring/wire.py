"""Wiring: give every plan two nodes, by annealing toward the real graph's statistics."""

from functools import partial
from itertools import pairwise

import numpy as np

from tempoloom.models import progress
from tempoloom.models.generators.weave.state import Summary
from tempoloom.models.generators.weave.wiring import contacts
from tempoloom.models.generators.weave.wiring import statistics as stat
from tempoloom.models.generators.weave.wiring.annealing import anneal, place_heavy_ties
from tempoloom.models.generators.weave.wiring.calibration import components, modularity
from tempoloom.models.generators.weave.wiring.contacts import Contacts
from tempoloom.models.generators.weave.wiring.graph import Graph, new_graph, untangle
from tempoloom.models.generators.weave.wiring.proposals import StubGroups
from tempoloom.models.generators.weave.wiring.shards import Earlier, Shard, cut_shards
from tempoloom.models.generators.weave.wiring.statistics import new_tables
from tempoloom.models.graph.arrays import Doubles, Index, Ints, grouped, offsets, shuffle_groups
from tempoloom.models.graph.classes import NodeClasses
from tempoloom.models.graph.random import new_random_state
from tempoloom.models.parallel import in_parallel

_RANK_CORRELATION = 0.9
"""How well nodes are made to keep their rank of activity. More would say more about their ties."""


def measure(summary: Summary, node: Index) -> Doubles:
    """[shard, statistic]: the statistics of a wiring, which is a node per end."""
    targets = np.zeros((len(summary.shards) - 1, stat.STATISTICS))
    for target, shard in zip(targets, cut_shards(summary, node), strict=True):
        graph = new_graph(shard.node)
        tables = new_tables(shard, graph)
        target[:] = stat.count(graph, tables)
        target[stat.TRIANGLES :] = stat.count_triangles(graph, tables) if summary.closed else 0
        target[stat.COMPONENT_COUNTS], target[stat.MODULARITY] = components(graph, tables), modularity(graph)
    return targets


def retarget(targets: Doubles, summary: Summary, real: Index, recombined: Index) -> None:
    """Turn the statistics of the real wiring into targets for the recombined nodes.

    What the degrees decide is scaled to the new degrees, or it would tell the real ones.
    """
    for target, (start, stop) in zip(targets, pairwise(summary.shards), strict=True):
        nodes, degree = np.unique(real[start:stop], return_counts=True)
        target[stat.MISRANKING] = 2 * (1 - _RANK_CORRELATION) * len(nodes) * summary.rank[nodes].var()
        stat.rescale(target, degree, np.unique(recombined[start:stop], return_counts=True)[1])


def closure(summary: Summary, node: Index) -> Doubles:
    """Per plan that is not a loop, the share of the triangles and the clustering that rests on it."""
    parts = [np.zeros((2, 0))]
    for shard in cut_shards(summary, node):
        graph = new_graph(shard.node)
        parts.append(stat.closure(graph, new_tables(shard, graph)))
    both = np.hstack(parts)
    return np.asarray(np.mean(3 * both / np.maximum(both.sum(axis=1, keepdims=True), 1e-9), axis=0))


def wire(
    summary: Summary,
    effort: float,
    rng: np.random.Generator,
    earlier: Earlier | None = None,
    classes: NodeClasses | None = None,
) -> Index:
    """Draw a node for each end. `effort` is the share of annealing's extra work to use."""
    node, tied = np.empty(len(summary.group), np.int32), summary.shards[-1]
    ends = shuffle_groups(summary.group + 1, rng)
    node[ends[summary.group[ends] >= 0]] = summary.members
    node[tied + 1 :: 2] = node[tied::2]
    shards = list(cut_shards(summary, node, earlier))
    wanted = [None] * len(shards)
    if classes and shards:
        counts = [contacts.count_pairs(classes, each.nodes[each.node], _sent(each)) for each in shards]
        wanted = list(contacts.share_out(classes, np.array(counts)))
    tasks = [
        partial(_wire_shard, shard, target, classes, pairs, effort * len(shard.node) / tied, rng.spawn(1)[0])
        for shard, target, pairs in zip(shards, summary.structure, wanted, strict=True)
    ]
    for (start, stop), wired in zip(pairwise(summary.shards), in_parallel(tasks), strict=True):
        node[start:stop] = wired
        progress.report("wiring", stop / tied)
    return node


def _wire_shard(
    shard: Shard,
    target: Doubles,
    classes: NodeClasses | None,
    wanted: Doubles | None,
    effort: float,
    rng: np.random.Generator,
) -> Index:
    graph, groups = _start(shard, rng)
    target = target.copy()
    target[stat.RETURNING_TIES] = shard.earlier.tie_share * len(shard.node) / 2
    target[stat.RETURNING_EVENTS] = shard.earlier.event_share * len(shard.arcs)
    matrix = Contacts()
    if classes and wanted is not None:
        own, sent = classes._replace(of_node=classes.of_node[shard.nodes]), _sent(shard)
        matrix = contacts.new_contacts(own, graph.node, sent, wanted)
        of_communities = np.bincount(shard.community[graph.node], sent + sent[np.arange(len(sent)) ^ 1])
        if contacts.are_communities(wanted, of_communities, target[stat.EVENTS_INSIDE]):
            shard = shard._replace(community=own.of_node.astype(np.int32))
            target[[stat.TIES_INSIDE, stat.EVENTS_INSIDE]] = np.nan
        place_heavy_ties(graph, new_tables(shard, graph)._replace(contacts=matrix), groups, rng)
    anneal(graph, new_tables(shard, graph)._replace(contacts=matrix), groups, target, effort, rng)
    return shard.nodes[graph.node]


def _sent(shard: Shard) -> Ints:
    return np.bincount(shard.arcs, minlength=len(shard.node))


def _start(shard: Shard, rng: np.random.Generator) -> tuple[Graph, StubGroups]:
    """Rid a random wiring of loops and double ties, inside the groups as far as that can be done."""
    group, side = shard.group, shard.side
    ends = grouped(group).astype(np.int32)
    graph = new_graph(shard.node, ends)
    for within in (group, group, side, side):
        if not untangle(
            graph,
            within,
            offsets(np.bincount(within)),
            grouped(within).astype(np.int32),
            new_random_state(rng),
        ):
            break
    if within is side:  # nodes have changed groups, so their seats are out of order
        graph = new_graph(graph.node, ends)
    place = np.empty_like(ends)
    place[ends] = np.arange(len(ends))
    return graph, StubGroups(group.copy(), group[graph.end], offsets(np.bincount(group)), ends, place)
