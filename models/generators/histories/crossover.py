"""Recombining sessions: at every step, those with a like past exchange futures, whatever their dates."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import kernel
from tempoloom.models.generators.histories import peers
from tempoloom.models.generators.histories.moments import Moments
from tempoloom.models.generators.histories.months import levelled
from tempoloom.models.generators.histories.rows import Calendar, codes, distinct, sums
from tempoloom.models.graph.arrays import Bools, Doubles, Ints, run_starts
from tempoloom.models.privacy.anonymity import MIN_NODES

SIZE_WEIGHT = 4
"""What a factor in a session's size counts for against one in its length, when it is given a source."""
EVIDENT = 5
"""An hour or a weekday without events is closed if chance would give it so many."""
DRIFT, ALIKE = 2, 3
"""The most weeks that a session drifts, to a day whose crowd is within so many standard errors of its own."""


class _Steps(NamedTuple):
    """Per moment, unless described otherwise."""

    following: Ints
    gap: Ints
    own: Ints
    """Its real time, with a blurred hour."""
    kind: Ints
    hours: Bools
    weekdays: Bools
    """See `_opening_times`."""


class Sessions(NamedTuple):
    source: Ints
    start: Ints
    stop: Ints
    sizes: Doubles
    """[size, session], such as its rows and its ties."""
    state: Ints
    """Of its last moment."""

    def take(self, which: Bools) -> "Sessions":
        return Sessions(
            self.source[which], self.start[which], self.stop[which], self.sizes[:, which], self.state[which]
        )


def crossed(
    moments: Moments, unknown: Bools, calendar: Calendar, rng: np.random.Generator, *, real: bool
) -> tuple[Sessions, Ints, Ints]:
    """New sessions and, per moment, its session and its time. `unknown` marks those without a source.

    `real` sessions need to drift. A second drift would take some back to their real days.
    """
    starts, day = run_starts(moments.session), calendar.day
    first, last, following = starts[:-1], starts[1:] - 1, _successors(moments, calendar, rng)
    later = np.flatnonzero(following >= 0) + 1
    gap = np.diff(moments.time, prepend=0)
    gap[later] = peers.blurred(gap[later], codes(moments.state[later], moments.state[later - 1]), rng)
    own = moments.time // day * day + peers.blurred(moments.time % day, moments.kind, rng)
    steps = _Steps(following, gap, own, moments.kind, *_opening_times(moments, day))
    session, time = _follow(first, own[first], steps, day)
    end = np.empty_like(first)
    end[session[last]] = last
    size, length = sums(session, moments.size), time[end] - time[first]

    # Each takes the source and the day of a session that had about its size and length.
    had = sums(moments.session, moments.size), moments.time[last] - moments.time[first]
    wanted, offered = (
        np.column_stack([SIZE_WEIGHT * np.log(rows), np.log1p(ticks / calendar.step)])
        for rows, ticks in ((size, length), had)
    )
    sort = np.where(last > first, codes(moments.state[first], unknown[first]), len(first) + first)
    place = first[peers.matched(wanted, offered, sort, rng, 1)]
    source, start = moments.source[place], time[place] // day * day + time[first] % day
    start = _moved(start, length, size, source, moments.state[first], calendar, rng)
    if real:
        start += day * _drift(start // day, source, week_of(calendar), rng)
        source = _renamed(source, unknown[place], size, start, rng)
    time = _follow(first, start, steps, day)[1]
    week = day * week_of(calendar)
    back = np.minimum(-((calendar.last - time[end]) // week), (start - calendar.first) // week).clip(0)
    time = calendar.on_grid(exact := levelled(moments, session, time - week * back[session], calendar, rng))
    time -= calendar.step * ((time > exact) & ~steps.hours[moments.kind, time % day * 24 // day])  # closed
    sizes = np.array([size, sums(session, moments.ties)])
    return Sessions(source, time[first], time[end], sizes, moments.state[end]), session, time


def _renamed(source: Ints, unknown: Bools, size: Doubles, start: Ints, rng: np.random.Generator) -> Ints:
    """The sources of sessions. Those that are a whole life pass round like ones, however they begin."""
    lives = np.flatnonzero((np.bincount(own := codes(source))[own] == 1) & ~unknown)
    traits = np.column_stack([np.log(size), SIZE_WEIGHT * np.argsort(np.argsort(start)) / len(start)])[lives]
    source[lives] = source[lives][
        peers.passed_round(peers.cells(traits, 0 * lives, rng, 2 * peers.PEERS), rng)
    ]
    return source


def week_of(calendar: Calendar) -> int:
    """The days by a multiple of which a session moves. A short log has no room for weeks."""
    return 7 if calendar.last - calendar.first > 28 * calendar.day else 1


def _opening_times(moments: Moments, day: int) -> tuple[Bools, Bools]:
    """[kind, hour] and [kind, weekday]: when each may happen. A rare kind may at any time."""
    kinds, tables = moments.kind.max() + 1, []
    for slot, count in ((moments.time % day * 24 // day, 24), (moments.time // day % 7, 7)):
        seen = np.bincount(moments.kind * count + slot, minlength=kinds * count).reshape(kinds, count)
        tables.append((seen > 0) | (seen.sum(axis=1, keepdims=True) < EVIDENT * count))
    return tables[0], tables[1]


def _successors(moments: Moments, calendar: Calendar, rng: np.random.Generator) -> Ints:
    """Per moment, the one that followed a like moment at the same step of its session, or -1 for a last one.

    Like moments have the same kinds and, where enough sessions allow it, have had the same kinds so far.
    """
    starts, index, time = run_starts(moments.session), np.arange(len(moments.time)), moments.time
    first, last = starts[moments.session], starts[moments.session + 1] - 1
    inner, rows = np.flatnonzero(index < last), np.cumsum(moments.size)
    angle = 2 * np.pi * (time % calendar.day) / calendar.day
    amounts = [last - index, rows[last] - rows, moments.size]
    amounts += [(time[last] - time) // calendar.step, (time - time[first]) // calendar.step]
    traits = np.column_stack([*np.log1p(amounts), np.sin(angle), np.cos(angle)])[inner]
    step = codes((index - first)[inner], moments.state[inner])
    exact = codes(step, _kinds_so_far(moments.kinds, starts)[inner])
    stratum = codes(step, np.where(np.bincount(exact)[exact] >= MIN_NODES, exact, -1))
    following = np.full(len(index), -1)
    following[inner] = inner[peers.passed_round(peers.cells(traits, stratum, rng), rng)] + 1
    return following


@kernel
def _kinds_so_far(kinds: Ints, starts: Ints) -> Ints:
    seen = kinds.copy()
    for session in range(len(starts) - 1):
        for moment in range(starts[session] + 1, starts[session + 1]):
            seen[moment] |= seen[moment - 1]
    return seen


@kernel
def _follow(first: Ints, start: Ints, steps: _Steps, day: int) -> tuple[Ints, Ints]:
    """Per moment, its session and time.

    It keeps its own weekday, or else its hour, if that changes its gap by under half. It waits for its own
    hour if its kind is closed at the time, and then for a day that is open.
    """
    following, gap, own, kind, hours, weekdays = steps
    session, time = np.empty(len(own), np.int64), np.empty(len(own), np.int64)
    for number in range(len(first)):
        moment = first[number]
        session[moment], time[moment] = number, start[number]
        while following[moment] >= 0:
            later = following[moment]
            now = time[moment] + gap[later]
            for unit in (7 * day, day):
                off = (own[later] - now + unit // 2) % unit - unit // 2
                if gap[later] > unit / 4 and abs(off) < gap[later] / 2:
                    now += off
                    break
            if not hours[kind[later], now % day * 24 // day]:
                now += own[later] % day - now % day
                now += day * (now <= time[moment])
            while not weekdays[kind[later], now // day % 7]:
                now += day
            session[later], time[later], moment = number, now, later
    return session, time


def _moved(
    start: Ints,
    length: Ints,
    size: Doubles,
    source: Ints,
    state: Ints,
    calendar: Calendar,
    rng: np.random.Generator,
) -> Ints:
    """New starts for sessions, so that none can be found at its real time.

    On a crowded day one takes the hour of a like session and, unless enough have about its size, the day of
    another such session, on its weekday. From a quiet day it moves by weeks, past some others of its size.
    """
    (day, hour), band = np.divmod(start, calendar.day), np.log2(size).astype(np.int64) // 2
    crowded = distinct(codes(day), source)[codes(day)] >= 2 * MIN_NODES
    odd = np.flatnonzero(crowded & (distinct(codes(day, band), source)[codes(day, band)] < MIN_NODES))
    other_day = day.copy()
    weekday = day[odd] % week_of(calendar)
    weekday = np.where(distinct(weekday, day[odd])[weekday] >= MIN_NODES, weekday, -1)
    other_day[odd] = day[odd][peers.passed_round(peers.cells(day[odd, None], weekday, rng), rng)]
    shape = np.column_stack([np.log(size), np.log1p(length / calendar.step)])
    other_hour = hour[peers.passed_round(peers.cells(shape, codes(crowded, state, other_day % 7), rng), rng)]

    unit, order = week_of(calendar) * calendar.day, np.lexsort((start, band))
    low, high = (np.searchsorted(band[order], band, side) for side in ("left", "right"))
    before, after = (start[order[(np.argsort(order) + k * MIN_NODES).clip(low, high - 1)]] for k in (-1, 1))
    reach = np.maximum(-((before - after) // (2 * unit)), 2)
    low = np.maximum(-reach, -((start - calendar.first) // unit))
    high = np.minimum(reach, (calendar.last - start - length) // unit)
    can_stay = (low <= 0) & (high >= 0) & (low < high)
    move = rng.integers(low, np.maximum(high - can_stay, low) + 1)
    moved: Ints = start + unit * (move + (can_stay & (move >= 0)))
    moved[crowded] = (other_day * calendar.day + other_hour)[crowded]
    return moved


def _drift(day: Ints, source: Ints, week: int, rng: np.random.Generator) -> Ints:
    """The days by which each moves: a source's weeks change places in pairs, where the crowds are alike.

    A holiday keeps its crowd. The crowd of an ordinary day would tell who was there.
    """
    block = week * rng.integers(1, DRIFT + 1, len(day))
    block, phase = block[codes(source)], rng.integers(2 * block)[codes(source)]
    other, first = day + block * (1 - 2 * ((day + phase) // block % 2)), day.min() - week * DRIFT
    crowd = np.bincount(day - first, minlength=day.max() + week * DRIFT + 1 - first)
    here, there = crowd[day - first], crowd[other - first]
    alike = abs(here - there) <= ALIKE * np.sqrt(here + there)
    return np.where(alike & (np.minimum(here, there) >= MIN_NODES), other - day, 0)
