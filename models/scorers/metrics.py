"""Scores of predictions. Tied scores share their credit, so a constant scorer gets chance."""

import numpy as np
from numpy.typing import ArrayLike

from tempoloom.models.graph.arrays import Floats


def average_precision(truth: ArrayLike, score: ArrayLike) -> float:
    """Σ (recall_k − recall_k−1) · precision_k over falling distinct scores. 0 with no positive."""
    positives, negatives = _by_score(truth, score)
    if not positives.any():
        return 0.0
    precision = positives.cumsum() / (positives + negatives).cumsum()
    return float(positives @ precision / positives.sum())


def auc(truth: ArrayLike, score: ArrayLike) -> float:
    """The chance that a positive outscores a negative, ties counting half. 0.5 if either is absent."""
    positives, negatives = _by_score(truth, score)
    if not (positives.any() and negatives.any()):
        return 0.5
    above = positives.cumsum() - positives / 2
    return float(negatives @ above / (positives.sum() * negatives.sum()))


def f1(truth: ArrayLike, predicted: ArrayLike) -> float:
    """Of one class, from two boolean arrays. 0 if the class is neither present nor predicted."""
    actual, called = np.asarray(truth, dtype=bool), np.asarray(predicted, dtype=bool)
    return float(2 * (actual & called).sum() / max(actual.sum() + called.sum(), 1))


def macro_f1(truth: ArrayLike, predicted: ArrayLike) -> float:
    """The mean F1 of the classes in `truth`, from two arrays of class numbers."""
    actual, called = np.asarray(truth), np.asarray(predicted)
    return float(np.mean([f1(actual == label, called == label) for label in np.unique(actual)]))


def _by_score(truth: ArrayLike, score: ArrayLike) -> tuple[Floats, Floats]:
    """How many positives and negatives have each distinct score, from the highest."""
    positive = np.asarray(truth, dtype=bool).ravel()
    _, level = np.unique(np.ravel(score), return_inverse=True)
    positives = np.bincount(level, positive)[::-1].astype(np.float64)
    return positives, np.bincount(level)[::-1] - positives
