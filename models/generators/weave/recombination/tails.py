"""The largest sizes of a log, drawn from a tail that is fitted below the top.

In a stretched exponential tail, the root of a size falls on a line against the logarithm of its rank. A size
that those below it do not account for is an *outlier*, and takes no part. Any other record does no more than
move those below it down a rank, and the line gets more noise than that.
"""

import numpy as np
from scipy.special import digamma

from tempoloom.models.graph.arrays import Doubles

PEERS = 5
"""The first rank whose size is read. A later one depends less on each record, and misses the top by more."""
_TAIL = 20
"""The most sizes that are drawn. More would depend less on each record, and fit real tails less well."""
_ROOT = 0.5
"""1 is an exponential tail, and toward 0 it becomes Pareto's. Real logs lie to both sides of this."""
_GAP = 1.15
"""The usual ratio of a size to the next. More trusts the line where a real tail ends early."""
_LEEWAY = 1.0, 1.2
"""An outlier has so many times the expected size. More keeps real hubs, and lets one move the line."""
_MISFIT = 1.15
"""The factor by which the line may miss the sizes below the top. More loses a class of large nodes."""
_MISSING = 0.5
"""The ranks by which the line is raised, for lost outliers. More overshoots where there are none."""
_NOISE = 2.5
"""The line moves by up to so many ranks. More hides a record better, and misses more stars and motifs."""


def draw_leeway(rng: np.random.Generator) -> float:
    """It is random so that no threshold is sharp."""
    return rng.uniform(*_LEEWAY)


def ceiling(sizes: Doubles, leeway: float) -> float:
    """A size that the outliers exceed, and no others.

    Each size is judged by those below it, so that two outliers do not mask each other (Rosner, 1983).
    """
    ranked, most, outliers = _ranked(sizes), np.inf, 0
    for rank in range(1, min(PEERS, len(ranked) - PEERS + 1)):
        # Below a size that is no outlier, it takes a wider gap to make outliers of both.
        least, widest = (1, _GAP) if outliers == rank - 1 else (_GAP, _GAP**2)
        expected = np.clip(_line(ranked[rank:], 0)[0], least * ranked[rank], widest * ranked[rank])
        limit = leeway * expected + 1
        if ranked[rank - 1] > limit:
            most, outliers = limit, rank
    return float(most)


def without_outliers(sizes: Doubles, leeway: float) -> Doubles:
    """The sizes, with each outlier moved to the foot of the tail."""
    outlier = sizes > ceiling(sizes, leeway)
    rest = _ranked(sizes[~outlier])
    return np.where(outlier, rest[_length(rest) - 1], sizes) if outlier.any() else sizes


def draw_tail(sizes: Doubles, rng: np.random.Generator) -> Doubles:
    """New values for the largest sizes, largest first. There are none if the sizes are too few."""
    ranked = _ranked(sizes)
    if len(ranked) < PEERS:
        return ranked[:0]
    line, shift = _line(ranked, 0), _MISSING + rng.triangular(-_NOISE, 0, _NOISE)
    noise = (_line(ranked, shift) / line).clip(_GAP ** -abs(shift), _GAP ** abs(shift))
    near = ranked[np.arange(len(line)).clip(1)]
    return np.asarray(np.sort(line.clip(near / _MISFIT, near * _MISFIT) * noise)[::-1])


def impose(sizes: Doubles, tail: Doubles) -> Doubles:
    """The sizes, with those of the tail in place of the largest, and no other above them."""
    if not len(tail):
        return sizes
    top, result = np.argpartition(-sizes, len(tail) - 1)[: len(tail)], np.minimum(sizes, tail[-1])
    result[top[np.argsort(-sizes[top])]] = tail
    return np.asarray(result)


def _ranked(sizes: Doubles) -> Doubles:
    return np.asarray(-np.sort(-sizes[sizes > 0]))


def _length(ranked: Doubles) -> int:
    return min(_TAIL, len(ranked) // 2 + 1)


def _line(ranked: Doubles, shift: float) -> Doubles:
    """The tail's sizes by least squares, as they would be with `shift` more records at the top."""
    count = _length(ranked)
    first = min(PEERS - 1, count // 2)
    design = np.column_stack([digamma(1 + np.arange(count)), np.ones(count)])  # the expected logarithms
    project = design @ np.linalg.pinv(design[first:])
    roots = project @ ranked[first:count] ** _ROOT
    roots -= shift * project @ np.diff(roots)[first - 1 :]
    return np.asarray(np.sort(roots)[::-1].clip(ranked[-1] ** _ROOT) ** (1 / _ROOT))
