"""From noisy tables to the distributions that they most likely came from."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression, least_squares

from tempoloom.models.differential.release import Noisy
from tempoloom.models.differential.smoothing import differences, extent, smooth
from tempoloom.models.differential.statistics import DAY, LOOP, MUTUAL, ONE_WAY, WEIGHTS, cell_of
from tempoloom.models.differential.ties import Frame
from tempoloom.models.graph.arrays import Doubles, Ints

_GOLDEN = (5**0.5 - 1) / 2
_HALF_OCTAVES = np.unique(np.rint(2 ** np.arange(0, 20.5, 0.5))).astype(np.int64)
_BENDS = [5, 20], [-0.025, -0.085]
"""The usual second difference of a heavy tail's log counts, at two cells. It ends a tail in the noise."""
_MOST_HOURS = 500_000
_RAKINGS = 10
"""Rounds of fitting the trend and the hours in turn. The hours, which have far less noise, come last."""


def quantiles(counts: Doubles, edges: Ints, shares: Doubles) -> Ints:
    """Whole numbers from a histogram whose cells are even on a logarithmic scale."""
    total = np.concatenate([[0], counts.cumsum()])
    logs = np.interp(shares * total[-1], total, np.log(edges + 0.5))
    return np.asarray(np.floor(np.exp(logs) - 0.5 + 1e-9).clip(edges[0], edges[-1] - 1), np.int64)


def spread(shares: Doubles) -> Ints:
    """A choice per row of shares, such that any run of rows has about the right numbers of each."""
    draw = np.arange(1, len(shares) + 1) * _GOLDEN % 1
    return np.asarray((draw[:, None] > shares.cumsum(axis=1)[:, :-1]).sum(axis=1))


def weights(noisy: Noisy) -> Ints:
    """The weights of all ties, in rising order."""
    size, cells = len(_HALF_OCTAVES) - 1, np.arange(len(_HALF_OCTAVES) - 3)
    scale = np.interp(cells, [0, 2, 5], [1.5, 0.4, 0.05])
    prior = differences([size], [2], 1) / scale[:, None]
    centre = prior @ np.log(np.diff(np.log(_HALF_OCTAVES - 0.5))) + np.interp(cells, *_BENDS) / scale
    pool = np.eye(len(WEIGHTS))[cell_of(_HALF_OCTAVES[:-1], WEIGHTS)].T
    counts = smooth(noisy.table, noisy.sigma, prior, centre, pool)
    # A heavy class above two empty ones is far likelier to be noise, and would multiply the events.
    joined = np.convolve(noisy.table, [0, 1, 1])[:-2] > 4 * noisy.sigma
    needed = np.minimum(np.where(joined, 3, 5) * noisy.sigma, noisy.table.max())
    clear = np.flatnonzero(noisy.table >= needed)[-1]
    for k, cell in enumerate(np.flatnonzero(pool[clear + 1 :].any(axis=0))):  # a made-up tail costs the most
        counts[cell] = min(counts[cell], counts[cell - 1] * 0.72 * 0.97**k)
    for light in (1, 2):  # many logs have a tie once only, or once each way
        if not _stands_out(noisy.table[light:], noisy.sigma, 2.5 + light / 2):
            counts[light:] = 0
    ties = max(round(counts.sum()), 1)
    return quantiles(counts, _HALF_OCTAVES, (np.arange(ties) + 0.5) / ties)


def kinds(noisy: Noisy, turns: bool, loops: bool) -> Doubles:
    table, counts = noisy.table, np.zeros(noisy.shape)
    pairs, rest = table[1:, :LOOP], (len(table) - 1, 2)
    prior = np.vstack([differences(rest, [1, 1], 1), differences(rest, [2, 0], 3)])
    counts[0, ONE_WAY], counts[1:, :LOOP] = max(table[0, ONE_WAY], 1), smooth(pairs, noisy.sigma, prior)
    if not (turns and _stands_out(table[1:, MUTUAL], noisy.sigma)):
        counts[:, ONE_WAY], counts[:, MUTUAL] = counts.sum(axis=1), 0
    if loops and _stands_out(table[:, LOOP], noisy.sigma):
        counts[:, LOOP] = np.where(table[:, LOOP] > 2 * noisy.sigma, table[:, LOOP], 0)
    counts += 1e-9 * np.eye(3)[ONE_WAY]
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _stands_out(noisy: Doubles, sigma: float, sigmas: float = 3.5) -> bool:
    return bool(max(noisy.max(), noisy.sum() / np.sqrt(len(noisy))) > sigmas * sigma)


def by_class(noisy: Noisy, edges: Ints) -> Doubles:
    """[class, cell, ...]: a histogram of durations for each class. Neighbouring classes have like shapes."""
    shape, others = noisy.shape, [0] * (len(noisy.shape) - 2)
    prior = [
        differences(shape, [0, 2, *others], 1.2),
        differences(shape, [1, 1, *others], 0.5),
        differences(shape, [1, 0, *others], 4),
    ]
    if shape[2:] == (2,):
        prior += [differences(shape, [0, 1, 1], 0.8), differences(shape, [1, 0, 1], 0.5)]
    stacked = np.vstack(prior)
    widths = np.log(np.diff(np.log(edges + 0.5))).reshape(-1, *[1] * len(others))
    counts = smooth(noisy.table, noisy.sigma, stacked, stacked @ np.broadcast_to(widths, shape).ravel())
    if not _stands_out(noisy.table[:, 0].ravel(), noisy.sigma) and shape[1] > 1:
        counts[:, 0] = 0  # many logs never have a tie twice in one step
    return counts


def births(noisy: Noisy) -> Doubles:
    prior = [differences(noisy.shape, orders, scale) for orders, scale in (([0, 1], 0.6), ([1, 1], 0.3))]
    return smooth(noisy.table, noisy.sigma, np.vstack(prior))


def degrees(noisy: Noisy, columns: int, ends: int) -> Ints:
    """Degrees that add up to `ends`, from a smooth curve of how many nodes reach each."""
    if ends == 0:
        return np.zeros(0, np.int64)
    at_least, beyond = noisy.table[:columns], isotonic_regression(noisy.table[columns:], increasing=False).x
    hubs = np.rint(columns + beyond[beyond > 4 * noisy.sigma])
    top = int(columns + max(beyond[0], 0) + 2 * noisy.sigma) + 1
    degree, rank = np.arange(1, top + 1), np.arange(len(beyond)) + 0.5
    knots = np.log(np.unique(np.geomspace(1, top + 1, 2 + int(2 * np.log2(top + 1))).round()))
    spacing = np.diff(knots)

    def curve(slopes: Doubles) -> Doubles:
        """From the log of the number of nodes, and the logs of how steeply it falls between knots."""
        falls = np.concatenate([[0], np.cumsum(np.exp(slopes[1:].clip(max=5)) * spacing)])
        return np.asarray(np.exp(min(slopes[0], 25) - np.interp(np.log(degree), knots, falls)))

    def misfit(slopes: Doubles) -> Doubles:
        counts = curve(slopes)
        largest = np.interp(-np.log(rank), -np.log(counts + 1e-300), degree + 0.5, left=0)
        seen = np.concatenate([counts[:columns], (largest - columns).clip(0), [counts.sum() / 4]])
        bends = (np.diff(slopes[1:]) - 0.6 * spacing[1:]) / (0.5 * np.sqrt(spacing[1:]))
        return np.concatenate([(seen - np.append(noisy.table, ends / 4)) / noisy.sigma, bends])

    rough = isotonic_regression(at_least, increasing=False).x.clip(1)
    rough = np.interp(knots, np.log([*degree[:columns], top + 1]), np.log([*rough, 0.5]))
    start = np.concatenate([rough[:1], np.log((-np.diff(rough) / spacing).clip(0.1, 10))])
    counts = curve(least_squares(misfit, start, max_nfev=40, ftol=1e-4).x)
    nodes = int(np.clip(round(counts[0]), min(2, ends), ends))
    found = np.searchsorted(-counts, -(np.arange(nodes) + 0.5)).clip(1).astype(np.float64)
    found[: len(hubs)] = hubs[:nodes]
    extra = np.sort(found)[::-1] - 1 + 1e-9
    return np.asarray(
        1 + np.diff(np.rint(extra.cumsum() * (ends - nodes) / extra.sum()), prepend=0), np.int64
    )


class Activity(NamedTuple):
    """The share of the events that have happened by some times, in steps."""

    times: Doubles
    shares: Doubles

    def time_at(self, share: NDArray[Any]) -> Doubles:
        return np.asarray(np.interp(share, self.shares, self.times))

    def share_by(self, time: NDArray[Any]) -> Doubles:
        return np.asarray(np.interp(time, self.times, self.shares))


def activity(tables: dict[str, Noisy], frame: Frame, width: int, day: int) -> Activity:
    """A trend by cells of `width` steps, shaped within each by the weekday, and raked to the hours."""
    noisy = tables["trend"]
    trend, clear = _rhythm(noisy, 0.7), np.flatnonzero(noisy.table >= min(4 * noisy.sigma, noisy.table.max()))
    floor = min(1.5 * noisy.sigma, 0.25 * trend.mean())  # in much noise, a faint cell may hold a usual share
    stop = clear[-1] + extent(noisy.table[clear[-1] :], floor)
    start = clear[0] + 1 - extent(noisy.table[clear[0] :: -1], floor)
    times = np.arange(start, stop + 1) * width
    hourly = "hours" in tables and day > 1
    if day and (piece := max(day // 24, 1) if hourly else day) * _MOST_HOURS > frame.steps:
        past_the_hour = round((frame.start + times[0] * frame.step) % 3600 / frame.step) * hourly
        times = np.union1d(times, np.arange(times[0] - past_the_hour, times[-1], piece).clip(times[0]))
    times = np.unique(times.clip(max=frame.steps))
    rate, cell = np.diff(times).astype(np.float64), times[:-1] // width
    if "weekdays" in tables:
        rate *= _rhythm(tables["weekdays"], 0.7)[times[:-1] // day % 7]
    margins = [(cell, trend)]
    if hourly:
        hour = ((frame.start + (times[:-1] + 0.5) * frame.step) % DAY // 3600).astype(np.int64)
        margins.append((hour, _rhythm(tables["hours"], 0.7)))
    for part, counts in margins * _RAKINGS:
        rate *= counts[part] / np.bincount(part, rate)[part]
    return Activity(times.astype(np.float64), np.concatenate([[0], rate.cumsum() / rate.sum()]))


def _rhythm(noisy: Noisy, scale: float) -> Doubles:
    """Counts over time. Cells that are lost in the noise share what they hold in all, if anything."""
    counts = smooth(noisy.table, noisy.sigma, differences(noisy.shape, [1], scale))
    faint = counts < min(1.5 * noisy.sigma, 0.25 * counts.mean())
    if faint.any():
        sure = noisy.table[faint].sum() - noisy.sigma * np.sqrt(faint.sum())
        counts[faint] *= np.clip(sure / counts[faint].sum(), 1e-3, 1)
    return counts
