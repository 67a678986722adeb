"""Noise and its accounting, both by OpenDP, under zero-concentrated differential privacy (zCDP).

OpenDP draws from a cryptographic generator that the operating system seeds. Nothing here takes a seed.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from math import ceil, log, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from opendp import combinators, domains, measurements, metrics
from opendp.mod import Measurement, binary_search, enable_features

from tempoloom.models.differential.release import Noisy

enable_features("contrib")

_UNITS = 2**16
"""Values are rounded to so many units per sensitivity, as the exact sampler adds whole numbers."""
_SLACK = 1.005
"""Sensitivities are raised by this, for the rounding of floating-point sums."""
_MARGIN = 1 + 1e-9
"""Keeps a scale that is found in floating point on the safe side of its share."""


def _gaussian(scale: float) -> Measurement:
    whole_numbers = domains.vector_domain(domains.atom_domain(T="i64"))
    return measurements.make_gaussian(whole_numbers, metrics.l2_distance(T=float), scale)


def _thresholded(scale: float, threshold: int) -> Measurement:
    counts = domains.map_domain(domains.atom_domain(T=str), domains.atom_domain(T="i64"))
    distance = metrics.l02inf_distance(metrics.absolute_distance(T="i64"))
    return measurements.make_gaussian_threshold(counts, distance, scale, threshold)


@cache
def _least_threshold(scale: float, votes: int, risk: float) -> int:
    def suffices(threshold: float) -> bool:
        return bool(_thresholded(scale, int(threshold)).map((votes, votes, votes))[1] <= risk)

    return int(binary_search(suffices, bounds=(votes, votes + ceil(20 * scale) + 2), T=int))


@cache
def rho_for(epsilon: float, delta: float) -> float:
    """The largest ρ that OpenDP converts to at most (ε, δ), to within a thousandth."""
    noise = _gaussian(1.0)
    converted = combinators.make_fix_delta(combinators.make_zCDP_to_approxDP(noise), delta)
    low, high = 0.0, sqrt(2 * epsilon) + 1e-3
    while high - low > 5e-4 * high:
        middle = (low + high) / 2
        low, high = (middle, high) if converted.map(middle)[0] <= epsilon else (low, middle)
    return float(noise.map(low))


class Budget:
    """A privacy filter: it refuses any measurement that would take the total beyond (ε, δ).

    Half of δ goes to the conversion from ρ, and half is the *risk* that a threshold or a bound fails.
    """

    def __init__(self, epsilon: float, delta: float) -> None:
        self.rho = rho_for(epsilon, delta / 2)
        self.risk = delta / 2
        self._rho_left, self._risk_left = Fraction(self.rho), Fraction(self.risk)

    @property
    def left(self) -> float:
        """The share of ρ that is not yet spent."""
        return float(self._rho_left) / self.rho

    def sigma(self, share: float) -> float:
        """The standard deviation of the noise that a share of ρ buys, at a sensitivity of 1."""
        return _MARGIN / sqrt(2 * share * self.rho)

    def add_noise(self, values: NDArray[Any], sensitivity: float, share: float) -> Noisy:
        unit = sensitivity / _UNITS
        distance = _SLACK * _UNITS + sqrt(values.size)  # rounding moves each difference by at most 1
        scale = distance * self.sigma(share)
        noise = _gaussian(scale)
        self._spend(noise.map(distance))
        noisy = noise(np.rint(values.ravel() / unit).astype(np.int64).tolist())
        return Noisy(values=[value * unit for value in noisy], shape=values.shape, sigma=scale * unit)

    def upper_bound(self, value: int, share: float, risk: float) -> int:
        """A number above a count of sensitivity 1, except with a chance of that share of the risk."""
        scale = self.sigma(share)
        noise = _gaussian(scale)
        self._spend(noise.map(1.0), risk * self.risk)
        # The discrete Gaussian is sub-Gaussian: P(noise ≤ -t) ≤ exp(-t² / 2 scale²).
        return int(noise([value])[0]) + ceil(scale * sqrt(-2 * log(risk * self.risk))) + 1

    def frequent(self, counts: Mapping[str, int], votes: int, share: float, risk: float) -> dict[str, int]:
        """The keys whose noisy counts pass a threshold, where a neighbour differs in so many `votes`."""
        scale, distance = votes * self.sigma(share), (votes, votes, votes)
        threshold = _least_threshold(scale, votes, risk * self.risk / _MARGIN)
        self._spend(*_thresholded(scale, threshold).map(distance))
        # OpenDP takes keys as C strings, which end at a NUL, so it gets their numbers instead.
        keys, numbered = list(counts), {str(number): count for number, count in enumerate(counts.values())}
        # OpenDP 0.16 accounts for counts above the threshold, but also releases those that equal it.
        passed = _thresholded(scale, threshold + 1)(numbered)
        return dict(sorted((keys[int(number)], count) for number, count in passed.items()))

    def _spend(self, rho: float, risk: float = 0) -> None:
        if rho > self._rho_left or risk > self._risk_left:
            raise RuntimeError("a measurement would exceed the privacy budget")
        self._rho_left -= Fraction(rho)
        self._risk_left -= Fraction(risk)
