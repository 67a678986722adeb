"""Estimates of counts from noisy ones, under the prior that their logarithms are smooth."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from tempoloom.models.graph.arrays import Doubles

_ITERATIONS = 60


def differences(shape: Sequence[int], orders: Sequence[int], scale: float) -> Doubles:
    """The matrix that takes a table's differences, of one order along each axis, in units of `scale`."""
    factors: list[Any] = [
        np.diff(np.eye(size), order, axis=0) for size, order in zip(shape, orders, strict=True)
    ]
    return np.asarray(reduce(np.kron, factors) / scale)


def smooth(
    noisy: Doubles, sigma: float, prior: Doubles, centre: Doubles | float = 0.0, pool: Doubles | None = None
) -> Doubles:
    """The likeliest counts, if `prior` @ their logarithms is normal around `centre`, with unit variance.

    With `pool`, what was measured is `pool` @ the counts.
    """
    shape, pool = (noisy.shape, np.eye(noisy.size)) if pool is None else (pool.shape[1:], pool)
    seen, stiffness = noisy.ravel() / sigma, prior.T @ prior + 1e-6 * np.eye(pool.shape[1])

    def loss(logs: Doubles) -> float:
        return float(np.sum((pool @ np.exp(logs) - seen) ** 2) + np.sum((prior @ logs - centre) ** 2))

    logs, together = pool.T @ np.log(seen.clip(0.3) / pool.sum(axis=1)), pool.T @ pool
    for _ in range(_ITERATIONS):  # Newton's method on a positive curvature, with steps halved until they help
        counts, before = np.exp(logs), loss(logs)
        pull = counts * (pool.T @ (pool @ counts - seen))
        curvature = stiffness + together * np.outer(counts, counts) + np.diag(pull.clip(0))
        step = np.linalg.solve(curvature, pull + prior.T @ (prior @ logs - centre))
        step /= max(-step.min() / 3, 1)
        logs = next((new for k in range(12) if loss(new := logs - step / 2**k) < before), logs)
        if before - loss(logs) < 1e-3:
            break
    return np.asarray(sigma * np.exp(logs).reshape(shape))


def believed(excess: Doubles, sigma: Doubles, usual: Doubles) -> Doubles:
    """The likely truth of a noisy excess over chance, which has the `usual` size unless clearly more."""
    variance = np.maximum(usual**2, excess**2 - 4 * sigma**2)
    return np.asarray(excess * variance / (variance + sigma**2))


def extent(noisy: Doubles, floor: Doubles | float) -> int:
    """How many cells from the first on hold something: the prefix with the most in excess of `floor` each."""
    return int(np.argmax(np.cumsum(noisy - floor))) + 1
