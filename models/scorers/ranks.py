"""Scores of a rank. Each is its mean over all ways to break ties, so a constant scorer gets chance."""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from tempoloom.models.graph.arrays import Floats


class Ranks(NamedTuple):
    """Where each right answer stands among its candidates."""

    above: Floats
    """Candidates with a higher score."""
    tied: Floats
    """Candidates with the same score, itself included."""

    def hits(self, cutoff: int) -> Floats:
        """1 if the rank is at most `cutoff`."""
        return np.clip((cutoff - self.above) / self.tied, 0, 1)

    def reciprocal(self, cutoff: float = np.inf) -> Floats:
        """1 / rank if the rank is at most `cutoff`."""
        first, last = np.minimum(self.above, cutoff), np.minimum(self.above + self.tied, cutoff)
        return np.asarray((digamma(last + 1) - digamma(first + 1)) / self.tied)  # Σ 1/r over first < r ≤ last
