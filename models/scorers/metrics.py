"""Metrics that scikit-learn lacks. Tied scores share their credit, so a constant scorer gets chance."""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma
from sklearn.metrics import average_precision_score, f1_score, precision_recall_curve, roc_auc_score

from tempoloom.models.graph.arrays import Floats, Ints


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


def classification(logits: Floats, truth: Ints, threshold: float) -> dict[str, float]:
    """Of two classes, the rarer one's F1, AP and AUC. Of more, the mean F1 of those that occur."""
    if logits.shape[1] > 2:
        return {"f1": f1_score(truth, logits.argmax(axis=1), labels=np.unique(truth), average="macro")}
    margin = logits[:, 1] - logits[:, 0]
    f1 = f1_score(truth, margin >= threshold)
    return {"f1": f1, "ap": average_precision_score(truth, margin), "auc": roc_auc_score(truth, margin)}


def best_threshold(logits: Floats, truth: Ints) -> float:
    """Of two classes: the highest margin that, as the threshold for the rarer class, gives the best F1."""
    precision, recall, margins = precision_recall_curve(truth == 1, logits[:, 1] - logits[:, 0])
    f1 = precision * recall / np.maximum(precision + recall, 1e-12)
    return float(margins[::-1][f1[-2::-1].argmax()])
