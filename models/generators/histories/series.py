"""Series: events of one kind on one tie that recur by a schedule, as salaries and subscriptions do.

Each is folded into a few parameters. Every parameter passes to another series, and the result is unfolded.
"""

from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy.special import bdtrc

from tempoloom.models.generators.histories import peers
from tempoloom.models.generators.histories.dealing import dealt, resized
from tempoloom.models.generators.histories.rows import BLANK, Calendar, Rows, codes, distinct
from tempoloom.models.generators.histories.schedules import PERIODS, SCHEDULES, days_of, turns_between
from tempoloom.models.graph.arrays import Bools, Doubles, Ints, offsets, run_numbers
from tempoloom.models.privacy.anonymity import MIN_NODES

FEWEST, FULLEST = 3, 0.7
"""A series has so many events, on this share of its turns. Less would take more habits for schedules."""
SHORTEST = 14
"""The days that a series lasts at least. Less would take the rounds of one stay for a schedule."""
CHANCE = 0.002
"""The most that the tie's other events may make such a run likely, on any one schedule."""
ODDS, LEAST_SHARE = 4, 0.02
"""A kind has series if they hold this share of it, and so many times what they hold once days are shaken."""
SHIFT = 3
"""The most turns by which a tie's several series move."""
VARIES = -1
"""In place of a time of day, for a series that has none of its own."""
PAUSE = 3
"""More turns than this without an event end a series."""
_SERIES = ["stream", "schedule", "run"]
_TURNS = pl.col("turn").max() - pl.col("turn").min() + 1


class Series(NamedTuple):
    source: Ints
    target: Ints
    kind: Ints
    schedule: Ints
    first: Ints
    last: Ints
    """Turns of the schedule."""
    time_of_day: Ints
    """In ticks, or `VARIES`."""
    misses: Doubles
    """The chance that a turn between the first and the last has no event."""
    extras: Doubles
    """Per turn, the events on its tie that come on other days."""

    @classmethod
    def none(cls) -> Self:
        whole, shares = np.zeros(0, np.int64), np.zeros(0)
        return cls(whole, whole, whole, whole, whole, whole, whole, shares, shares)

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(*(column[rows] for column in self))  # type: ignore[arg-type]


def find_series(rows: Rows, calendar: Calendar, rng: np.random.Generator) -> tuple[Series, Bools]:
    """The series, and which rows are theirs. A *stream* is the rows of one kind on one tie."""
    stream, day = codes(rows.source, rows.target, rows.kind), rows.time // calendar.day
    frame = pl.DataFrame({"stream": stream, "kind": rows.kind, "day": day}).with_row_index("row")
    frame = frame.with_columns(total=pl.len().over("kind")).filter(rows.source != BLANK)
    turns = _turns(calendar.first // calendar.day, calendar.last // calendar.day)
    found = _evident(frame.filter(pl.col("day").n_unique().over("stream") >= FEWEST), turns, rng)

    # Where series hold most of a tie's rows, the others are their extras.
    inside = np.bincount(found["row"], minlength=rows.count) > 0
    extra = ~inside & (rows.target != BLANK) & (2 * np.bincount(stream, inside) > np.bincount(stream))[stream]
    extras = np.bincount(stream, extra)
    # In a kind that is mostly series, the rest are taken for series that were too short to show.
    usual = found.filter(pl.len().over("kind") >= FULLEST * pl.col("total"))
    rest = frame.filter(~(inside | extra)[frame["row"]] & np.isin(frame["kind"], usual["kind"]))
    hits = _hits(_one_a_day(rest), turns).join(usual, ["kind", "schedule"], "semi")
    found = pl.concat([found, _longest(hits, 1).select(found.columns)]).sort(*_SERIES, "turn")
    inside[found["row"].to_numpy()] = True
    found = found.with_columns(extras=extras[found["stream"]])
    return _folded(found, rows, calendar), inside | extra


def _evident(frame: pl.DataFrame, turns: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """The rows that are in series, of the kinds and periods that have far more of them than chance gives."""
    # A stream's days are shaken by up to half its usual gap, which leaves no schedule and about its rate.
    day, by = pl.col("day"), ["kind", "period"]
    reach = ((day.max() - day.min()) / pl.len() / 2).clip(3).over("stream")
    shaken = frame.with_columns(day + (reach * rng.uniform(-1, 1, len(frame))).round().cast(pl.Int64))
    found, by_chance = (_longest(_unlikely(_one_a_day(each), turns), FEWEST) for each in (frame, shaken))
    counts = found.group_by(by).agg(pl.len(), pl.col("stream").n_unique(), pl.col("total").first())
    evident = counts.join(by_chance.group_by(by).len("chance"), by, "left").filter(
        pl.col("len") >= ODDS * pl.col("chance").fill_null(0),
        pl.col("len") >= LEAST_SHARE * pl.col("total"),
        pl.col("stream") >= MIN_NODES,
    )
    return found.join(evident, by, "semi")


def _turns(first: int, last: int) -> pl.DataFrame:
    """The turns of all schedules from one day to another."""
    return pl.concat(
        pl.DataFrame(dict(zip(("turn", "day"), turns_between(k, first, last), strict=True))).with_columns(
            schedule=pl.lit(k, pl.Int64), period=pl.lit(PERIODS[k])
        )
        for k in range(len(SCHEDULES))
    )


def _one_a_day(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.unique(["stream", "day"], keep="first", maintain_order=True)


def _hits(frame: pl.DataFrame, turns: pl.DataFrame) -> pl.DataFrame:
    """Each row with each schedule that has a turn on its day, and a number for its run of turns."""
    hits = frame.join(turns, "day").sort("stream", "schedule", "turn")
    return hits.with_columns(run=(pl.col("turn").diff() > PAUSE + 1).cum_sum().fill_null(0))


def _unlikely(frame: pl.DataFrame, turns: pl.DataFrame) -> pl.DataFrame:
    """Each row with each schedule that its stream keeps to better than its rate on other days explains."""
    hits = _hits(frame, turns)
    streams = frame.group_by("stream").agg(rows=pl.len(), days=pl.col("day").max() - pl.col("day").min() + 1)
    runs = hits.group_by(_SERIES).agg(pl.col("period").first(), events=pl.len().cast(pl.Int64), turns=_TURNS)
    runs = runs.filter(pl.col("events") >= FEWEST, pl.col("events") * pl.col("period") >= SHORTEST).join(
        streams, "stream"
    )
    rate = ((runs["rows"] - runs["events"] + 0.5) / (runs["days"] - runs["turns"] + 1)).clip(0, 1)
    chance = bdtrc(runs["events"].to_numpy() - 2, runs["turns"].to_numpy() - 1, rate.to_numpy())
    return hits.join(runs.filter(chance < CHANCE), _SERIES, "semi")


def _longest(hits: pl.DataFrame, fewest: int) -> pl.DataFrame:
    """Each row with one of its schedules. The longest series has first pick, and each must be nearly full."""
    is_full = (pl.len() >= pl.max_horizontal(fewest, FULLEST * _TURNS)).over(_SERIES)
    hits = hits.filter(is_full).sort(
        -pl.len().cast(pl.Int64).over(_SERIES), _TURNS.over(_SERIES), "schedule", "row"
    )
    return hits.unique("row", keep="first", maintain_order=True).filter(is_full)


def _folded(found: pl.DataFrame, rows: Rows, calendar: Calendar) -> Series:
    row, clock = found["row"].to_numpy(), pl.col("clock")
    found = found.with_columns(
        source=rows.source[row], target=rows.target[row], clock=rows.time[row] % calendar.day
    )
    table = found.group_by(_SERIES, maintain_order=True).agg(
        pl.col("source", "target", "kind").first(),
        first=pl.col("turn").min(),
        last=pl.col("turn").max(),
        time_of_day=pl.when(2 * clock.n_unique() <= pl.len() + 1).then(clock.mode().min()).otherwise(VARIES),
        misses=(_TURNS - pl.len()) / (_TURNS - 2).clip(1),
        extras=pl.col("extras").first(),
    )
    table = table.with_columns(pl.col("extras") / (pl.col("last") - pl.col("first") + 1).sum().over("stream"))
    return Series(*(table[name].to_numpy(writable=True) for name in Series._fields))


def recombined(series: Series, public: Bools, rng: np.random.Generator) -> Series:
    """Series of which none has the ends, the day, the time, the start and the end of one real series.

    `public` is [kind, end]. A public node keeps its number of series.
    """
    if not len(series.kind):
        return series
    period = np.unique(PERIODS, return_inverse=True)[1][series.schedule]
    stratum = codes(series.kind, period)
    window, same = np.column_stack([series.first, series.last]), codes(period, series.first, series.last)
    _, first, tie = np.unique(
        codes(series.source, series.target, series.kind), return_index=True, return_inverse=True
    )
    rare, alone = (
        np.minimum(*(distinct(same, end + (end == BLANK) * tie) for end in series[:2]))[same] < MIN_NODES,
        np.bincount(tie)[tie] == 1,
    )
    cell = peers.cells(window, np.where(rare & alone, stratum, -1 - np.arange(len(tie))), rng, MIN_NODES)
    window = window[peers.passed_round(cell, rng)]
    # Series that follow each other on a tie move together.
    window += ((rare & ~alone) * rng.integers(-SHIFT, SHIFT + 1, len(first))[tie])[:, None]
    bounds = [np.full(stratum.max() + 1, series.first.max()), np.full(stratum.max() + 1, series.last.min())]
    np.minimum.at(bounds[0], stratum, series.first)
    np.maximum.at(bounds[1], stratum, series.last)
    window = window.clip(*(each[stratum, None] for each in bounds))
    misses, extras = (
        each[peers.passed_round(peers.cells(window, stratum, rng), rng)]
        for each in (series.misses, series.extras)
    )
    series = series._replace(first=window[:, 0], last=window[:, 1], misses=misses, extras=extras)

    # A source's series with one day and time, such as an employer's salaries, go on sharing them.
    _, leader, run, size = np.unique(
        codes(series.source, series.kind, series.schedule, series.time_of_day),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    cell = peers.cells(np.log(size)[:, None], stratum[leader], rng, 10 * peers.PEERS)
    schedule, clock, stratum_of_run = series.schedule[leader], series.time_of_day[leader], stratum[leader]
    schedule, own = peers.hidden(schedule, size, stratum_of_run, rng), clock != VARIES
    clock[own & (np.bincount(stratum_of_run, own * size)[stratum_of_run] < MIN_NODES)] = VARIES
    if (own := clock != VARIES).any():
        clock[own] = peers.hidden(clock[own], size[own], stratum_of_run[own], rng)
    schedule, clock = (each[peers.passed_round(cell, rng)] for each in (schedule, clock))
    series = series._replace(schedule=schedule[run], time_of_day=clock[run])

    source, target = (
        np.where(stays[first], end[first], resized(end[first], stratum[first], rng))
        for end, stays in zip(series[:2], public[series.kind].T, strict=True)
    )
    target = dealt(source, target, window[first] * 1.0, stratum[first], MIN_NODES, rng)
    return series._replace(source=source[tie], target=target[tie])


def unfolded(series: Series, hours: Ints, calendar: Calendar, rng: np.random.Generator) -> Rows:
    """The events. `hours` is [kind, quantile], of the times of day."""
    starts = offsets(np.maximum(series.last - series.first + 1, 0))
    own = run_numbers(starts)
    turn = series.first[own] + np.arange(len(own)) - starts[own]
    day = days_of(series.schedule[own], turn)
    outer = (turn == series.first[own]) | (turn == series.last[own])
    kept = np.flatnonzero(outer | (rng.random(len(own)) >= series.misses[own]))
    more = np.repeat(np.arange(len(own)), rng.poisson(series.extras[own]))
    later = (PERIODS[series.schedule[own[more]]] - 1) * rng.random(len(more))
    own, day = own[np.append(kept, more)], np.append(day[kept], day[more] + np.ceil(later).astype(np.int64))
    clock = np.append(series.time_of_day[own[: len(kept)]], np.full(len(more), VARIES))
    clock = np.where(clock == VARIES, peers.drawn(hours, series.kind[own], rng), clock)
    time = calendar.on_grid(day * calendar.day + clock)
    return Rows(series.source[own], series.target[own], time, series.kind[own])
