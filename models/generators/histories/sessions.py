"""Recombining the histories of sources: their sizes, their sessions, their futures and their targets."""

import numpy as np
import polars as pl

from tempoloom.models.generators.histories import peers
from tempoloom.models.generators.histories.crossover import Sessions, crossed
from tempoloom.models.generators.histories.dealing import dealt, resized
from tempoloom.models.generators.histories.exchange import exchanged
from tempoloom.models.generators.histories.moments import Moments
from tempoloom.models.generators.histories.partners import choices_of, openers_of
from tempoloom.models.generators.histories.rows import BLANK, Calendar, Rows, codes, lives, sums
from tempoloom.models.generators.weave.recombination.noise import resample
from tempoloom.models.graph.arrays import Bools, Doubles, Ints, offsets, run_numbers, run_starts
from tempoloom.models.privacy.anonymity import MIN_NODES

UNKNOWN = 2**29
"""Rows without a source have one for each time, which is numbered from here on."""
BUSIEST = 20
"""The sources that lose whole moments to be as small as they are drawn. More lose more of the rows."""
FEW = 2
"""Rows that a source is not thinned for. Less would leave steps out of ordinary cases."""
ORDINARY = 0.95
"""The share of the sources, from the smallest on, that may have a twin."""
DEALT_AMONG = 32
"""The fewest like ties among which targets are dealt. More hide better, and blur a target's season."""
BUSY = 0.5
"""What a factor in a source's rows counts for against one in a tie's. More leaves it its own targets."""
SEASON = 4
"""What the whole log counts for in a tie's first and last time, against a factor of e in its weight."""


def recombined(
    rows: Rows,
    family: Ints,
    fixed: Bools,
    calendar: Calendar,
    rng: np.random.Generator,
    *,
    count: int,
    nodes: int,
    resize: bool = False,
) -> Rows:
    """Histories of which none is one of these, with `count` rows. New sources are numbered from `nodes` on.

    `family` and `fixed` are per kind: which kinds share their ties, and whether the kind decides the target.
    Real histories need to `resize` too.
    """
    if not rows.count or count <= 0:
        return Rows.joined([])
    rows = rows._replace(source=np.where(rows.source == BLANK, UNKNOWN + codes(rows.time), rows.source))
    rows = rows.take(np.lexsort((rows.target, family[rows.kind], rows.time, rows.source)))
    moment, owner = codes(rows.source, rows.time), codes(rows.source, family[rows.kind])
    choices, traits = choices_of(owner, moment, rows.target), _traits(rows, codes(owner, rows.target), rng)

    kept = _resized(rows.source, moment, rng) if resize else np.arange(rows.count)
    kept, source = _made_up(rows.source, kept, count, nodes, rng)
    donor = _donors(kept, rows.kind, rng)
    rows, traits = Rows(source, rows.target[donor], rows.time[kept], rows.kind[kept]), traits[donor]
    moment = codes(source, rows.time)
    stage = _stages(rows)
    moments = Moments.of(
        rows.take(np.lexsort((stage[rows.kind], moment))), moment, choices.weight[kept], calendar
    )
    sessions, session, time = crossed(moments, moments.source >= UNKNOWN, calendar, rng, drift=resize)
    source, known = np.full(len(sessions.source), BLANK), sessions.source < UNKNOWN
    if known.any():
        source[known] = exchanged(sessions.take(known), calendar, rng)
    source = np.where(known, source, sessions.source)[session]

    order = np.lexsort((moment, time[moment], source[moment]))
    rows = Rows(source[moment], rows.target, time[moment], rows.kind).take(order)
    owner, moment = codes(rows.source, family[rows.kind]), codes(rows.source, rows.time)
    opener, free = (
        openers_of(owner, moment, choices.take(kept[order]), rng),
        np.flatnonzero(~fixed[rows.kind]),
    )
    # The targets of the rows that open ties go to ties that are like the ones which they had.
    first, tie = np.unique(opener[free], return_inverse=True)
    wanted, kind = _traits(rows, opener, rng)[first], rows.kind[first]
    offered = rows.target[first[peers.matched(wanted, traits[order[first]], kind, rng)]]
    if resize and len(first):  # real targets exchange their futures too
        stop, weight = np.zeros(len(first), np.int64), np.bincount(tie)
        stop[tie] = rows.time[free]
        ties = Sessions(
            resized(offered, kind, rng), rows.time[first], stop, np.array([weight], np.float64), kind
        )
        offered = exchanged(ties, calendar, rng)
    rows.target[free] = dealt(rows.source[first], offered, wanted, kind, DEALT_AMONG, rng)[tie]
    rows = rows.take(np.lexsort((stage[rows.kind], moment)))
    return rows._replace(source=np.where(rows.source < UNKNOWN, rows.source, BLANK))


def _stages(rows: Rows) -> Doubles:
    """Per kind, how far through its source's history it comes, on average. That orders a moment's steps."""
    share = (pl.col("time").rank() - 0.5) / pl.len()
    place = pl.DataFrame(rows._asdict()).select(share.over("source")).to_series().to_numpy()
    return np.asarray(sums(rows.kind, place) / np.bincount(rows.kind).clip(1))


def _traits(rows: Rows, tie: Ints, rng: np.random.Generator) -> Doubles:
    """[row, trait]: about its tie's weight and season, how busy its source is, and whether that receives."""
    weight, source = np.bincount(tie).clip(1), codes(rows.source)
    season = lives(tie, rows.time, len(weight)) + peers.RANK_NOISE * rng.uniform(-1, 1, (len(weight), 1))
    busy = BUSY * (np.log(np.bincount(source))[source] + rng.normal(size=len(weight))[tie])
    return np.column_stack(
        [np.log(weight)[tie], SEASON * season[tie], busy, np.isin(rows.source, rows.target)]
    )


def _resized(source: Ints, moment: Ints, rng: np.random.Generator) -> Ints:
    """The rows, some left out and some twice, so that no large moment or source has its real size."""
    source, copies = codes(source), np.ones(len(moment), np.int64)
    size, total = np.bincount(moment), np.bincount(source)
    of_moment, of_source = (peers.blurred_sizes(each, rng) / each for each in (size, total))
    if (large := size[moment] >= MIN_NODES).any():
        weight = (of_moment[moment] * of_source[source])[large]
        copies[large] = resample(0 * moment[large], weight, np.array([large.sum()]), rng)
    busy = (total[source] >= np.sort(total)[-BUSIEST:][0]) & ((1 - of_source) * total > FEW)[source]
    copies[~large & busy & (rng.random(len(size))[moment] > of_source[source])] = 0
    return np.repeat(np.arange(len(moment)), copies)


def _donors(kept: Ints, kind: Ints, rng: np.random.Generator) -> Ints:
    """Per kept row, the one whose target it offers. A second copy offers that of a row which was left out."""
    donor, again = kept.copy(), ~pl.Series(kept).is_first_distinct().to_numpy()
    lost = np.flatnonzero(np.bincount(kept, minlength=len(kind)) == 0)
    for each in np.unique(kind[lost]):
        takers, given = (
            np.flatnonzero(again & (kind[kept] == each)),
            rng.permutation(lost[kind[lost] == each]),
        )
        donor[takers[: len(given)]] = given[: len(takers)]
    return donor


def _made_up(source: Ints, kept: Ints, count: int, nodes: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """As nearly as can be `count` rows, and their sources, in order. Whole sources go, or get new twins."""
    starts, lacking = run_starts(source[kept]), count - len(kept)
    size, owner = np.diff(starts), source[kept[starts[:-1]]]
    copies = np.ones(len(size), np.int64)
    ordinary = size <= np.quantile(size, ORDINARY)
    order = np.argsort(rng.exponential(size=len(size)) / size)  # the larger first, on the whole
    order = np.tile(order[ordinary[order]], 1 + max(lacking, 0) // size[ordinary].sum())
    taken = np.searchsorted(size[order].cumsum(), abs(lacking), "right")
    left = abs(lacking) - size[order[:taken]].sum()
    last = order[taken:][size[order[taken:]] <= left]
    np.add.at(copies, np.append(order[:taken], last[np.argsort(-size[last])[:1]]), np.sign(lacking))

    own = np.repeat(np.arange(len(size)), copies if copies.any() else 1)
    twin = np.diff(own, prepend=-1) == 0
    new = np.where(owner[own] < UNKNOWN, nodes, 2 * UNKNOWN) + np.cumsum(twin) - 1
    sources = np.where(twin, new, owner[own])
    order = np.argsort(sources)
    ends = offsets(size[own[order]])
    run = run_numbers(ends)
    return kept[starts[own[order]][run] + np.arange(len(run)) - ends[run]], sources[order][run]
