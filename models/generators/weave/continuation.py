"""Other periods: the log's own is woven again and again, with ties and nodes that carry over.

A *cycle* is one weaving of the summary. How much carries over is read off the first one, by treating its
middle as the end of a cycle.
"""

from typing import NamedTuple

import numpy as np

from tempoloom.models.generators.weave.recombination import histories
from tempoloom.models.generators.weave.recombination.exchange import pass_round
from tempoloom.models.generators.weave.state import Side, Summary
from tempoloom.models.generators.weave.summary.ties import epoch_times
from tempoloom.models.generators.weave.wiring.shards import Earlier
from tempoloom.models.graph.arrays import Doubles, Index, Ints, run_numbers
from tempoloom.models.graph.components import components

_HUBS = 8
"""The busiest nodes keep their places. They have no peers, so passing these round would even them out."""
_LOYALTY = 1.5
"""How much a node's chance to stay grows with the epochs in which it acts. At 0, hubs would leave too."""


class Turnover(NamedTuple):
    """What the two halves of a cycle have in common, as shares of one."""

    nodes: float
    ties: float
    events: float


class Population(NamedTuple):
    """Who is at each of the summary's nodes in a cycle."""

    identity: Ints
    """Of n nodes, identity k has the community, the hours and the class of its *founder*, node k % n."""
    resting: Ints
    """An identity that has left and may come back, or -1."""
    generations: Ints
    """How many identities each node has founded."""


def first_population(summary: Summary) -> Population:
    count = len(summary.community)
    return Population(np.arange(count), np.full(count, -1), np.ones(count, np.int64))


def find_turnover(summary: Summary, node: Index) -> Turnover:
    late = np.arange(len(summary.arcs)) >= len(summary.arcs) // 2
    late = late[(summary.epochs[:-1] + summary.epochs[1:]) // 2][run_numbers(summary.epochs)]
    ties = np.array(
        [np.bincount(summary.arcs[half] >> 1, minlength=len(node) // 2) for half in (~late, late)]
    )
    nodes = np.array([np.bincount(node, half.repeat(2)) for half in ties])
    return Turnover(
        *(float(each.min(axis=0).sum() / each.mean(axis=0).sum()) for each in (nodes > 0, ties > 0, ties))
    )


def next_population(
    summary: Summary,
    node: Index,
    class_of: Ints,
    population: Population,
    turnover: Turnover,
    number: int,
    rng: np.random.Generator,
) -> tuple[Population, Earlier]:
    """The population of cycle `number`, and the ties that it may take up from the one before.

    `summary` and `node` are that earlier cycle's. Like nodes pass their places round, so that none repeats
    itself, and some give way to new or resting ones.
    """
    weight = np.bincount(summary.arcs >> 1)
    present = np.unique(node)
    degree, events = np.bincount(node)[present], np.bincount(node, weight.repeat(2))[present]
    active = _active_epochs(summary, node)[present]
    before = np.arange(len(population.identity))
    traits = np.log(np.column_stack([degree, events, active]))
    strata = _strata(summary) * (class_of.max() + 1) + class_of
    lesser = np.argsort(events, kind="stable")[:-_HUBS]
    passing, stratum = present[lesser], np.unique(strata[present], return_inverse=True)[1]
    before[passing] = passing[pass_round(traits[lesser], stratum[lesser], rng)]

    score = _LOYALTY * np.log(active) + rng.logistic(size=len(present))
    leaving = present[np.argsort(score)[: round((1 - turnover.nodes) * len(present))]]
    identity, resting = population.identity[before], population.resting.copy()
    # The nodes ever seen grow as a power of time, as they do from half a cycle to a whole one.
    power = np.log2(2 - turnover.nodes)
    novelty = ((number + 1) ** power - number**power) / max(2**power - 1, 1e-9)
    comers = np.where(rng.random(len(leaving)) < novelty, -1, resting[leaving])
    generations = population.generations.copy()
    generations[leaving] += comers < 0
    comers = np.where(comers < 0, population.generations[leaving] * len(identity) + leaving, comers)
    resting[leaving], identity[leaving] = identity[leaving], comers

    now = np.argsort(before)
    now[before[leaving]] = -1
    pairs = now[node[: summary.shards[-1]]].reshape(-1, 2)
    kept = (pairs >= 0).all(axis=1)
    earlier = Earlier(pairs[kept], weight[: len(pairs)][kept], turnover.ties, turnover.events)
    return Population(identity, resting, generations), earlier


def vary_plans(summary: Summary, rng: np.random.Generator) -> Summary:
    """The summary with its plans recombined once more, so that no tie's history comes round again."""
    shard = np.searchsorted(summary.shards, np.arange(0, len(summary.side), 2), side="right")
    when: Doubles = epoch_times(summary.epochs, len(summary.arcs) / int(summary.lifetimes))
    return summary._replace(arcs=histories.recombine_ties(summary.arcs, summary.epochs, shard, when, rng))


def _active_epochs(summary: Summary, node: Index) -> Ints:
    """Per node, the epochs in which it has an event."""
    ends = node[np.concatenate([summary.arcs, summary.arcs ^ 1])].astype(np.int64)
    return np.bincount(np.unique(ends << 32 | np.tile(run_numbers(summary.epochs), 2)) >> 32)


def _strata(summary: Summary) -> Ints:
    """Per node, a number that it shares with those that could take its place: one side of a component."""
    count, grouped = len(summary.community), summary.group >= 0
    order = np.argsort(summary.group[grouped], kind="stable")
    tied = summary.side[grouped][order] != Side.LOOP
    cells = summary.members[tied], count + summary.group[grouped][order][tied]
    return components(*cells, count + summary.group.max() + 1)[:count]
