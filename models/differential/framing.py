"""The first questions: whether the log is large enough, and its grid, its period and its sides."""

from math import ceil, floor

import numpy as np

from tempoloom.models.differential import statistics
from tempoloom.models.differential.questions import Answers, Question
from tempoloom.models.differential.release import Noisy
from tempoloom.models.differential.smoothing import extent
from tempoloom.models.differential.statistics import DAY, STEPS
from tempoloom.models.differential.structure import both_roles
from tempoloom.models.differential.ties import MOST_STEPS, Frame
from tempoloom.models.graph.arrays import Doubles

COUNT_SHARE = 0.01
FEWEST = 6
"""The least noisy count of ties, in standard deviations of its noise. With fewer no period can be found."""
_MOST_SHARE = 0.04
"""Of one question here. A large log needs far less."""
_MAGNITUDES: Doubles = np.concatenate([-(2.0 ** np.arange(62, -21, -2)), 2.0 ** np.arange(-20, 63, 2)])
_ZOOMS, _ZOOM_CELLS = 7, 32
_REACH = 2 ** np.arange(-1, 34, 0.5)
"""In widths of the core."""
_NEAR, _FAR_SHARE = 2**10, 0.02
"""Beyond this reach, a cell counts only with that share of the ties. Less would admit mistyped years."""


def find_frame(answers: Answers, tables: dict[str, Noisy]) -> Frame | None:
    """None if there are too few ties. The answers that are needed later go into `tables`."""
    count = tables["ties"] = answers.ask(statistics.tie_count(), COUNT_SHARE)
    ties = count.value
    if ties < FEWEST * count.sigma:
        return None

    def ask(question: Question, precision: float, most: float = _MOST_SHARE) -> Noisy:
        """With noise of that share of the ties, if it can be afforded."""
        share = (question.sensitivity * answers.sigma(1) / (precision * ties)) ** 2
        return answers.ask(question, min(share, most))

    grids = ask(statistics.grids(), 1 / 18).table
    step = float(STEPS[np.argmax(grids >= min(0.3 * ties, grids.max()))])

    edges = _MAGNITUDES
    for _ in range(_ZOOMS):
        low, high = _core(ask(statistics.first_times(edges), 1 / 25).table, 0.4 * ties)
        found = high - low >= 4 and edges is not _MAGNITUDES
        edges = np.linspace(edges[low], edges[high], _ZOOM_CELLS + 1)
        if found or edges[-1] - edges[0] <= 2 * step:
            break
    # In much noise the period's ends need wider cells, and more of the budget, to show at all.
    faint = ties < 30 * answers.sigma(_MOST_SHARE)
    centre = (edges[0] + edges[-1]) / 2
    distances = max(edges[-1] - edges[0], step) * np.append(0, widths := _REACH[:: 1 + faint])
    reach = ask(statistics.reach(centre, distances), 1 / 1000, _MOST_SHARE * (1 + faint))
    before, after = (distances[_cells_held(side, widths, reach.sigma, ties)] for side in reach.table)
    start, stop, offset = centre - before, centre + after, 0.0

    if step < DAY < (stop - start) / 2:
        hours = tables["hours"] = ask(statistics.activity(24, lambda time: time % DAY // 3600, 2), 1 / 1000)
        table = hours.table
        busiest = (table + np.roll(table, 1)).max()  # summer time spreads a zone's midnights over two hours
        if step >= 900 and busiest > max(0.9 * table.sum() - 9 * hours.sigma, 0.35 * ties):
            step, offset = DAY, 3600.0 * int(table.argmax())
        else:  # days begin at the quietest hour
            quiet = 3600 * int(np.argmin(table + np.roll(table, 1) + np.roll(table, -1)))
            start -= (start - quiet) % DAY
    while stop - start > step * (MOST_STEPS - 2) or step < 4 * np.spacing(max(-start, stop)):
        step *= 10
    start = offset + step * floor((start - offset) / step)

    two_sided = answers.two_sided
    if two_sided is None:
        roles = ask(both_roles(), 1 / 100)
        two_sided = roles.value < 3 * roles.sigma
    return Frame(start=start, step=step, steps=ceil((stop - start) / step) + 1, two_sided=two_sided)


def _cells_held(noisy: Doubles, widths: Doubles, sigma: float, ties: float) -> int:
    """How many cells on one side of the core are in the period. A further cell must show more clearly."""
    near = widths < _NEAR
    beyond_silence = np.flatnonzero(noisy > max(5 * sigma, _FAR_SHARE * ties))
    held = extent(noisy[near], sigma * (0.4 + 0.3 * np.log2(2 * widths[near])))
    return max(held, int(beyond_silence.max(initial=0)) + 1)


def _core(noisy: Doubles, mass: float) -> tuple[int, int]:
    """The shortest run of cells that holds so much, or else all of them."""
    total = np.concatenate([[0], noisy.cumsum()])
    for length in range(1, len(noisy)):
        sums = total[length:] - total[:-length]
        if sums.max() >= mass:
            return int(sums.argmax()), int(sums.argmax()) + length
    return 0, len(noisy)
