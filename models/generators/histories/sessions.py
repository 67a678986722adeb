"""Recombining the histories of sources: their sizes, their sessions, their futures and their targets."""

from collections.abc import Callable

import numpy as np
import polars as pl

from tempoloom.models.generators.histories import peers
from tempoloom.models.generators.histories.choosing import Traits
from tempoloom.models.generators.histories.crossover import Sessions, crossed
from tempoloom.models.generators.histories.dealing import dealt, resized
from tempoloom.models.generators.histories.exchange import exchanged
from tempoloom.models.generators.histories.moments import Moments
from tempoloom.models.generators.histories.partners import choices_of, openers_of
from tempoloom.models.generators.histories.rows import BLANK, Calendar, Rows, codes, lives, sums
from tempoloom.models.generators.histories.state import Facts
from tempoloom.models.generators.weave.recombination.noise import resample
from tempoloom.models.graph.arrays import Doubles, Ints, offsets, run_numbers, run_starts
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
OFFERS, DOUBT = 2, 10
"""The times that public targets are offered, and the events added to two sizes before they are compared."""
SEASONS = slice(1, 3)
"""The `_traits` that are times."""

Choose = Callable[[Ints, Ints, Traits, Ints], Ints]
"""Gives ties targets that suit them, from their sources, targets, traits and kinds."""


def recombined(
    rows: Rows,
    facts: Facts,
    calendar: Calendar,
    rng: np.random.Generator,
    *,
    count: int,
    nodes: int,
    choose: Choose | None,
) -> Rows:
    """Histories of which none is one of these, with `count` rows. New sources are numbered from `nodes` on.

    Real histories have no taste to `choose` by, and are resized too.
    """
    if not rows.count or count <= 0:
        return Rows.joined([])
    family, real = facts.family, choose is None
    rows = rows._replace(source=np.where(rows.source == BLANK, UNKNOWN + codes(rows.time), rows.source))
    rows = rows.take(np.lexsort((rows.target, family[rows.kind], rows.time, rows.source)))
    moment, owner = codes(rows.source, rows.time), codes(rows.source, family[rows.kind])
    choices, traits = choices_of(owner, moment, rows.target), _traits(rows, codes(owner, rows.target), rng)

    kept = _resized(rows.source, moment, rng) if real else np.arange(rows.count)
    kept, source = _made_up(rows.source, kept, count, nodes, rng)
    donor = _donors(kept, rows.kind, rng)
    rows, traits = Rows(source, rows.target[donor], rows.time[kept], rows.kind[kept]), traits[donor]
    moment = codes(source, rows.time)
    stage = _stages(rows)
    moments = Moments.of(
        rows.take(np.lexsort((stage[rows.kind], moment))), moment, choices.weight[kept], calendar
    )
    sessions, session, time = crossed(moments, moments.source >= UNKNOWN, calendar, rng, real=real)
    source, known = np.full(len(sessions.source), BLANK), sessions.source < UNKNOWN
    if known.any():
        source[known] = exchanged(sessions.take(known), calendar, rng)
    source = np.where(known, source, sessions.source)[session]

    order = np.lexsort((moment, time[moment], source[moment]))
    rows = Rows(source[moment], rows.target, time[moment], rows.kind).take(order)
    owner, moment = codes(rows.source, family[rows.kind]), codes(rows.source, rows.time)
    opener = openers_of(owner, moment, choices.take(kept[order]), rng)
    rows = _with_targets(rows, opener, traits[order], facts, calendar, choose, rng)
    rows = rows.take(np.lexsort((stage[rows.kind], moment)))
    return rows._replace(source=np.where(rows.source < UNKNOWN, rows.source, BLANK))


def _with_targets(
    rows: Rows,
    opener: Ints,
    had: Doubles,
    facts: Facts,
    calendar: Calendar,
    choose: Choose | None,
    rng: np.random.Generator,
) -> Rows:
    """The targets of the old ties go to new ones with traits like those that they `had`."""
    free = np.flatnonzero(~facts.fixed[rows.kind])
    first, tie = np.unique(opener[free], return_inverse=True)
    wanted, kind, source = _traits(rows, opener, rng)[first], rows.kind[first], rows.source[first]
    hidden, old, weight = facts.public[kind].sum(axis=1) == 0, rows.take(free), np.exp(had[free, 0])
    for _ in range(1 if hidden.all() else OFFERS):  # a public target makes up for lighter ties with more
        donor = free[_offers(old, weight, kind, rng)]
        offered = rows.target[donor[peers.matched(wanted, had[donor], kind, rng)]]
        size = np.bincount(old.target + 1)
        got = np.bincount(offered[tie] + 1, minlength=len(size))
        weight *= np.where(hidden[tie], 1, ((got + DOUBT) / (size + DOUBT))[old.target + 1])
    if choose is None and hidden.any():  # real targets exchange their futures too
        stop, weight = np.zeros(len(first), np.int64), np.bincount(tie)
        stop[tie] = rows.time[free]
        ties = Sessions(
            resized(offered, kind, rng), rows.time[first], stop, np.array([weight], np.float64), kind
        )
        offered[hidden] = exchanged(ties.take(hidden), calendar, rng)
    target = dealt(source, offered, wanted, kind, DEALT_AMONG, rng)
    if choose:
        target = choose(source, target, Traits(wanted, SEASONS), kind)
    rows.target[free] = target[tie]
    return rows


def _offers(rows: Rows, weight: Doubles, kind: Ints, rng: np.random.Generator) -> Ints:
    """Per new tie of a `kind`, a row of an old one, which had this `weight`.

    They are a systematic sample of the old ties, so each target keeps its share of them.
    """
    order = np.lexsort((weight, rows.target, rows.kind))
    ties = 1 / weight[order]
    ends = np.cumsum(ties / sums(rows.kind[order], ties)[rows.kind[order]])  # each kind adds 1
    turn = pl.DataFrame({"kind": kind}).select(pl.int_range(pl.len()).over("kind")).to_series().to_numpy()
    share = (turn + rng.uniform(0.1, 0.9)) / np.bincount(kind)[kind]
    return np.asarray(order[np.searchsorted(ends, np.searchsorted(np.unique(rows.kind), kind) + share)])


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
    source = codes(source)
    size, total = np.bincount(moment), np.bincount(source)
    of_moment, of_source = (peers.blurred_sizes(each, rng) / each for each in (size, total))
    busy = (total >= np.sort(total)[-BUSIEST:][0]) & ((1 - of_source) * total > FEW)
    copies = 1 - (busy[source] & (rng.random(len(size))[moment] > of_source[source]))
    if (large := (size[moment] >= MIN_NODES) & (copies > 0)).any():
        weight = (of_moment[moment] * np.where(busy, 1, of_source)[source])[large]
        copies[large] = resample(0 * moment[large], weight, np.array([round(weight.sum())]), rng)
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
