"""Taste: which targets the same sources choose, and which they choose one after the other.

Each target that enough sources have gets a few latent factors. Nothing is kept of any source.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator, eigsh

from tempoloom.models.generators.histories.rows import BLANK, Rows, codes
from tempoloom.models.graph.arrays import Doubles, Ints, Singles, firsts
from tempoloom.models.privacy.anonymity import MIN_NODES

MOST_FACTORS, SOURCES_PER_FACTOR = 56, 24
"""More factors keep finer tastes, and come nearer to describing single sources."""
BEYOND_CHANCE = 1.05
"""A factor's eigenvalue is so many times the one of its rank in a shuffle (Horn's parallel analysis)."""
TRUST = {"hidden": 0.86, "public": 0.95}
"""The share of the real covariance that is aimed at, as the factors were fitted to its chance part too.
Hidden targets are cut down in size, so the same share would take sharper choices."""
SEQUELS = 1.2
"""The most factors of sequels, for each of the others."""
DAMPING = 10
"""Ties that are added to a target's own when it is weighed, so that few sources do not make a factor."""
_SHIFT = 0.01
"""Of eigenvalues while they are sought. More makes the small ones less exact."""
SHARED_POWER, SEQUEL_POWER = 0.1, 0.5
"""A target's weight falls with this power of its ties. More tells more of rare targets, and who had them."""


class Ties(NamedTuple):
    """In the order of sources, which are numbered from 0, and of the times when they opened them."""

    source: Ints
    target: Ints

    @classmethod
    def of(cls, rows: Rows, rng: np.random.Generator) -> Self:
        """The rows of a moment come in random order, as a file may list them by id."""
        rows = rows.take(rows.target != BLANK)
        source = codes(rows.source, rows.time * (rows.source == BLANK))
        order = np.lexsort((rng.random(rows.count), rows.time, source))
        order = order[firsts(codes(source, rows.target)[order])]
        return cls(source[order], rows.target[order])

    @property
    def weights(self) -> Doubles:
        """Per source. Each then counts about equally, however many ties it has."""
        return 1 / np.sqrt(np.bincount(self.source) + MIN_NODES)

    @property
    def later(self) -> Ints:
        """The ties that follow another of their source."""
        return np.flatnonzero(np.diff(self.source) == 0) + 1

    def incidence(self, targets: int) -> sparse.csr_array:
        """[source, target]"""
        starts = np.append(0, np.bincount(self.source).cumsum())
        ones = np.ones(len(self.source), np.float32)
        return sparse.csr_array((ones, self.target, starts), (len(starts) - 1, targets))

    def profiles(self, shared: Singles) -> Doubles:
        """[source, factor]: the weighted sum over its targets."""
        return np.asarray(self.incidence(len(shared)) @ shared * self.weights[:, None])

    def succession(self, sequels: Singles) -> Doubles:
        """Per factor, its mean product over the ties that follow each other."""
        later, shape = self.later, (len(sequels),) * 2
        pairs = sparse.coo_array(
            (np.ones(len(later), np.float32), (self.target[later], self.target[later - 1])), shape
        )
        return np.asarray((pairs @ sequels * sequels).sum(axis=0, dtype=np.float64) / max(len(later), 1))


class Taste(NamedTuple):
    targets: Ints
    """Those with factors, in order. The tables have one more row, of zeros, for all others."""
    shared: Singles
    """[target, factor]: targets are near if the same sources have them."""
    sequels: Singles
    """[target, factor]: targets are near if one follows the other."""
    covariance: Doubles
    """Of the sources' `Ties.profiles`."""
    succession: Doubles

    @classmethod
    def of(cls, rows: Rows, rng: np.random.Generator, *, public: bool) -> Self:
        if not (rows.target != BLANK).any():
            return cls.none()
        ties = Ties.of(rows, rng)
        targets = np.flatnonzero(np.bincount(ties.target) >= MIN_NODES)
        most = min(MOST_FACTORS, (ties.source[-1] + 1) // SOURCES_PER_FACTOR, len(targets) // 3 - 1)
        if most < 1:
            return cls.none()
        ties = ties._replace(target=cls.none()._replace(targets=targets).places(ties.target))
        shared, sequels = (
            _factors(likeness, power, ties, len(targets), count, rng)
            for likeness, power, count in (
                (_shared, SHARED_POWER, most),
                (_successive, SEQUEL_POWER, min(int(SEQUELS * most), MOST_FACTORS)),
            )
        )
        profiles = ties.profiles(shared)
        return cls(
            targets,
            shared,
            sequels,
            TRUST["public" if public else "hidden"] * profiles.T @ profiles / len(profiles),
            ties.succession(sequels),
        )

    @classmethod
    def none(cls) -> Self:
        empty = np.zeros((1, 0), np.float32)
        return cls(np.zeros(0, np.int64), empty, empty, np.zeros((0, 0)), np.zeros(0))

    @property
    def factors(self) -> int:
        return int(self.shared.shape[1] + self.sequels.shape[1])

    def places(self, target: Ints) -> Ints:
        """The rows of these targets in the tables."""
        place = np.searchsorted(self.targets, target)
        return np.where(np.append(self.targets, BLANK)[place] == target, place, len(self.targets))


def _shared(ties: Ties, targets: int) -> LinearOperator:
    weighted = aslinearoperator(sparse.diags_array(ties.weights) @ ties.incidence(targets))
    return weighted.T @ weighted


def _successive(ties: Ties, targets: int) -> LinearOperator:
    pairs = ties.target[ties.later], ties.target[ties.later - 1]
    counts = sparse.csr_array((np.ones(len(pairs[0])), pairs), (targets, targets))
    return aslinearoperator(counts + counts.T)


def _leading(matrix: LinearOperator, count: int, start: Doubles) -> tuple[Doubles, Doubles]:
    """The largest eigenvalues and their vectors. They are found shifted, as 0 meets no relative tolerance."""
    shifted = matrix + aslinearoperator(_SHIFT * sparse.eye_array(len(start)))
    values, vectors = eigsh(shifted, count, which="LA", v0=start, tol=1e-2)
    return values - _SHIFT, vectors


def _factors(
    likeness: Callable[[Ties, int], LinearOperator],
    power: float,
    ties: Ties,
    targets: int,
    most: int,
    rng: np.random.Generator,
) -> Singles:
    """The leading eigenvectors but the first, which is popularity. Over ties, each is standardised."""
    degree = np.bincount(ties.target, minlength=targets + 1)
    weight = np.append((degree[:-1] + DAMPING) ** -power, 0)
    scale, start = aslinearoperator(sparse.diags_array(weight)), rng.random(targets + 1)
    (real, vectors), (by_chance, _) = (
        _leading(scale @ likeness(each, targets + 1) @ scale, most + 1, start)
        for each in (ties, ties._replace(target=rng.permutation(ties.target)))
    )
    evident = (
        np.cumprod(
            (real > BEYOND_CHANCE * np.maximum(by_chance, 0) + 1e-6)[::-1] | (np.arange(most + 1) == 0)
        )
        > 0
    )
    factors = vectors[:-1, ::-1][:, evident & (evident.sum() > 1)] * weight[:-1, None]
    factors -= degree[:-1] @ factors / degree[:-1].sum()
    factors /= np.sqrt(degree[:-1] @ factors**2 / degree.sum())
    return np.ascontiguousarray(np.pad(factors, ((0, 1), (0, 0))), np.float32)
