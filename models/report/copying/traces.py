"""The pieces of a log that could reappear in another, as hashes."""

import numpy as np

from tempoloom.models.graph.arrays import Ints, run_starts
from tempoloom.models.graph.ties import tie_keys
from tempoloom.models.report.views.arrays import Hashes, hash_sums, mix
from tempoloom.models.report.views.graph import Graph
from tempoloom.models.report.views.view import View

MOMENTS = 4
FEWEST_PARTNERS = 3


def ties(a: Ints, b: Ints, *time: Ints) -> Hashes:
    """Whatever the direction. With times, these are events."""
    return mix(tie_keys(a, b), *time)


def timelines(log: View, tick: int) -> Hashes:
    """The first four moments at which a tie is active, for the ties that have four, whoever they join."""
    tie, moment = log.by_tie.keys(), log.events.time[log.by_tie.order] // tick
    fresh = np.ones(len(tie), np.bool_)
    fresh[1:] = (np.diff(tie) != 0) | (np.diff(moment) != 0)
    tie, moment = tie[fresh], moment[fresh]
    starts = run_starts(tie)
    starts = starts[:-1][np.diff(starts) >= MOMENTS]
    return mix(*(moment[starts + step] for step in range(MOMENTS)))


def shapes(graph: Graph) -> Hashes:
    """The two-hop neighbourhood shapes (two Weisfeiler-Lehman rounds) that one node alone has."""
    mark = mix(graph.degree)
    for _ in range(2):
        around = hash_sums(graph.low, mark[graph.high], graph.node_count)
        mark = mix(mark, mix(around + hash_sums(graph.high, mark[graph.low], graph.node_count)))
    marks, counts = np.unique(mark[graph.degree >= FEWEST_PARTNERS], return_counts=True)
    unique: Hashes = marks[counts == 1]
    return unique
