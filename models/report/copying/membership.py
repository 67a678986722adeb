"""Membership inference (Shokri et al., 2017): can clues tell the records that a generator saw from others?"""

import math
from typing import NamedTuple

import numpy as np
from scipy.stats import norm, rankdata
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from tempoloom.models.graph.arrays import Bools, Floats, Ints

TARGETS = 1600
"""How many of the most active records are attacked. More lower the noise, and have less to give away."""
STRATA = (150, 400, TARGETS)
"""The most active are also attacked alone, so that a crowd of quiet records cannot hide their leak."""
FOLDS, TREES = 5, 40
FEWEST = 2 * FOLDS
"""Of members, and of others."""
CROSS_VALIDATION = 1.4
"""Each fold trains the others' classifiers, which widens the Mann-Whitney standard error about so much."""


class Estimate(NamedTuple):
    value: float
    noise: float
    """The standard error, where nothing leaks."""


def is_possible(member: Bools) -> bool:
    return bool(min(member.sum(), (~member).sum()) >= FEWEST)


def noise(member: Bools) -> float:
    """The standard error of an AUC over these targets, where nothing leaks."""
    pairs = int(member.sum()) * int((~member).sum())
    return CROSS_VALIDATION * math.sqrt((len(member) + 1) / (12 * pairs)) if pairs else math.inf


def infer(clues: Floats, member: Bools, rank: Ints, twin: Ints) -> Estimate:
    """The cross-validated AUC in the stratum that leaks most surely.

    Twins share most of their events, which they do only if both are members. They also share a fold, or a
    classifier could tell members by that alone.
    """
    fold = np.argsort(np.lexsort((np.random.default_rng(0).random(len(member)), member))) % FOLDS
    score = _scores(clues, member, PredefinedSplit(fold[twin]))
    strata = [rank < size for size in STRATA if is_possible(member[rank < size])]
    found = [
        Estimate(float(roc_auc_score(member[rows], score[rows])), noise(member[rows])) for rows in strata
    ]
    return max(found, key=lambda each: each.value - 2 * each.noise)


def _scores(clues: Floats, member: Bools, folds: PredefinedSplit) -> Floats:
    """A linear model adds up many faint clues, and trees find those that hold for only some records."""
    normal = norm.ppf(rankdata(clues, axis=0) / (len(clues) + 1))
    linear = cross_val_predict(
        RidgeClassifier(0.3 * len(clues)), normal, member, cv=folds, method="decision_function"
    )
    forest = ExtraTreesClassifier(TREES, min_samples_leaf=3, random_state=0)
    trees = cross_val_predict(forest, normal, member, cv=folds, method="predict_proba")[:, 1]
    return np.asarray(linear / 2 + trees)  # the linear model's targets are −1 and 1
