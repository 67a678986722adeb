"""Gradient-boosted trees for two classes (Friedman, 2001; Chen and Guestrin, 2016), and their scores.

Every report trains some. scikit-learn's would add 1.1 s of imports and 0.2 s a fit, which is more than all
the rest of a small log's report takes.
"""

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.compiled import kernel
from tempoloom.models.graph.arrays import Bools, Floats, Ints

BINS = 64
DEPTH = 4
RATE = 0.3
"""A smaller step generalises a little better, and needs more rounds."""
PENALTY = 5.0
"""On a leaf's squared value. It keeps a few rows from earning a confident leaf."""


def predict(train: Floats, label: Bools, test: Floats, rounds: int) -> Floats:
    """The log-odds of the label for each row of `test`, from trees grown on `train`. NaN is a large value."""
    edges = np.sort(train, axis=0)[np.arange(1, BINS) * len(train) // BINS]
    columns = np.vstack([train, test]).T
    codes = np.column_stack([np.searchsorted(*pair) for pair in zip(edges.T, columns, strict=True)])
    scores = np.full(len(codes), np.log((label.sum() + 1) / ((~label).sum() + 1)))
    leaf, sums = np.empty(len(codes), np.int64), np.empty((2**DEPTH, len(columns), BINS, 2))
    codes = codes.astype(np.uint8)
    for _ in range(rounds):
        chance = 1 / (1 + np.exp(-scores[: len(label)]))
        residual, weight = label - chance, chance * (1 - chance)
        _grow(codes, residual, weight, leaf, sums)
        pull, mass = (np.bincount(leaf[: len(label)], values, 2**DEPTH) for values in (residual, weight))
        scores += (RATE * pull / (mass + PENALTY))[leaf]
    return scores[len(label) :]


@kernel
def _grow(codes: NDArray[np.uint8], residual: Floats, weight: Floats, leaf: Ints, sums: Floats) -> None:
    """Grow a tree level by level on the rows that have a residual, and give every row its leaf."""
    leaf[:] = 0
    column, cut = np.zeros(len(sums), np.int64), np.zeros(len(sums), np.int64)
    for level in range(DEPTH):
        sums[: 1 << level] = 0
        for row in range(len(residual)):
            for feature in range(codes.shape[1]):
                sums[leaf[row], feature, codes[row, feature], 0] += residual[row]
                sums[leaf[row], feature, codes[row, feature], 1] += weight[row]
        for node in range(1 << level):
            column[node], cut[node] = _best_split(sums[node])
        for row in range(len(leaf)):
            leaf[row] = 2 * leaf[row] + (codes[row, column[leaf[row]]] > cut[leaf[row]])


@kernel
def _best_split(sums: Floats) -> tuple[int, int]:
    """The feature, and the last bin on the left, that lower the loss most. With no gain, all bins go left."""
    pull = mass = 0.0
    for code in range(BINS):
        pull, mass = pull + sums[0, code, 0], mass + sums[0, code, 1]
    best, column, cut = pull**2 / (mass + PENALTY) + 1e-9, 0, BINS
    for feature in range(len(sums)):
        left_pull = left_mass = 0.0
        for code in range(BINS - 1):
            left_pull, left_mass = left_pull + sums[feature, code, 0], left_mass + sums[feature, code, 1]
            gain = left_pull**2 / (left_mass + PENALTY) + (pull - left_pull) ** 2 / (
                mass - left_mass + PENALTY
            )
            if gain > best:
                best, column, cut = gain, feature, code
    return column, cut


def auc(score: Floats, label: Bools) -> float:
    """The chance that a labelled row outscores another, where a draw counts half."""
    others = np.sort(score[~label])
    beaten = np.searchsorted(others, score[label]) + np.searchsorted(others, score[label], "right")
    return float(beaten.mean() / (2 * len(others)))


def average_precision(score: Floats, label: Bools, others_weight: float) -> float:
    """The area under the precision-recall curve, where each unlabelled row stands for so many."""
    found, false = (
        len(part) - np.searchsorted(np.sort(part), score[label]) for part in (score[label], score[~label])
    )
    return float((found / (found + others_weight * false)).mean())
