"""Estimates of counts from noisy ones, under the prior that their logarithms are smooth."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from tempoloom.models.graph.arrays import Doubles

_ITERATIONS = 60


def differences(shape: Sequence[int], orders: Sequence[int], scale: float) -> Doubles:
    """The matrix that takes a table's differences, of one order along each axis, in units of `scale`."""
    factors = [np.diff(np.eye(size), order, axis=0) for size, order in zip(shape, orders, strict=True)]
    return np.asarray(reduce(np.kron, factors) / scale)


def smooth(noisy: Doubles, sigma: float, prior: Doubles, centre: Doubles | float = 0.0) -> Doubles:
    """The likeliest counts, if `prior` @ their logarithms is normal around `centre`, with unit variance."""
    seen, stiffness = noisy.ravel() / sigma, prior.T @ prior + 1e-6 * np.eye(noisy.size)

    def loss(logs: Doubles) -> float:
        return float(np.sum((np.exp(logs) - seen) ** 2) + np.sum((prior @ logs - centre) ** 2))

    logs = np.log(seen.clip(0.3))
    for _ in range(_ITERATIONS):  # Gauss-Newton, with the step halved until it helps
        counts, before = np.exp(logs), loss(logs)
        slope = counts * (counts - seen) + prior.T @ (prior @ logs - centre)
        step = np.linalg.solve(stiffness + np.diag(counts * (counts + (counts - seen).clip(0))), slope)
        step /= max(-step.min() / 3, 1)
        logs = next((new for k in range(12) if loss(new := logs - step / 2**k) < before), logs)
        if before - loss(logs) < 1e-3:
            break
    return np.asarray(sigma * np.exp(logs).reshape(noisy.shape))


def extent(noisy: Doubles, floor: float) -> int:
    """How many cells from the first on hold something: the prefix with the most in excess of `floor` each."""
    return int(np.argmax(np.cumsum(noisy - floor))) + 1
