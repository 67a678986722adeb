"""A graph reduced to what may be drawn: its communities, and the bundles of ties between them."""

import numpy as np

from tempoloom.models.privacy.anonymity import MIN_NODES
from tempoloom.models.report.parts import Drawing, Group
from tempoloom.models.report.views.graph import Graph
from tempoloom.models.report.wording import rounded

GROUPS = 12
DOTS = 500


def draw(graph: Graph) -> Drawing:
    """No group has fewer than `MIN_NODES` nodes, and no band fewer ties."""
    sizes = np.bincount(graph.communities)
    largest = np.argsort(-sizes, kind="stable")[:GROUPS]
    largest = largest[sizes[largest] >= MIN_NODES]
    if 0 < graph.node_count - sizes[largest].sum() < MIN_NODES:
        largest = largest[:-1]
    place = np.full(len(sizes), len(largest))
    place[largest] = np.arange(len(largest))
    group = place[graph.communities]
    count = int(group.max()) + 1

    ties = np.bincount(group[graph.low] * count + group[graph.high], minlength=count**2).reshape(count, count)
    ends = ties + ties.T
    groups = []
    for index in range(count):
        degree = np.sort(graph.degree[group == index])[::-1]
        dots = np.array_split(degree, max(round(len(degree) * min(DOTS / graph.node_count, 1)), 1))
        groups.append(
            Group(
                nodes=rounded(len(degree) / graph.node_count, 2),
                inside=round(ends[index, index] / max(ends[index].sum(), 1), 1),
                degrees=[int(np.log2(max(dot.mean(), 1))) for dot in dots],
            )
        )
    bands = [
        (int(a), int(b), rounded(ends[a, b] / len(graph), 1))
        for a, b in zip(*np.nonzero(np.triu(ends >= MIN_NODES, 1)), strict=True)
    ]
    return Drawing(groups=groups, has_rest=count > len(largest), bands=bands)
