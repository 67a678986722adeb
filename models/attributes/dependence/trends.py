"""How a latent rises or falls with other quantities: earlier columns, activity, tie weight and time."""

import numpy as np

from tempoloom.models.attributes.rows import Rows, affordable, at_most
from tempoloom.models.graph.arrays import Bools, Floats, Ints

Trends = dict[str, float]
"""A slope per feature, which is standardised within each cell."""

MOST_TRENDS = 8
SIGMAS = 3
"""How far from chance a trend must be."""
NEGLIGIBLE = 1e-4
PROBIT_ROWS = 20_000
PROBIT_STEPS = 12


def learn(scores: Floats, table: Rows, rows: Ints, cell: Ints, *, binary: bool) -> Trends:
    """Slopes for a latent of variance 1, from the normal scores that the rows show."""
    if not binary:  # a rare label has no rows to spare
        some = at_most(np.arange(len(rows)))
        scores, rows, cell = scores[some], rows[some], cell[some]
    names = _select(scores, table, rows)
    if not names:
        return {}
    design = np.array([_standardised(table.known[name].scores(rows), cell) for name in names], np.float32)
    weights = table.influence[rows]
    slopes = _probit(design, scores > 0, cell, weights) if binary else _least_squares(design, scores, weights)
    slopes /= max(1, (slopes @ design).std())
    return dict(zip(names, slopes.tolist(), strict=True))


def apply(trends: Trends, table: Rows, rows: Ints, cell: Ints) -> Floats:
    terms = (slope * _standardised(table.known[name].scores(rows), cell) for name, slope in trends.items())
    return sum(terms, np.zeros(len(rows)))


def _select(scores: Floats, table: Rows, rows: Ints) -> list[str]:
    """Forward selection: add the feature that explains most of what is left, while that is beyond doubt."""
    views = {name: view for name, view in table.known.items() if view.feature.measure}
    some = affordable(np.arange(len(rows)), len(views))
    rows = rows[some]
    evidence = np.array([min(view.feature.sample_size or len(rows), len(rows)) for view in views.values()])
    weights = (table.influence[rows] / table.influence[rows].sum()).astype(np.float32)
    vectors = np.array([scores[some], *(view.scores(rows) for view in views.values())], np.float32)
    vectors -= (vectors @ weights)[:, None]
    vectors *= np.sqrt(weights)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + 1e-9)[:, None]
    residual, candidates = vectors[0], vectors[1:]
    unused = np.ones(len(views))  # the share of each candidate that the chosen ones do not span
    chosen: dict[int, Floats] = {}
    while len(chosen) < MOST_TRENDS and (left := residual @ residual) > NEGLIGIBLE:
        gains = (unused > NEGLIGIBLE) * (candidates @ residual) ** 2 / np.maximum(unused, NEGLIGIBLE) / left
        gains[gains * evidence < SIGMAS**2] = 0
        best = int(gains.argmax())
        if gains[best] < NEGLIGIBLE:
            break
        axis = candidates[best] - sum((candidates[best] @ other) * other for other in chosen.values())
        chosen[best] = axis = axis / np.linalg.norm(axis)
        residual -= (residual @ axis) * axis
        unused -= (candidates @ axis) ** 2
    return [list(views)[index] for index in chosen]


def _least_squares(design: Floats, scores: Floats, weights: Floats) -> Floats:
    weights = weights / weights.sum()
    weighted = (design - (design @ weights)[:, None]) * weights
    slopes = np.linalg.lstsq(weighted @ design.T, weighted @ scores, rcond=1e-4)[0]
    return np.asarray(slopes / np.mean(scores**2))  # coarse values shrink a slope so (Stein's lemma)


def _probit(design: Floats, upper: Bools, cell: Ints, weights: Floats) -> Floats:
    """Fisher scoring. Least squares would overstate the slopes of a rare label many times over."""
    from scipy.special import ndtr, ndtri

    base = ndtri(np.bincount(cell, upper)[cell] / np.bincount(cell)[cell])
    thinned = [(side, len(side) // PROBIT_ROWS + 1) for side in map(np.flatnonzero, (upper, ~upper))]
    rows = np.concatenate([side[::stride] for side, stride in thinned])
    weights = np.concatenate([stride * weights[side[::stride]] for side, stride in thinned])
    x, y, base = np.vstack([np.ones(len(rows)), design[:, rows]]), upper[rows], base[rows]
    slopes = np.zeros(len(x))
    for _ in range(PROBIT_STEPS):
        z = np.clip(base + slopes @ x, -6, 6)
        chance, density = ndtr(z), np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        leverage = weights * density / (chance * (1 - chance))
        information = (x * leverage * density) @ x.T + np.eye(len(x))  # with a standard normal prior
        step = np.linalg.solve(information, x @ (leverage * (y - chance)) - slopes)
        slopes += step / max(1, np.abs(step @ x).max() / 2)
    return np.asarray(slopes[1:] / np.sqrt(1 + (slopes[1:] @ design).var()))


def _standardised(x: Floats, cell: Ints) -> Floats:
    sizes = np.maximum(np.bincount(cell), 1)
    centred = x - (np.bincount(cell, x) / sizes)[cell]
    result: Floats = centred / np.sqrt(np.bincount(cell, centred**2) / sizes + 1e-12)[cell]
    return result
