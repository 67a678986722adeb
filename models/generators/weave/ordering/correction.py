"""Feedback while ordering: favour the kinds of gap that have come too seldom so far.

The choice model learned from the real past but runs on its own, so by itself it drifts toward long gaps.
"""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import step
from tempoloom.models.generators.weave.refinement.targets.gaps import BINS
from tempoloom.models.graph.arrays import Doubles, Record

_GAIN = 30.0
"""The bias of a bin, per relative shortfall."""
_MOST = 1.5
_WATCHED = "node_gap_sums", "tie_gap_sums", "node_gaps", "tie_gaps", "sender_gaps"
_NODE_SUMS, _TIE_SUMS, _NODE_GAPS, _TIE_GAPS, _SENDER_GAPS = range(0, len(_WATCHED) * BINS, BINS)


class Correction(NamedTuple):
    """Per bin of the watched histograms, which lie end to end."""

    share: Doubles
    """Of each bin in its real histogram."""
    seen: Doubles
    bias: Doubles
    total: Doubles
    """Of each real histogram."""


def new_correction(target: Record) -> Correction:
    counts = np.nan_to_num([target[name] for name in _WATCHED])
    total, seen = counts.sum(axis=1), np.zeros(counts.size)
    return Correction((counts / np.maximum(total, 1)[:, None]).ravel(), seen, 0 * seen, total)


@step
def _bins(row: Record, never: float) -> tuple[int, ...]:
    """The bins that a candidate adds to, from its features. A first event has no gap, and gets -1."""
    return (
        _bin(_NODE_GAPS, min(row.source_sent, row.source_received), never),
        _bin(_NODE_GAPS, min(row.target_sent, row.target_received), never),
        _bin(_TIE_GAPS, min(row.arc_wait, row.reverse_wait), never),
        _bin(_SENDER_GAPS, row.source_sent, never),
        _bin(_NODE_SUMS, row.source_gaps, never),
        _bin(_NODE_SUMS, row.target_gaps, never),
        _bin(_TIE_SUMS, row.tie_gaps, never),
    )


@step
def _bin(start: int, feature: float, never: float) -> int:
    return start + min(int(2 * feature + 0.99), BINS - 1) if feature < never else -1


@step
def bias_of(correction: Correction, row: Record, never: float) -> float:
    total = 0.0
    for k in _bins(row, never):
        total += correction.bias[k] * (k >= 0)
    return 0.0 if row.loop else total


@step
def note(correction: Correction, row: Record, never: float) -> None:
    for k in _bins(row, never):
        correction.seen[k] += k >= 0 and row.loop == 0


@step
def adjust(correction: Correction) -> None:
    for histogram in range(len(correction.total)):
        bins, seen = range(histogram * BINS, (histogram + 1) * BINS), 0.0
        for k in bins:
            seen += correction.seen[k]
        for k in bins:
            shortfall = (correction.share[k] * seen - correction.seen[k]) / (
                correction.share[k] * correction.total[histogram] + 100
            )
            correction.bias[k] = max(-_MOST, min(_GAIN * shortfall, _MOST))
