"""Who meets whom: the contact matrix of a column of categories, and the assortativity of any other."""

from collections.abc import Collection
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from tempoloom.models.attributes.nodes.contacts import ContactMatrix
from tempoloom.models.attributes.nodes.goals import Goal
from tempoloom.models.attributes.rows import Feature, Share, Ties
from tempoloom.models.graph.arrays import Doubles, Floats, Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.anonymity import activity

MOST_COLUMNS, MOST_MATRICES = 8, 3
"""More would keep the mixing of more columns, and that of each less closely."""
SIGMAS, WEAKEST = 3, 0.02
"""What counts as mixing. Lower values keep fainter patterns, and anneal for more noise."""
MOST_CODES = 32
"""Numbers with no more values than this may be codes, so only equal ones count as alike."""
BALANCED = 0.6
"""Where chance alone puts more events inside a class, the share inside says little about mixing."""
HOT, WARM = 0.3, 0.1
"""Where annealing starts, to form groups and to adjust them."""
AMPLE_SWEEPS = 3000
CLUSTERED = 0.3
"""An assortativity that takes whole communities of one class."""


class Mixing(NamedTuple):
    assortativity: Annotated[float, Field(ge=-100, le=100)]
    inside: Share | None
    """The share of events between equal values, for categories of which none dominates."""
    matrix: ContactMatrix | None = None


class Aim(NamedTuple):
    margins: bool = False
    """Each class's share of the events and ties comes first, as the network is yet to be wired."""
    effort: float = 1


def measure(features: dict[str, Feature], ties: Ties, last: Collection[str] = ()) -> dict[str, Mixing]:
    """The mixing of the few node columns that are furthest from chance. The `last` give way to others."""
    log = ties.log
    apart = log.source != log.target
    weights = np.bincount(ties.tie[apart]).astype(np.float64)
    if not weights.any():
        return {}
    noise = (
        SIGMAS * np.sqrt(weights @ weights) / weights.sum()
    )  # the events of one tie are one piece of evidence
    found, strength = {}, {}
    for name, feature in features.items():
        classes = _classes(feature)
        pair = classes[log.source[apart]], classes[log.target[apart]]
        scores, share = _beyond_chance(feature, log)[pair], _class_shares(feature, log)
        matrix = None if _is_quantity(feature) else ContactMatrix.of(classes, feature.classes.size, log)
        distance = matrix.distance_from_chance(classes[activity(log) > 0]) if matrix else 0
        if abs(scores.mean()) > max(WEAKEST, noise * scores.std()) or distance > max(WEAKEST, noise):
            balanced = not _is_quantity(feature) and share @ share < BALANCED
            inside = round(_equality(feature)[pair].mean(), 3) if balanced else None
            found[name] = Mixing(round(scores.mean(), 3), inside, matrix)
            strength[name] = max(abs(scores.mean()), distance)
    strongest = sorted(found, key=lambda name: (name in last, -strength[name]))[:MOST_COLUMNS]
    in_full = [name for name in strongest if found[name].matrix][:MOST_MATRICES]
    return {name: found[name] if name in in_full else found[name]._replace(matrix=None) for name in strongest}


def arrange(
    wanted: list[tuple[Feature, Mixing]],
    group: Ints,
    reach: float,
    network: EdgeLog,
    rng: Generator,
    aim: Aim,
) -> Ints:
    """For each node, the row of drawn values that it should take. `Annealer` explains group and reach.

    Groups form under the assortativity, which gains nothing by packing busy nodes into one class. They are
    then adjusted toward the matrix, or toward the share of events inside a class.
    """
    from tempoloom.models.attributes.nodes.annealing import Annealer

    ends = network.source, network.target
    if aim.margins and not (network.layout.directed or network.layout.bipartite):
        ends = np.append(*ends), np.append(*ends[::-1])
    annealer = Annealer(*ends, group, reach, aim.effort)
    rough = [
        Goal.mean_score(_classes(f), _beyond_chance(f, network), mixing.assortativity) for f, mixing in wanted
    ]
    strongest = max(rough, key=lambda goal: goal.target[0])
    head_start = annealer.sweeps < AMPLE_SWEEPS and strongest.target[0] > CLUSTERED
    if head_start:
        annealer.follow_communities(strongest.class_of_row, rng)
    annealer.run(rough, WARM if head_start else HOT, rng)
    fine = []
    for (feature, mixing), goal in zip(wanted, rough, strict=True):
        if mixing.matrix:
            fine += mixing.matrix.goals(goal.class_of_row)
            fine += mixing.matrix.margins(goal.class_of_row) if aim.margins else []
        elif mixing.inside is None:
            fine.append(goal)
        else:
            fine.append(Goal.mean_score(goal.class_of_row, _equality(feature), mixing.inside))
    annealer.run(fine, WARM, rng)
    return annealer.row


def _classes(feature: Feature) -> Ints:
    return feature.classes.of_row.astype(np.int64)


def _beyond_chance(feature: Feature, log: EdgeLog) -> Doubles:
    """A score per pair of classes, whose mean over events is Newman's assortativity. A blank scores 0."""
    share = _class_shares(feature, log)
    if _is_quantity(feature):
        rank = np.cumsum(share) - share / 2 - 0.5
        scores = np.outer(rank, rank)
    else:
        scores = np.eye(len(share)) - share[:, None] - share + share @ share
    scores[0] = scores[:, 0] = 0
    return np.asarray(scores / max(float(share @ np.diag(scores)), 1e-9))


def _equality(feature: Feature) -> Doubles:
    return np.diag(np.arange(feature.classes.size) > 0).astype(np.float64)


def _class_shares(feature: Feature, log: EdgeLog) -> Floats:
    """Of the ends of events, where they are not blank."""
    classes = feature.classes.of_row
    busy = activity(log) * (classes > 0)
    shares: Floats = np.bincount(classes, busy, feature.classes.size) / max(busy.sum(), 1)
    return shares


def _is_quantity(feature: Feature) -> bool:
    return feature.smooth or (feature.measure is not None and feature.classes.size > MOST_CODES)
