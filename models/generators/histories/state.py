"""What is learned of a table's histories, as named arrays, and the checks of those that come from a file."""

from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.generators.histories.follow_ups import FollowUps
from tempoloom.models.generators.histories.peers import QUANTILES
from tempoloom.models.generators.histories.rows import BLANK, Calendar, Rows
from tempoloom.models.generators.histories.schedules import PERIODS
from tempoloom.models.generators.histories.series import VARIES, Series
from tempoloom.models.generators.method import State, require
from tempoloom.models.graph.arrays import Bools, Doubles, Ints

PREFIX = "histories."
MOST_NODES = 2**28


class Facts(NamedTuple):
    """Per kind, unless described otherwise."""

    family: Ints
    """Kinds of one family share their ties."""
    fixed: Bools
    """Whether the kind decides the target."""
    hours: Ints
    """[kind, quantile], of the time of day."""
    events: Ints
    """One number: the events of the series, the sessions and their follow-ups."""
    staying: Doubles
    """One number: the share of a period's nodes that the next period has too."""
    within_lives: Bools
    """One flag: whether a node's other events happen only while its history lasts."""
    left: Ints
    """The nodes that the method was fitted on, in its order."""


class Histories(NamedTuple):
    """All of it is recombined: no series or history is a real one."""

    rows: Rows
    series: Series
    follow_ups: FollowUps
    facts: Facts
    calendar: Calendar

    @property
    def node_count(self) -> int:
        return 1 + max(
            int(each.max(initial=0)) for each in (*self.rows[:2], *self.series[:2], self.facts.left)
        )

    def arrays(self) -> State:
        parts = self._asdict().items()
        return {
            f"{PREFIX}{part}.{name}": np.asarray(each)
            for part, own in parts
            for name, each in own._asdict().items()
        }

    @classmethod
    def of(cls, state: State) -> Self:
        def part(name: str, fields: tuple[str, ...]) -> list[Ints]:
            return [state[f"{PREFIX}{name}.{field}"] for field in fields]

        return cls(
            Rows(*part("rows", Rows._fields)),
            Series(*part("series", Series._fields)),  # type: ignore[arg-type]
            FollowUps(*part("follow_ups", FollowUps._fields)),  # type: ignore[arg-type]
            Facts(*part("facts", Facts._fields)),  # type: ignore[arg-type]
            Calendar(*map(int, part("calendar", Calendar._fields))),
        )


def of_method(state: State) -> State:
    """The arrays of the method that makes the other events. There are none if no event was left to it."""
    return {name: array for name, array in state.items() if not name.startswith(PREFIX)}


def check(state: State, kinds: int, events: int) -> None:
    """Raise BadFile unless every index is in range, and sampling would make about so many `events`."""
    special = {
        "series.misses": "f",
        "series.extras": "f",
        "follow_ups.rates": "f",
        "facts.staying": "f",
        "facts.fixed": "b",
        "facts.within_lives": "b",
    }
    for name, array in state.items():
        if name.startswith(PREFIX):
            kind = special.get(name.removeprefix(PREFIX), "i")
            require(array.dtype == {"i": np.int64, "f": np.float64, "b": np.bool_}[kind])
            require(array.ndim == 0 or not name.startswith(f"{PREFIX}calendar."))
    rows, series, follow_ups, facts, calendar = Histories.of(state)
    require(all(each.shape == (table[0].size,) for table in (rows, series) for each in table))
    require(facts.family.shape == facts.fixed.shape == (kinds,) and follow_ups.rates.shape == (kinds, kinds))
    require(
        facts.hours.shape == follow_ups.waits.shape == (kinds, QUANTILES + 1)
        and facts.left.ndim == follow_ups.nodes.ndim == 1
    )
    require(
        facts.events.shape == facts.staying.shape == facts.within_lives.shape == ()
        and 0 < facts.events <= events
        and 0 <= facts.staying <= 1
    )
    step, day, first, last = calendar
    require(
        0 < step < 2**60 and 86_400 <= day < 2**60 and 0 <= last - first < 2**61 and abs(first // day) < 4e6
    )

    def within(values: Ints | Doubles, low: float, high: float) -> bool:
        return bool(((low <= values) & (values <= high)).all())

    require(
        all(within(nodes, BLANK, MOST_NODES) for nodes in (*rows[:2], *series[:2]))
        and within(facts.left, 0, MOST_NODES)
    )
    require(all(within(each, 0, kinds - 1) for each in (rows.kind, series.kind, facts.family)))
    require(
        within(rows.time, first, last) and within(facts.hours, 0, day) and within(follow_ups.waits, 0, 2**61)
    )
    require(
        within(follow_ups.rates, 0, events)
        and within(series.misses, 0, 1)
        and within(series.time_of_day, VARIES, day)
    )
    require(within(series.schedule, 0, len(PERIODS) - 1) and (series.first <= series.last).all())
    for turn in (series.first, series.last):
        require(within(turn * PERIODS[series.schedule], first // day - 400, last // day + 400))
    require(
        within(series.extras, 0, events) and series.extras @ (series.last - series.first + 1) <= 10 * events
    )
    require(rows.count <= 2 * events and (series.last - series.first).sum() <= 2 * events + 100)
    require(bool(len(facts.left)) == bool(of_method(state)) and len(np.unique(facts.left)) == len(facts.left))
