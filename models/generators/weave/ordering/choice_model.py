"""The choice model: a network with one hidden layer that scores candidates for the next event.

It is small enough that numpy trains it in less time than torch takes to import. Its weights are one
matrix, with a row per feature, a row of biases and a row for the output layer.
"""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import step, unsigned
from tempoloom.models.generators.weave.ordering.features import FEATURES
from tempoloom.models.graph.arrays import Ints, Singles, offsets

HIDDEN = 32
BIAS, OUTPUT = FEATURES, FEATURES + 1
_STEPS = 600
_BATCH = 256
_RATE = 0.03


class Choices(NamedTuple):
    """Choices that the real log made. The first candidate of each is the one that happened."""

    features: Singles
    """[candidate, feature]"""
    priors: Singles
    """Per candidate, a term of its score that is not learned."""
    sizes: Ints
    """Per choice, the number of candidates."""


def train(choices: Choices, rng: np.random.Generator) -> Singles:
    """Minimise the cross-entropy of the choices with Adam."""
    weights = (rng.standard_normal((FEATURES + 2, HIDDEN)) * 0.2).astype(np.float32)
    if not len(choices.sizes):
        return np.zeros_like(weights)
    mean, spread = choices.features.mean(axis=0), choices.features.std(axis=0) + np.float32(0.1)
    starts = offsets(choices.sizes)
    batches = []
    for first in range(0, len(choices.sizes), _BATCH):
        rows = slice(starts[first], starts[min(first + _BATCH, len(choices.sizes))])
        features = (choices.features[rows] - mean) / spread
        batches.append(Choices(features, choices.priors[rows], choices.sizes[first : first + _BATCH]))
    steps = min(_STEPS, 20 * len(batches))  # more would only memorise a small log
    momentum, variance = np.zeros_like(weights), np.zeros_like(weights)
    for done in range(steps):
        slope = gradient(weights, batches[done % len(batches)]) + np.float32(1e-4) * weights
        momentum += 0.1 * (slope - momentum)
        variance += 0.01 * (slope * slope - variance)
        rate = _RATE * (1 - done / steps) * (1 - 0.99 ** (done + 1)) ** 0.5 / (1 - 0.9 ** (done + 1))
        weights -= rate * momentum / (np.sqrt(variance) + 1e-8)
    weights[:FEATURES] /= spread[:, None]
    weights[BIAS] -= mean @ weights[:FEATURES]
    return weights


def gradient(weights: Singles, batch: Choices) -> Singles:
    """Of the mean cross-entropy."""
    firsts = offsets(batch.sizes)[:-1]
    hidden = np.maximum(batch.features @ weights[:FEATURES] + weights[BIAS], 0)
    scores = hidden @ weights[OUTPUT] + batch.priors
    odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, firsts), batch.sizes))
    error = odds / np.repeat(np.add.reduceat(odds, firsts), batch.sizes)
    error[firsts] -= 1
    error /= len(firsts)
    firing = (hidden > 0).astype(np.float32)
    inner = np.vstack([(batch.features.T * error) @ firing, error @ firing]) * weights[OUTPUT]
    return np.vstack([inner, error @ hidden])


@step
def score(weights: Singles, features: Singles, row: int) -> float:
    """Of one row of features. Both arrays are flat, so that their strides are known when compiling."""
    total = np.float32(0)
    for unit in range(len(weights) // (FEATURES + 2)):
        level = weights[BIAS * HIDDEN + unit]
        for feature in range(FEATURES):
            level += weights[feature * HIDDEN + unit] * features[unsigned(row * FEATURES + feature)]
        total += weights[OUTPUT * HIDDEN + unit] * max(level, np.float32(0))
    return float(total)
