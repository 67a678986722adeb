"""Who meets whom: how much more often than chance an event's two nodes have like values."""

from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from tempoloom.models.attributes.rows import Feature, Ties
from tempoloom.models.graph.arrays import Floats, Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.anonymity import activity

MOST_COLUMNS = 8
SIGMAS = 3
WEAKEST = 0.02
MOST_CODES = 32
"""Numbers with no more values than this may be codes, so only equal ones count as alike."""
BALANCED = 0.6
"""Where chance alone puts more events inside a class, the share inside says little about mixing."""
HOT, WARM = 0.3, 0.1
"""Where annealing starts, to form groups and to adjust them."""
AMPLE_SWEEPS = 3000
CLUSTERED = 0.3
"""An assortativity that takes whole communities of one class."""
SHORTFALL = 0.03
"""The miss from which the sizes of classes give way to the share inside them."""
SLACKS = (0.25, 0.5, 1)
"""How far they give way, in turn, as a chi-square per class. A fresh random sample would stray by 1."""


class Mixing(NamedTuple):
    assortativity: float
    inside: float | None
    """The share of events between equal values, for categories of which none dominates."""


class Similarity(NamedTuple):
    """A score for each pair of classes."""

    class_of_row: Ints
    scores: Floats
    """[class, class]. Class 0, the blank, is like nothing."""

    @classmethod
    def beyond_chance(cls, feature: Feature, log: EdgeLog) -> Self:
        """Scores whose mean over events is Newman's assortativity coefficient."""
        share = _class_shares(feature, log)
        if _is_quantity(feature):
            rank = np.cumsum(share) - share / 2 - 0.5
            scores = np.outer(rank, rank)
        else:
            scores = np.eye(len(share)) - share[:, None] - share + share @ share
        scores[0] = scores[:, 0] = 0
        scores /= max(float(share @ np.diag(scores)), 1e-9)
        return cls(feature.classes.of_row.astype(np.int64), scores)

    @classmethod
    def equality(cls, feature: Feature) -> Self:
        of_row, size = feature.classes
        return cls(of_row.astype(np.int64), np.diag(np.arange(size) > 0) * 1.0)

    def per_event(self, log: EdgeLog) -> Floats:
        """Loops are left aside: they pair like with like whatever the values."""
        apart = log.source != log.target
        first, second = (self.class_of_row[end[apart]] for end in (log.source, log.target))
        scores: Floats = self.scores[first, second]
        return scores


Goal = tuple[Similarity, float]
"""A similarity, and what its mean over events should be."""


def measure(features: dict[str, Feature], ties: Ties) -> dict[str, Mixing]:
    """The mixing of the few node columns that are furthest from chance."""
    log = ties.log
    weights = np.bincount(ties.tie[log.source != log.target]).astype(np.float64)
    if not weights.any():
        return {}
    sample_size = weights.sum() ** 2 / (weights @ weights)  # the events of one tie are one piece of evidence
    found = {}
    for name, feature in features.items():
        scores = Similarity.beyond_chance(feature, log).per_event(log)
        if abs(scores.mean()) > max(WEAKEST, SIGMAS * scores.std() / np.sqrt(sample_size)):
            share = _class_shares(feature, log)
            balanced = not _is_quantity(feature) and share @ share < BALANCED
            inside = round(Similarity.equality(feature).per_event(log).mean(), 3) if balanced else None
            found[name] = Mixing(round(scores.mean(), 3), inside)
    strongest = sorted(found, key=lambda name: -abs(found[name].assortativity))[:MOST_COLUMNS]
    return {name: found[name] for name in strongest}


def arrange(
    wanted: list[tuple[Feature, Mixing]], group: Ints, reach: float, network: EdgeLog, rng: Generator
) -> Ints:
    """For each node, the row of drawn values that it should take. `Annealer` explains rows, group and reach.

    Groups form under the assortativity, which gains nothing by packing busy nodes into one class. Only
    what the share inside then lacks is made up by that, and at last by bringing in spare rows.
    """
    from tempoloom.models.attributes.nodes.annealing import Annealer

    rows = len(wanted[0][0].classes.of_row)
    annealer = Annealer(network, rows, group, reach)
    goals = [(Similarity.beyond_chance(feature, network), mixing.assortativity) for feature, mixing in wanted]
    strongest, assortativity = max(goals, key=lambda goal: goal[1])
    head_start = annealer.sweeps < AMPLE_SWEEPS and assortativity > CLUSTERED
    if head_start:
        annealer.follow_communities(strongest.class_of_row, rng)
    annealer.run(goals, WARM if head_start else HOT, 0, rng)
    shares = {
        index: (Similarity.equality(feature), mixing.inside)
        for index, (feature, mixing) in enumerate(wanted)
        if mixing.inside is not None
    }
    if shares:
        goals = [shares.get(index, goal) for index, goal in enumerate(goals)]
        for slack in (0, *SLACKS) if rows > network.node_count else (0,):
            if annealer.run(goals, WARM, slack, rng) < SHORTFALL:
                break
    return annealer.row[: network.node_count]


def _class_shares(feature: Feature, log: EdgeLog) -> Floats:
    """Of the ends of events, where they are not blank."""
    classes = feature.classes.of_row[: log.node_count]
    busy = activity(log) * (classes > 0)
    shares: Floats = np.bincount(classes, busy, feature.classes.size) / max(busy.sum(), 1)
    return shares


def _is_quantity(feature: Feature) -> bool:
    return feature.smooth or (feature.measure is not None and feature.classes.size > MOST_CODES)
