"""Wiring: give every plan two nodes, by annealing toward the real graph's statistics."""

from functools import partial
from itertools import pairwise

import numpy as np

from tempoloom.models import progress
from tempoloom.models.compiled import hot, signed
from tempoloom.models.generators.weave.residuals import Residuals, clear, commit, cost, new_residuals
from tempoloom.models.generators.weave.state import Summary
from tempoloom.models.generators.weave.wiring import contacts
from tempoloom.models.generators.weave.wiring import statistics as stat
from tempoloom.models.generators.weave.wiring.calibration import components, modularity
from tempoloom.models.generators.weave.wiring.contacts import Contacts, exchange_classes
from tempoloom.models.generators.weave.wiring.deltas import delta_nodes, delta_triangles, record
from tempoloom.models.generators.weave.wiring.graph import Graph, new_graph, renew_filter, swap, untangle
from tempoloom.models.generators.weave.wiring.proposals import StubGroups, partner, stranger, trade_groups
from tempoloom.models.generators.weave.wiring.shards import Earlier, Shard, cut_shards
from tempoloom.models.generators.weave.wiring.statistics import Tables, new_tables
from tempoloom.models.graph.arrays import Doubles, Index, Ints, grouped, offsets, shuffle_groups
from tempoloom.models.graph.classes import NodeClasses
from tempoloom.models.graph.random import RandomState, new_random_state, uniform
from tempoloom.models.parallel import in_parallel

_INVERSE_TEMPERATURES = np.r_[np.geomspace(3, 100, 6), np.geomspace(2, 100, 20)]
"""The inverse temperature of each round."""
_HOTTER, _HEAVY_VISITS = np.geomspace(1e-4, 1, 30), 30_000
"""The rounds that come first where nodes have classes, and the most proposals in each."""
_TOLL = (0.3, 1.0), (0.2, 1.0)
_HEAT = 0.0
_POW = 0.5
_GAUGED = 500
"""Swaps per round that are only measured."""
_RANK_CORRELATION = 0.9
"""How well nodes are made to keep their rank of activity. More would say more about their ties."""
_SLACK = 6.0
"""A swap that loses more than this before its triangles are counted is given up."""

# Work is counted in looks into a node's hash table, and not in seconds, so that results are repeatable.
_PROPOSAL_WORK = 60
_MOST_WORK_PER_PROPOSAL = 5000
"""On average. Only a tie between two huge hubs comes near it."""
_WORK = 1.5e8
"""What a network gets however few its ties, up to the limit per tie."""
_MOST_WORK_PER_TIE = 100_000
_PROPOSALS_PER_TIE, _WORK_PER_TIE = 7, 2500
"""Beyond `_WORK`, annealing goes on until it reaches either of these."""

_FULL_TIES, _LEAST_TAPER = 200_000, 0.3
"""Beyond so many ties the work per tie falls, down to this share. More is closer, and takes minutes."""
_SHALLOW_ROUNDS, _SHALLOW_PROPOSALS = 6, 2.0
"""The first rounds ignore triangles, which makes them cheap. They have so many proposals per tie, or more."""
_MODULARITY_ROUNDS, _MOST_STEERING = (12, 16, 20), 0.2
"""Before these rounds modularity is measured, and its proxy's target moves by at most this share of the ties."""

_COMPONENTS = slice(stat.COMPONENTS, stat.STAR_MASS)
_IMPORTANCE = np.ones(stat.STATISTICS)
_IMPORTANCE[stat.NODES : stat.WEDGES] = 3
_IMPORTANCE[stat.DEGREE_PRODUCTS : stat.ACTIVE_TRIANGLES] = 4
_IMPORTANCE[stat.DEGREE_PRODUCTS] = 10
_IMPORTANCE[[stat.TIES_INSIDE, stat.MISRANKING]] = 20
_IMPORTANCE[stat.EVENTS_INSIDE] = 200
_IMPORTANCE[stat.DISPARITY : stat.RETURNING_TIES] = 1
_IMPORTANCE[stat.RETURNING_TIES] = 40
_IMPORTANCE[stat.TRIANGLE_MASS : stat.CLOSURE_DELAYS] = 4
_IMPORTANCE[stat.BUSY : stat.STRENGTH_SQUARES] = 12


def measure(summary: Summary, real: Index, recombined: Index) -> Doubles:
    """[shard, statistic]: the targets of wiring, from the real node of each end.

    What the degrees decide is scaled to those of the recombined nodes, or it would tell the real ones.
    """
    targets = np.zeros((len(summary.shards) - 1, stat.STATISTICS))
    for target, shard, ends in zip(targets, cut_shards(summary, real), pairwise(summary.shards), strict=True):
        graph = new_graph(shard.node)
        tables = new_tables(shard, graph)
        target[:] = stat.count(graph, tables)
        target[stat.TRIANGLES :] = stat.count_triangles(graph, tables) if summary.closed else 0
        target[_COMPONENTS], target[stat.MODULARITY] = components(graph, tables), modularity(graph)
        target[stat.MISRANKING] = 2 * (1 - _RANK_CORRELATION) * len(shard.rank) * shard.rank.var()
        stat.rescale(target, np.diff(graph.seats), np.unique(recombined[slice(*ends)], return_counts=True)[1])
    return targets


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
    """Draw a node for each end. `effort` is the share of `_WORK` to use."""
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
        matrix, activity = (
            contacts.new_contacts(own, graph.node, sent, wanted),
            sent + sent[np.arange(len(sent)) ^ 1],
        )
        of_communities = np.bincount(shard.community[graph.node], activity)
        if contacts.are_communities(wanted, of_communities, target[stat.EVENTS_INSIDE]):
            shard, target[[stat.TIES_INSIDE, stat.EVENTS_INSIDE]] = (
                shard._replace(community=own.of_node),
                np.nan,
            )
        _place_heavy_ties(graph, new_tables(shard, graph)._replace(contacts=matrix), groups, rng)
    _anneal(graph, new_tables(shard, graph)._replace(contacts=matrix), groups, target, effort, rng)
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


def _place_heavy_ties(graph: Graph, tables: Tables, groups: StubGroups, rng: np.random.Generator) -> None:
    """Anneal toward the contact matrix alone, from so hot that even the heaviest tie can change classes."""
    weight, events = tables.contacts.weight.copy(), tables.plans["events"].repeat(2)
    ends = rng.choice(len(events), min(_HEAVY_VISITS, 10 * len(events)), p=events / events.sum()).astype(
        np.int32
    )
    for beta in _HOTTER:
        tables.contacts.weight[:] = beta * weight
        _try_classes(graph, tables, groups, rng.permutation(ends), new_random_state(rng))


@hot
def _try_classes(graph: Graph, tables: Tables, groups: StubGroups, ends: Index, random: RandomState) -> None:
    for end in ends:
        i = signed(end)
        j = partner(graph, tables, groups, i, random)
        if j < 0:
            continue
        if exchange_classes(graph, tables.contacts, i, j, 1.0) < -np.log(uniform(random)):
            swap(graph, i, j)
        else:
            exchange_classes(graph, tables.contacts, i, j, -1.0)


def _anneal(
    graph: Graph, tables: Tables, groups: StubGroups, target: Doubles, effort: float, rng: np.random.Generator
) -> None:
    residuals = new_residuals(stat.count(graph, tables), target)
    moments, random, ties = np.zeros((2, stat.STATISTICS)), new_random_state(rng), len(tables.plans)
    # Most statistics rest on the heavy plans, so their ends are visited more often.
    visits = groups.ends.repeat(np.rint(tables.plans["events"][groups.ends >> 1] ** _POW).astype(np.int64))
    least = min(effort * _WORK, _MOST_WORK_PER_TIE * ties)
    closed, of_contacts = bool(target[stat.TRIANGLES]), tables.contacts.weight.copy()

    taper = np.clip(np.sqrt(_FULL_TIES / ties), _LEAST_TAPER, 1)

    heat = [0.0]

    def attempt(ends: Index, gauging: bool, deep: bool) -> float:
        return _try(
            graph,
            tables,
            groups,
            residuals,
            ends,
            moments[: 2 * gauging],
            deep,
            np.array([*_TOLL[deep], _HEAT * heat[0], len(tables.plans) / tables.plans['events'].sum(), _SLACK]),
            random,
        )

    pace = attempt(rng.choice(visits, 8 * min(_GAUGED, ties)), True, closed)
    for done, beta in enumerate(_INVERSE_TEMPERATURES):
        progress.report("wiring", done / len(_INVERSE_TEMPERATURES))
        if done == _SHALLOW_ROUNDS and closed:
            counted = stat.count_triangles(graph, tables)
            residuals.residual[stat.TRIANGLES :] = np.nan_to_num(counted - target[stat.TRIANGLES :])
        if done >= _SHALLOW_ROUNDS and done % 2 == 0:
            residuals.residual[_COMPONENTS] = np.nan_to_num(components(graph, tables) - target[_COMPONENTS])
        if done in _MODULARITY_ROUNDS:
            excess = np.nan_to_num(modularity(graph) - target[stat.MODULARITY])
            most = _MOST_STEERING * ties / len(_MODULARITY_ROUNDS)
            residuals.residual[stat.TIES_INSIDE] += np.clip(excess, -most, most)
        deep = closed and done >= _SHALLOW_ROUNDS
        renew_filter(graph)
        heat[0] = max(0, 1 - (done - _SHALLOW_ROUNDS) / 16) if done >= _SHALLOW_ROUNDS else 0
        attempt(rng.choice(visits, min(_GAUGED, ties)), True, closed)
        residuals.weight[:] = beta * _weights(target, residuals.residual, moments)
        tables.contacts.weight[:] = beta * of_contacts
        budget = max(least, ties * min(_PROPOSALS_PER_TIE * pace, _WORK_PER_TIE)) / (
            len(_INVERSE_TEMPERATURES) - _SHALLOW_ROUNDS
        )
        count = taper * (budget / pace if done >= _SHALLOW_ROUNDS else _SHALLOW_PROPOSALS * ties)
        # A round goes through the groups in order, which keeps its reads close together.
        spent = attempt(visits[np.sort(rng.integers(len(visits), size=int(count) + 1))], False, deep)
        pace = spent if done >= _SHALLOW_ROUNDS else pace


def _weights(target: Doubles, residual: Doubles, moments: Doubles) -> Doubles:
    """Weights under which a typical swap costs as much as the relative error of what it changes."""
    stride = (moments[1] + 1) / (moments[0] + 1)
    # One tie between two hubs makes hundreds of triangles, and would let single ones count for nothing.
    stride[stat.TRIANGLE_COUNTS] = np.minimum(stride, 1 + target / 100)[stat.TRIANGLE_COUNTS]
    weight: Doubles = np.nan_to_num(_IMPORTANCE / ((np.abs(target) + 3 * stride) * stride))
    weight[stat.MISRANKING] *= residual[stat.MISRANKING] > 0  # its target is a ceiling
    return weight


@hot
def _try(
    graph: Graph,
    tables: Tables,
    groups: StubGroups,
    residuals: Residuals,
    ends: Index,
    moments: Doubles,
    deep: bool,
    toll: Doubles,
    random: RandomState,
) -> float:
    """Make a Metropolis step from each of some ends. Return the mean work that one took.

    If `moments` has rows, make no swap, and only add up the sizes and the squares of the changes.
    Unless `deep`, triangles are not counted.
    """
    work, gauging = 0, len(moments) > 0
    for end in ends:
        i = signed(end)
        across = not gauging and uniform(random) < toll[0]
        j = (
            stranger(graph, tables, groups, i, random)
            if across
            else partner(graph, tables, groups, i, random)
        )
        if j < 0:
            continue
        clear(residuals)
        delta_nodes(graph, tables, i, j, residuals.change)
        warmth = max(1.0, tables.plans[i >> 1].events * toll[3]) ** toll[2]
        allowance = (-toll[1] if across else -warmth * np.log(uniform(random))) - cost(residuals, 0, stat.TRIANGLES)
        allowance -= exchange_classes(graph, tables.contacts, i, j, 1.0)
        exchange_classes(graph, tables.contacts, i, j, -1.0)
        if allowance < -toll[4] * max(1.0, tables.plans[i >> 1].events * toll[3]) and not gauging:
            continue
        if deep:
            work += delta_triangles(graph, tables, i, j, residuals.change)
        if work > _MOST_WORK_PER_PROPOSAL * len(ends):
            break
        if gauging:
            for k in range(stat.STATISTICS):
                moments[0, k] += abs(residuals.change[k])
                moments[1, k] += residuals.change[k] ** 2
        elif cost(residuals, stat.TRIANGLES, stat.STATISTICS) < allowance:
            commit(residuals)
            exchange_classes(graph, tables.contacts, i, j, 1.0)
            record(graph, tables, i, j, residuals.change)
            if across:
                trade_groups(groups, i, j)
            swap(graph, i, j)
    return _PROPOSAL_WORK + work / len(ends)
