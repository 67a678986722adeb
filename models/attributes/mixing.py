"""Who meets whom: how much more often than chance an event's two nodes have like values."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.attributes.crowd import activity
from tempoloom.models.attributes.rows import Feature, Ties
from tempoloom.models.log import EdgeLog, Floats, Ints

MOST_COLUMNS = 8
SIGMAS = 3
WEAKEST = 0.02
MOST_CODES = 32
"""Numbers with no more values than this may be codes, so only equal ones count as alike."""


class Similarity(NamedTuple):
    """A score for each pair of classes, whose mean over events is Newman's assortativity coefficient."""

    class_of_node: Ints
    scores: Floats
    """[class, class]. Chance gives a mean of 0, and like always meeting like gives 1."""

    @classmethod
    def of(cls, feature: Feature, log: EdgeLog) -> Self:
        classes, size = feature.classes.of_row.astype(np.int64), feature.classes.size
        busy = activity(log) * (classes > 0)  # blanks are like nothing
        share = np.bincount(classes, busy, size) / max(busy.sum(), 1)
        if feature.smooth or (feature.measure and np.count_nonzero(share) > MOST_CODES):
            rank = np.cumsum(share) - share / 2 - 0.5
            scores = np.outer(rank, rank)
        else:
            scores = np.eye(size) - share[:, None] - share + share @ share
        scores[0] = scores[:, 0] = 0
        return cls(classes, scores / max(share @ np.diag(scores), 1e-9))

    def per_event(self, log: EdgeLog) -> Floats:
        """Loops are left aside: they pair like with like whatever the values."""
        apart = log.source != log.target
        return self.scores[self.class_of_node[log.source[apart]], self.class_of_node[log.target[apart]]]


def assortativities(features: dict[str, Feature], ties: Ties) -> dict[str, float]:
    """The coefficients of the few node columns that are furthest from chance."""
    log = ties.log
    weights = np.bincount(ties.tie[log.source != log.target]).astype(np.float64)
    if not weights.any():
        return {}
    witnesses = weights.sum() ** 2 / (weights @ weights)  # the events of one tie are one piece of evidence
    found = {}
    for name, feature in features.items():
        scores = Similarity.of(feature, log).per_event(log)
        if abs(scores.mean()) > max(WEAKEST, SIGMAS * scores.std() / np.sqrt(witnesses)):
            found[name] = round(float(scores.mean()), 4)
    return {name: found[name] for name in sorted(found, key=lambda name: -abs(found[name]))[:MOST_COLUMNS]}


def arrange(
    features: Sequence[Feature],
    targets: Sequence[float],
    group: Ints,
    network: EdgeLog,
    rng: np.random.Generator,
) -> Ints:
    """For each node, the row of drawn values, out of its `group`, that it should take for the coefficients to come out."""
    from tempoloom.models.attributes.annealing import anneal

    similarities = [Similarity.of(feature, network) for feature in features]
    size = max(len(each.scores) for each in similarities)
    scores = np.array([np.pad(each.scores, (0, size - len(each.scores))) for each in similarities])
    classes = np.column_stack([each.class_of_node for each in similarities])
    errors = np.array([each.per_event(network).sum() for each in similarities])
    errors -= np.array(targets) * np.count_nonzero(network.source != network.target)
    return anneal(network, group, classes, scores, errors, rng)
