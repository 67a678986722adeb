"""Metrics, and their jackknife. Tied scores share their credit, so a constant scorer gets chance."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import digamma
from sklearn.metrics import average_precision_score, f1_score, precision_recall_curve, roc_auc_score

from tempoloom.models.graph.arrays import Bools, Floats, Ints

BLOCKS = 20
"""Of the test examples, in the jackknife. More steady the interval, and cut through more bursts."""


class Ranks(NamedTuple):
    """Where each right answer stands among its candidates. A score is the mean over ways to break ties."""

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


def average_precision(truth: Ints | Floats, score: Floats) -> float:
    """0 with no positive."""
    return float(average_precision_score(truth, score)) if truth.any() else 0.0


def auc(truth: Ints | Floats, score: Floats) -> float:
    """0.5 with one class."""
    return float(roc_auc_score(truth, score)) if truth.any() and not truth.all() else 0.5


def f1(logits: Floats, truth: Ints, threshold: float) -> float:
    """Of two classes, the rarer one's, called from this margin on. Of more, the mean of those that occur."""
    if logits.shape[1] > 2:
        return float(f1_score(truth, logits.argmax(axis=1), labels=np.unique(truth), average="macro"))
    return float(f1_score(truth, logits[:, 1] - logits[:, 0] >= threshold, zero_division=0))


def classification(logits: Floats, truth: Ints, threshold: float) -> dict[str, float]:
    """F1 and, of two classes, the rarer one's AP and AUC."""
    margin = logits[:, 1] - logits[:, 0]
    ranking = {"ap": average_precision, "auc": auc} if logits.shape[1] == 2 else {}
    return {"f1": f1(logits, truth, threshold)} | {
        name: each(truth, margin) for name, each in ranking.items()
    }


def best_threshold(logits: Floats, truth: Ints) -> float:
    """Of two classes: the highest margin that, as the threshold for the rarer class, gives the best F1."""
    precision, recall, margins = precision_recall_curve(truth == 1, logits[:, 1] - logits[:, 0])
    f1 = precision * recall / np.maximum(precision + recall, 1e-12)
    return float(margins[::-1][f1[-2::-1].argmax()])


def jackknife(metric: Callable[[Bools], float], unit: Ints) -> list[float]:
    """The metric with each block of the examples left out in turn.

    Examples of one `unit`, such as a timestamp or a node, depend on one another and share a block.
    """
    units, place = np.unique(unit, return_inverse=True)
    blocks = min(BLOCKS, len(units))
    return [metric(place * blocks // len(units) != block) for block in range(blocks)] if blocks > 1 else []
