"""Series: events of one kind on one tie that recur by a schedule, as salaries and subscriptions do.

Each is folded into a few parameters. Every parameter passes to another series, and the result is unfolded.
"""

from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy.special import bdtrc

from tempoloom.models.generators.histories import peers
from tempoloom.models.generators.histories.dealing import dealt, resized
from tempoloom.models.generators.histories.rows import BLANK, Calendar, Rows, codes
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
VARIES = -1
"""In place of a time of day, for a series that has none of its own."""
_SERIES = ["stream", "schedule"]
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

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(*(column[rows] for column in self))  # type: ignore[arg-type]


def find_series(rows: Rows, calendar: Calendar, rng: np.random.Generator) -> tuple[Series, Bools]:
    """The series, and which rows are theirs. A *stream* is the rows of one kind on one tie."""
    columns = {
        "stream": codes(rows.source, rows.target, rows.kind),
        "kind": rows.kind,
        "day": rows.time // calendar.day,
    }
    frame = (
        pl.DataFrame(columns)
        .with_row_index("row")
        .with_columns(total=pl.len().over("kind"))
        .filter(rows.source != BLANK)
    )
    turns = _turns(calendar.first // calendar.day, calendar.last // calendar.day)
    long = frame.filter(pl.col("day").n_unique().over("stream") >= FEWEST)
    # A stream's days are shaken by up to half its usual gap, which leaves no schedule and about its rate.
    reach = ((pl.col("day").max() - pl.col("day").min()) / pl.len() / 2).clip(3).over("stream")
    shaken = long.with_columns(pl.col("day") + (reach * rng.uniform(-1, 1, len(long))).round().cast(pl.Int64))
    found, by_chance = (_longest(_unlikely(_one_a_day(each), turns), FEWEST) for each in (long, shaken))

    by = ["kind", "period"]
    evident = (
        found.group_by(by)
        .agg(pl.len(), pl.col("stream").n_unique(), pl.col("total").first())
        .join(by_chance.group_by(by).len("chance"), by, "left")
        .filter(
            pl.col("len") >= ODDS * pl.col("chance").fill_null(0),
            pl.col("len") >= LEAST_SHARE * pl.col("total"),
            pl.col("stream") >= MIN_NODES,
        )
    )
    found = found.join(evident, by, "semi")
    # In a kind that is mostly series, the other rows are taken for series that were too short to show.
    usual = (
        found.filter(pl.len().over("kind") >= FULLEST * pl.col("total")).select("kind", "schedule").unique()
    )
    rest = _one_a_day(
        frame.join(found, "row", "anti", maintain_order="left").join(
            usual, "kind", "semi", maintain_order="left"
        )
    )
    found = pl.concat(
        [
            found,
            _longest(rest.join(turns, "day").join(usual, ["kind", "schedule"], "semi"), 1).select(
                found.columns
            ),
        ]
    )
    inside = np.zeros(rows.count, np.bool_)
    inside[found["row"].to_numpy()] = True
    return _folded(found.sort(*_SERIES, "turn"), rows, calendar), inside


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


def _unlikely(frame: pl.DataFrame, turns: pl.DataFrame) -> pl.DataFrame:
    """Each row with each schedule that its stream keeps to better than its rate on other days explains."""
    hits = frame.join(turns, "day")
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
    )
    return Series(*(table[name].to_numpy(writable=True) for name in Series._fields))


def recombined(series: Series, calendar: Calendar, rng: np.random.Generator) -> Series:
    """Series of which none has the ends, the day, the time, the start and the end of one real series."""
    if not len(series.kind):
        return series
    stratum = codes(series.kind, (PERIODS[series.schedule] * 10).astype(np.int64))
    window, same = np.column_stack([series.first, series.last]), codes(stratum, series.first, series.last)
    rare = np.bincount(same)[same] < MIN_NODES
    donor = peers.passed_round(peers.cells(window, np.where(rare, stratum, -1 - same), rng, MIN_NODES), rng)
    misses = series.misses[peers.passed_round(peers.cells(window, stratum, rng), rng)]
    series = series._replace(first=series.first[donor], last=series.last[donor], misses=misses)

    # A source's series with one day and time, such as an employer's salaries, go on sharing them.
    _, leader, run, size = np.unique(
        codes(series.source, series.kind, series.schedule, series.time_of_day),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    cell = peers.cells(np.log(size)[:, None], stratum[leader], rng, 10 * peers.PEERS)
    schedule, clock = (
        each[leader][peers.passed_round(cell, rng)] for each in (series.schedule, series.time_of_day)
    )
    rare = (np.bincount(codes(clock))[codes(clock)] < MIN_NODES) & (clock != VARIES)
    clock[rare] = peers.blurred(clock[rare], stratum[leader][rare], rng)
    series = series._replace(schedule=schedule[run], time_of_day=clock[run])

    source = resized(series.source, stratum, rng)
    return series._replace(
        source=source,
        target=dealt(source, resized(series.target, stratum, rng), window[donor] * 1.0, stratum, rng),
    )


def unfolded(series: Series, hours: Ints, calendar: Calendar, rng: np.random.Generator) -> Rows:
    """The events. `hours` is [kind, quantile], of the times of day."""
    starts = offsets(np.maximum(series.last - series.first + 1, 0))
    own = run_numbers(starts)
    turn = series.first[own] + np.arange(len(own)) - starts[own]
    kept = (
        (rng.random(len(own)) >= series.misses[own])
        | (turn == series.first[own])
        | (turn == series.last[own])
    )
    own, turn = own[kept], turn[kept]
    clock = np.where(
        series.time_of_day[own] == VARIES, peers.drawn(hours, series.kind[own], rng), series.time_of_day[own]
    )
    time = calendar.on_grid(days_of(series.schedule[own], turn) * calendar.day + clock)
    return Rows(series.source[own], series.target[own], time, series.kind[own])
