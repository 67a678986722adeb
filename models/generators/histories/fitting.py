"""Fitting: which events of a table are series, sessions and follow-ups, and their recombination."""

import numpy as np
import polars as pl
import polars.selectors as cs
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tempoloom.models import progress
from tempoloom.models.attributes.public import people
from tempoloom.models.attributes.screen import Screen
from tempoloom.models.generators.hard_rules import HardRules
from tempoloom.models.generators.histories import flows, peers, sampling, series, sessions
from tempoloom.models.generators.histories.follow_ups import FollowUps, find_follow_ups
from tempoloom.models.generators.histories.gatherings import Gatherings
from tempoloom.models.generators.histories.kinds import Fitted, Kinds, is_usual, public_ends, rows_of
from tempoloom.models.generators.histories.rows import BLANK, Calendar, Rows, codes, lives
from tempoloom.models.generators.histories.state import Facts, Histories
from tempoloom.models.generators.histories.taste import Taste
from tempoloom.models.generators.method import Implementation
from tempoloom.models.generators.outline import DAY
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.graph.ties import tie_keys, tie_nodes
from tempoloom.models.graph.triangles import count_triangles
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.privacy.anonymity import MIN_NODES

FEWEST_SOURCES = 30
"""Of the kinds that go one way. Fewer would be too few peers to hide among."""
SOCIAL = 0.1
"""The share of a kind's events on mutual ties or in triangles beyond which it is a conversation."""
SHARED_TIES = 0.1
"""Two kinds are of one family if this share of the rarer one's ties have both."""
OUTLIVING = 0.05
"""The share of a log by which nodes outlive their histories, on average, before these are no bound."""
MOST_NUMBERS = 8
"""The numeric columns in which a follow-up may show what it answers. More take longer."""
UNDATED_DAYS = 140
"""The days that a log without dates is taken to have. More move its sessions less far."""
LEAST_SHARE = 0.05
"""Of a table's events that must have a history. Fewer are not worth parting from the others."""


def fit_table(
    log: EdgeLog,
    screen: Screen,
    kind_columns: list[str],
    ordinary: Bools,
    rules: HardRules,
    method: Implementation,
    options: FitOptions,
    rng: np.random.Generator,
) -> Fitted | None:
    """None if too few events have a history.

    The `screen` is that of all events, and `log` has the `ordinary` ones, which are in no episode.
    """
    progress.report("finding series and sessions", 0)
    if not (usual := is_usual(log) & _is_in_period(log)).any():
        return None
    log, columns = log.take(usual), screen.kept
    person, of_episodes = people(screen.log)[ordinary][usual] if log.public else None, columns
    if columns.width:
        of_episodes, columns = columns.filter(~ordinary), columns.filter(ordinary).filter(usual)
    rows, fixed = rows_of(log, columns.select(kind_columns))
    if "target" in rules.exclusive:  # a larger network needs more of them
        fixed[rows.kind[rows.target != BLANK]] = False
    numbers = columns.select(cs.numeric()).drop(kind_columns, strict=False)
    if (found := _histories(log, rows, fixed, numbers[:, :MOST_NUMBERS], person, rng)) is None:
        return None
    histories, taken = found
    state, left = histories.arrays(), histories.facts.left
    if len(left):
        rest = log.take(~taken)
        source, target = np.searchsorted(left, [rest.source, rest.target])
        state |= method.fit(
            EdgeLog(source, target, rest.time, log.ids.gather(left), log.layout), options, rng
        )
    kinds = Kinds.of(log, columns.select(kind_columns), rows.kind, ~taken, rng).with_episodes(of_episodes)
    return Fitted(state, sampling.own_period(state, method), sampling.event_count(state, method), kinds)


def _calendar(log: EdgeLog) -> Calendar:
    step, first, last = int(np.gcd.reduce(np.diff(log.time))) or 1, int(log.time[0]), int(log.time[-1])
    day = (
        DAY * (log.layout.clock.ticks_per_second or 0)
        or max((last - first) // step // UNDATED_DAYS, 1) * step
    )
    return Calendar(step, day, first, last)


def _is_in_period(log: EdgeLog) -> Bools:
    """Per event, unless it lies far outside the time that all but a few sources span, as a typo does."""
    firsts, lasts = (
        np.sort(time[np.unique(source, return_index=True)[1]])
        for source, time in ((log.source, log.time), (log.source[::-1], log.time[::-1]))
    )
    if len(firsts) < FEWEST_SOURCES:
        return np.ones(len(log), np.bool_)
    first, last = firsts[MIN_NODES - 1], lasts[-MIN_NODES]
    margin = max((last - first) // 2, _calendar(log).day)
    return np.asarray((first - margin <= log.time) & (log.time <= last + margin))


def _histories(
    log: EdgeLog,
    rows: Rows,
    fixed: Bools,
    numbers: pl.DataFrame,
    person: Ints | None,
    rng: np.random.Generator,
) -> tuple[Histories, Bools] | None:
    """The histories, and which rows they stand for. None if too few have one."""
    kinds, calendar = len(fixed), _calendar(log)
    public = np.zeros((kinds, 2), np.bool_)
    public[rows.kind] = public_ends(log)
    in_flows = public[rows.kind].sum(axis=1) == 2
    follow_ups, answers = find_follow_ups(rows, numbers, kinds, rng)
    one_way = (_one_way(rows.take(~answers), kinds) | public.any(axis=1)) & ~public.all(axis=1)
    rates = follow_ups.rates * (follow_ups.rates[:, ~one_way].sum(axis=1, keepdims=True) == 0)
    follows = rates.sum(axis=1) > 0
    answers &= follows[rows.kind]
    real, in_series = series.Series.none(), np.zeros(rows.count, np.bool_)
    if log.layout.clock.ticks_per_second and (free := ~answers & ~in_flows).any():
        real, in_series[free] = series.find_series(rows.take(free), calendar, rng)
    in_sessions = one_way[rows.kind] & ~answers & ~in_series
    if (taken := answers | in_series | in_sessions | in_flows).mean() < LEAST_SHARE and not public.any():
        return None

    left = np.setdiff1d([rows.source[~taken], rows.target[~taken]], BLANK)
    turned = public[:, 0] & ~public[:, 1]
    as_held, fixed = rows.turned(turned), fixed & ~turned
    own = as_held.take(in_sessions)
    facts = Facts(
        _families(own, fixed),
        fixed,
        public,
        peers.quantiles(rows.time % calendar.day, rows.kind, kinds, rng),
        np.array(taken.sum()),
        np.array(_staying(as_held)),
        np.array(_within_lives(as_held, taken)),
        left,
        np.flatnonzero(log.public.nodes if log.public else []),
    )
    recurring = series.recombined(real, public, rng)
    made = sessions.recombined(own, facts, calendar, rng, count=own.count, nodes=log.node_count, choose=None)
    between = rows.take(in_flows)
    if person is not None:
        between = flows.recombined(between, person[in_flows], calendar, rng)
    gatherings = Gatherings.of(own.take(public.sum(axis=1)[own.kind] > 0), calendar, rng)
    # The first and the last time of the log are someone's, so the period is that of what was made.
    regular = series.unfolded(recurring, facts.hours, calendar, rng)
    times = np.append(Rows.joined([made, between, regular]).time, gatherings.time)
    if not len(times := times[calendar.holds(times)]):
        return None
    made, between = (each.take(calendar.holds(each.time)) for each in (made, between))
    calendar = calendar._replace(first=int(times.min()), last=int(times.max()))
    follow_ups = FollowUps(rates, follow_ups.waits * follows[:, None], np.unique(rows.source[answers]))
    taste = Taste.of(own.take(~fixed[own.kind]), rng, public=bool(public.any()))
    return Histories(made, between, recurring, gatherings, taste, follow_ups, facts, calendar), taken


def _one_way(rows: Rows, kinds: int) -> Bools:
    """Per kind, whether its sources decide its times: few events are on mutual ties or in triangles."""
    tied = rows.take((rows.source != BLANK) & (rows.target != BLANK))
    source, target = codes(np.tile(tied.kind, 2), np.append(tied.source, tied.target)).reshape(2, -1)
    keys, tie = np.unique(tie_keys(source, target), return_inverse=True)
    a, b = tie_nodes(keys)
    social = (np.bincount(tie, source >= target) > 0) & (np.bincount(tie, source <= target) > 0)
    social[a != b] |= count_triangles(a[a != b], b[a != b]) > 0
    one_way = np.bincount(tied.kind, social[tie], kinds) <= SOCIAL * np.bincount(rows.kind, minlength=kinds)
    sources = codes(rows.source, rows.time * (rows.source == BLANK))  # a guest for each time
    return np.asarray(one_way & (len(np.unique(sources[one_way[rows.kind]])) >= FEWEST_SOURCES))


def _families(rows: Rows, fixed: Bools) -> Ints:
    """Per kind, a number that it shares with the kinds that are on the same ties."""
    tie = codes(rows.source, rows.target)
    free = ~fixed[rows.kind]
    shape = (len(fixed), tie.max(initial=0) + 1)
    has = (sparse.coo_array((free * 1.0, (rows.kind, tie)), shape).tocsr() > 0) * 1.0
    both = (has @ has.T).toarray()
    rarer = np.minimum.outer(both.diagonal(), both.diagonal())
    return np.asarray(connected_components(both > SHARED_TIES * rarer)[1], np.int64)


def _staying(rows: Rows) -> float:
    """The share of the last third's sources that the first third has too. No short life is in both."""
    early, _, late = (np.unique(each[each != BLANK]) for each in np.array_split(rows.source, 3))
    return round(float(np.isin(late, early).sum() / max(min(len(early), len(late)), 1)), 2)


def _within_lives(rows: Rows, taken: Bools) -> bool:
    """Whether sources send the rows that are not `taken` only between the first and the last that are."""
    count = rows.source.max() + 2
    spans = lives(2 * (rows.source + 1) + taken, rows.time, 2 * count).reshape(count, 2, 2)[1:]
    others, own = spans[(spans[..., 0] <= spans[..., 1]).all(axis=1)].transpose(1, 2, 0)
    beyond = (own[0] - others[0]).clip(0) + (others[1] - own[1]).clip(0)
    return bool(beyond.sum() < OUTLIVING * len(beyond))
