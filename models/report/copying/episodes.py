"""Whether real labelled episodes come back: by their amounts, their dates, their pace or a rare shape."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from tempoloom.models.episodes import shapes
from tempoloom.models.episodes.finding import Episodes, find_episodes
from tempoloom.models.episodes.labels import commonest, table_of
from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.report.parts import Share
from tempoloom.models.report.views.arrays import spaced

OPENING = 4
"""Episodes are compared by their first so many events, and shorter ones down to 3 by all of theirs."""
NEAR, NEARER = 0.02, 0.1
"""A match agrees within this share, and within this share of the nearest other real episode's distance.

Larger shares would see through more blurring, and raise chance.
"""
PLAIN_ARCS, LARGEST_SHAPE = 4, 60
"""A shape that shrinks to so few arcs, like a fan or a cycle, names nobody. Large ones shrink slowly."""
MOST_EPISODES = 2_000
LEAST_CHANCE = 0.06
"""A few episodes of which none resembles another do not prove that chance is 0."""

EPISODES = Share(
    title="Episodes recognised",
    reading="The share of real labelled episodes that one in the network matches closely in amounts, dates "
    "or gaps, or in a rare shape. Chance is how often the other real episodes match one.",
    limit=0.02,
)


def recognised(real: EdgeLog, network: EdgeLog) -> Share | None:
    """None for a log without episodes of three events or more."""
    found = find_episodes(real)
    ours = [rows for rows in (found.rows() if found else []) if len(rows) >= 3]
    if found is None or not ours or found.label.name not in table_of(network, found.label.table):
        return None
    estimate, ours = len(ours) > MOST_EPISODES, [ours[index] for index in spaced(len(ours), MOST_EPISODES)]
    made = find_episodes(
        network, found.label.model_copy(update={"normal": commonest(found.label.column(network))})
    )
    theirs = [rows for rows in (made.rows() if made else []) if len(rows) >= 3]

    amounts = _amount_columns(real, network, found)
    back = _matched(real, ours, network, theirs, amounts) | _rare_shape_is_back(real, ours, network, theirs)
    among_real = _matched(real, ours, real, ours, amounts).mean()
    more = max(len(theirs) / len(ours), 1)  # more episodes match more often
    chance, missed = 1 - (1 - among_real) ** more, 1 - min(max(among_real, LEAST_CHANCE), 1 - LEAST_CHANCE)
    # The variance of the value, and that of a chance which is estimated from the real episodes alone.
    variance = missed**more * (1 - missed**more) + (more * missed ** (more - 1)) ** 2 * missed * (1 - missed)
    noise = (variance / len(ours)) ** 0.5
    figures = {"value": back.mean(), "shuffle": chance, "noise": noise}
    return EPISODES.model_copy(
        update={name: float(x) for name, x in figures.items()} | {"estimate": estimate}
    )


def _amount_columns(real: EdgeLog, network: EdgeLog, found: Episodes) -> list[str]:
    """Numbers that vary between episodes and among the other events, and are no keys or counters."""
    inside = pl.Series(found.episode >= 0)
    return [
        column.name
        for column in table_of(real, "events")
        if column.dtype.is_numeric()
        and column.name in table_of(network, "events")
        and column.filter(inside).n_unique() > 1
        and column.filter(~inside).n_unique() > 20
        and not (column.dtype.is_integer() and column.is_unique().all())
        and not column.drop_nulls().is_sorted()
    ]


def _matched(
    real: EdgeLog, ours: list[Ints], other: EdgeLog, theirs: list[Ints], amounts: list[str]
) -> Bools:
    """Per real episode, whether another one opens with nearly the same amounts, gaps or dates."""
    matched, lengths = np.zeros(len(ours), np.bool_), np.array([min(len(rows), OPENING) for rows in ours])
    step = max(int(np.gcd.reduce(np.diff(real.time))), 1)
    for length in np.unique(lengths):
        a, b = (np.array([rows[:length] for rows in each if len(rows) >= length]) for each in (ours, theirs))
        if len(b) == 0:
            continue
        # On a coarse clock, short gaps agree by chance.
        telling = (np.diff(real.time[a]) * NEAR > step / 2).sum(1) >= 2
        reaches = [NEAR * np.ptp(real.time[a], axis=1), np.where(telling, NEAR, -1), *[NEAR] * len(amounts)]
        for x, y, reach in zip(_traits(real, a, amounts), _traits(other, b, amounts), reaches, strict=True):
            # An episode is its own nearest. For chance, its nearest other one plays the network's.
            among_real = _distances(x, x, [2, 3]).T
            found, usual = among_real if other is real else (_distances(x, y, [1])[:, 0], among_real[0])
            matched[lengths >= length] |= (
                (found <= reach) & (found < NEARER * usual) & (lengths[lengths >= length] == length)
            )
    return matched


def _distances(points: Floats, others: Floats, ranks: list[int]) -> Floats:
    """[point, rank]: the largest difference in any one event to the neighbours of these ranks."""
    return np.asarray(KDTree(others).query(points, ranks, p=np.inf)[0])


def _traits(log: EdgeLog, rows: Ints, amounts: list[str]) -> Iterator[Floats]:
    """[episode, event]: the dates, and then traits on a log scale."""
    yield log.time[rows].astype(np.float64)
    yield np.log1p(np.diff(log.time[rows]))
    for name in amounts:
        values = table_of(log, "events")[name].cast(pl.Float64, strict=False).to_numpy()[rows]
        yield np.sort(
            np.arcsinh(np.nan_to_num(values).clip(-1e300, 1e300) * 100), axis=1
        )  # a logarithm with room for 0


def _rare_shape_is_back(real: EdgeLog, ours: list[Ints], network: EdgeLog, theirs: list[Ints]) -> Bools:
    def marks(log: EdgeLog, episodes: list[Ints]) -> list[int]:
        return [shapes.fingerprint(log.source[rows].tolist(), log.target[rows].tolist()) for rows in episodes]

    own, made = marks(real, ours), set(marks(network, theirs))
    counts = Counter(own)
    return np.array(
        [
            counts[mark] == 1 and mark in made and _is_intricate(real, rows)
            for mark, rows in zip(own, ours, strict=True)
        ]
    )


def _is_intricate(log: EdgeLog, rows: Ints) -> bool:
    shape = shapes.shape_of(log.source[rows].tolist(), log.target[rows].tolist())
    return len(set(shape)) > LARGEST_SHAPE or len(shapes.smallest(shape)) > PLAIN_ARCS
