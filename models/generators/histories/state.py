"""What is learned of a table's histories, as named arrays, and the checks of those that come from a file."""

from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.generators.histories.follow_ups import FollowUps
from tempoloom.models.generators.histories.gatherings import Gatherings
from tempoloom.models.generators.histories.peers import QUANTILES
from tempoloom.models.generators.histories.rows import BLANK, Calendar, Rows
from tempoloom.models.generators.histories.schedules import PERIODS
from tempoloom.models.generators.histories.series import VARIES, Series
from tempoloom.models.generators.histories.taste import MOST_FACTORS, Taste
from tempoloom.models.generators.method import State, require
from tempoloom.models.graph.arrays import Bools, Doubles, Floats, Ints

PREFIX = "histories."
MOST_NODES = 2**28
TYPES: dict[str, type] = {
    **dict.fromkeys(("series.misses", "series.extras", "follow_ups.rates", "facts.staying"), np.float64),
    **dict.fromkeys(("facts.fixed", "facts.public", "facts.within_lives"), np.bool_),
    **dict.fromkeys(("taste.covariance", "taste.succession"), np.float64),
    **dict.fromkeys(("taste.shared", "taste.sequels"), np.float32),
}
"""Of the arrays that do not hold whole numbers."""


class Facts(NamedTuple):
    """Per kind, unless described otherwise."""

    family: Ints
    """Kinds of one family share their ties."""
    fixed: Bools
    """Whether the kind decides the target."""
    public: Bools
    """[kind, end]: whether the source, and the target, is a public node."""
    hours: Ints
    """[kind, quantile], of the time of day."""
    events: Ints
    """One number: the events of the series, the sessions, their follow-ups and the flows."""
    staying: Doubles
    """One number: the share of a period's nodes that the next period has too."""
    within_lives: Bools
    """One flag: whether a node's other events happen only while its history lasts."""
    left: Ints
    """The nodes that the method was fitted on, in its order."""
    catalogue: Ints
    """The public nodes."""

    @property
    def turned(self) -> Bools:
        """Whether the target is the one to hide. Such sessions are held with their ends exchanged."""
        return np.asarray(self.public[:, 0] & ~self.public[:, 1])


class Histories(NamedTuple):
    """All of it is recombined: no series or history is a real one."""

    rows: Rows
    flows: Rows
    series: Series
    gatherings: Gatherings
    taste: Taste
    follow_ups: FollowUps
    facts: Facts
    calendar: Calendar

    @property
    def node_count(self) -> int:
        return 1 + max(
            int(each.max(initial=0))
            for each in (*self.rows[:2], *self.series[:2], self.facts.left, self.facts.catalogue)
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
            Rows(*part("flows", Rows._fields)),
            Series(*part("series", Series._fields)),  # type: ignore[arg-type]
            Gatherings(*part("gatherings", Gatherings._fields)),
            Taste(*part("taste", Taste._fields)),  # type: ignore[arg-type]
            FollowUps(*part("follow_ups", FollowUps._fields)),  # type: ignore[arg-type]
            Facts(*part("facts", Facts._fields)),  # type: ignore[arg-type]
            Calendar(*map(int, part("calendar", Calendar._fields))),
        )


def of_method(state: State) -> State:
    """The arrays of the method that makes the other events. There are none if no event was left to it."""
    return {name: array for name, array in state.items() if not name.startswith(PREFIX)}


def check(state: State, kinds: int, events: int) -> None:
    """Raise BadFile unless every index is in range, and sampling would make about so many `events`."""
    for name in state.keys() - of_method(state).keys():
        field = name.removeprefix(PREFIX)
        require(state[name].dtype == TYPES.get(field, np.int64))
        require(state[name].ndim == 0 or not field.startswith("calendar."))
    histories = Histories.of(state)
    _check_shapes(histories, kinds)
    _check_ranges(histories, kinds, events)
    require(bool(len(histories.facts.left)) == bool(of_method(state)))


def _check_shapes(histories: Histories, kinds: int) -> None:
    rows, flows, series, gatherings, taste, follow_ups, facts, _ = histories
    require(
        all(each.shape == (table[0].size,) for table in (rows, flows, series, gatherings) for each in table)
    )
    require(facts.family.shape == facts.fixed.shape == (kinds,) and follow_ups.rates.shape == (kinds, kinds))
    require(facts.hours.shape == follow_ups.waits.shape == (kinds, QUANTILES + 1))
    require(facts.events.shape == facts.staying.shape == facts.within_lives.shape == ())
    require(facts.public.shape == (kinds, 2) and facts.catalogue.ndim == taste.targets.ndim == 1)
    require(taste.shared.ndim == taste.sequels.ndim == 2 and taste.factors <= 2 * (MOST_FACTORS + 1))
    require(len(taste.shared) == len(taste.sequels) == len(taste.targets) + 1)
    require(
        taste.covariance.shape == taste.shared.shape[1:] * 2
        and taste.succession.shape == taste.sequels.shape[1:]
    )
    require(facts.left.ndim == follow_ups.nodes.ndim == 1 and len(np.unique(facts.left)) == len(facts.left))


def _check_ranges(histories: Histories, kinds: int, events: int) -> None:
    def within(low: float, high: float, *arrays: Ints | Floats) -> None:
        require(all(((low <= each) & (each <= high)).all() for each in arrays))

    rows, flows, series, gatherings, taste, follow_ups, facts, (step, day, first, last) = histories
    require(0 < step < 2**60 and 0 < day < 2**58 and 0 <= last - first < min(2**61, 4e6 * day))
    require(abs(first) < (4e6 * day if len(series.kind) else 2**62))
    within(BLANK, MOST_NODES, *rows[:2], *series[:2])
    within(0, MOST_NODES, facts.left, facts.catalogue, taste.targets)
    require(np.isin(flows[:2], facts.catalogue).all())
    require((np.diff(gatherings.thing) >= 0).all())
    within(1, 2**31, gatherings.size)
    within(-1e6, 1e6, *taste[1:])
    within(0, kinds - 1, rows.kind, flows.kind, series.kind, facts.family)
    within(0, len(PERIODS) - 1, series.schedule)
    within(first, last, rows.time, flows.time)
    within(
        first // day - 400,
        last // day + 400,
        *(each * PERIODS[series.schedule] for each in (series.first, series.last)),
    )
    within(0, day, facts.hours, series.time_of_day - VARIES)
    within(0, 2**61, follow_ups.waits)
    within(0, 1, series.misses, facts.staying)
    within(0, events, follow_ups.rates, series.extras, series.last - series.first)
    within(1, events, facts.events)
    require(rows.count + flows.count + (1 + series.extras) @ (series.last - series.first + 1) <= 10 * events)
