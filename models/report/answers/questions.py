"""The questions. Each is one query with a GROUP BY: a total, a mean or a share for each group of rows.

A topic yields the same questions, in the same order, for every log, since only the `Terms` choose them.
"""

import math
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from tempoloom.models.graph.arrays import Bools, Doubles, Ints
from tempoloom.models.privacy.anonymity import MIN_NODES
from tempoloom.models.profiling.profile import BLANK
from tempoloom.models.report.answers.calendar import DAY, FEWEST_DAYS, day_of_month
from tempoloom.models.report.answers.table import Split, Table, Things, combined
from tempoloom.models.report.answers.terms import Category, Number, Terms
from tempoloom.models.report.wording import round_figure, rounded, show

WEEKDAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
MONTH = range(26, 35)
"""The days between two monthly rows, also when they are moved off weekends."""
CROSSED = 3
"""Categories by which each number is asked for."""
MOST_COLUMNS, MOST_OWNED = 40, 8
"""That are asked for their blanks, and for their owners."""


class Question(NamedTuple):
    title: str
    lead: str
    """How an answer's words begin. The phrases of its group and its option follow."""
    form: Literal["total", "mean", "share"]
    groups: Split
    options: Split | None = None
    """Of a share: what the rows of each group are parted into."""
    values: Doubles | None = None
    """What each row adds, if not 1. A row with NaN is left out."""

    @property
    def width(self) -> int:
        """The lines of each group."""
        return len(self.options.phrases) if self.options else 1


Topic = Callable[[Table, Terms], Iterator[Question]]


def counts(log: Table, terms: Terms) -> Iterator[Question]:
    yield Question("Rows in all", "Rows", "total", _all(log))
    for by, groups in _breakdowns(log, terms, terms.categories):
        yield Question(f"Rows{by}", "Rows", "total", groups)
    for kind in terms.kinds[:1]:
        for other in [each for each in terms.categories if each != kind][:CROSSED]:
            mix = _as_options(other.of(log), " that come")
            yield Question(f"{other.name} by {kind.name}", "Share of rows", "share", kind.of(log), mix)
        if log.calendar.same_months:
            title, mix = f"{kind.name} by {log.calendar.unit}", _as_options(kind.of(log), " that come")
            yield Question(title, "Share of rows", "share", _periods(log), mix)


def sums(log: Table, terms: Terms) -> Iterator[Question]:
    yield from (each for number in terms.summed if number.adds for each in _of_number(log, terms, number))


def values(log: Table, terms: Terms) -> Iterator[Question]:
    by, kinds = _by_kind(log, terms)[0]
    for number in (number for number in terms.summed if not number.adds):
        yield from _of_number(log, terms, number)
    for number in terms.numbers:
        own = number.of(log)
        for edge in _edges(number, terms, 0.5, 0.9):
            over = _whether(own > edge, f" whose {number.name} is over {show(edge)}", ~np.isnan(own))
            yield Question(f"{number.name} over {show(edge)}{by}", "Share of rows", "share", kinds, over)


def largest(log: Table, terms: Terms) -> Iterator[Question]:
    amounts = [(f"the sum of {n.name}", np.abs(n.of(log))) for n in terms.summed[:1] if n.adds]
    for key in terms.keys:
        part = next((part for part in (0.01, 0.1) if part * len(terms.real.things(key)) >= MIN_NODES), None)
        things = log.things(key)
        for what, sizes in [("rows", None), *amounts] if part else ():
            assert part is not None
            size = things.runs.sizes if sizes is None else things.sum(sizes)
            top = things.key[things.first[np.argsort(-size, kind="stable")[: math.ceil(part * len(things))]]]
            whose = f"the largest {key} ids"
            among = _whether(
                np.isin(things.key, top),
                f" that the largest {part:.0%} of {key} ids have",
                things.key != BLANK,
            )
            yield Question(
                f"Share of {whose} in {what}", f"Share of {what}", "share", _all(log), among, sizes
            )


def times(log: Table, terms: Terms) -> Iterator[Question]:
    real, seconds = terms.real.calendar.seconds, log.calendar.seconds
    if real is None or seconds is None:
        return
    days, found = np.ptp(real) // DAY + 1, {}
    if np.ptp(real % DAY) > 3600:  # a date in another zone's midnight moves by an hour
        found["Hours"] = Split(
            seconds % DAY // 3600, [f" that come from {h}:00 to {h}:59" for h in range(24)]
        )
    if days >= 14:
        found["Weekdays"] = Split((seconds // DAY + 3) % 7, [f" that come on a {day}" for day in WEEKDAYS])
    if days >= FEWEST_DAYS["month"] and not log.calendar.moved:
        phrases = [f" that come on day {day} of the month" for day in range(1, 28)]
        found["Days of the month"] = Split(
            day_of_month(seconds).clip(max=27), [*phrases, " that come on day 28 or later"]
        )
    elif days >= FEWEST_DAYS["month"]:  # other months have their weekends on other days
        phrases = [f" that come on days {days} of the month" for days in ("1 to 7", "8 to 22", "23 to 31")]
        found["Days of the month"] = Split(np.searchsorted([7, 22], day_of_month(seconds), "right"), phrases)
    for title, options in found.items():
        whole = title == "Weekdays" and log.calendar.moved  # a monthly kind has other weekdays then
        for by, kinds in [("", _all(log))] if whole else _by_kind(log, terms):
            yield Question(f"{title}{by}", "Share of rows", "share", kinds, options)


def blanks(log: Table, terms: Terms) -> Iterator[Question]:
    for name in [name for name in terms.entries if terms.real.has(name)][:MOST_COLUMNS]:
        ours, theirs = terms.blank_shares(name)
        if ours == theirs == 0:
            continue
        if ours < theirs == 1:  # as a share, the loss of a column that is mostly blank would look small
            on_purpose = name in terms.emptied and terms.network.view.log.provenance is not None
            words = f" that have any {name}" + " (it is left empty on purpose)" * on_purpose
            filled = Split(np.where(log.blank(name), BLANK, 0), [words])
            yield Question(f"Blanks in {name}", "Rows", "total", filled)
            continue
        kinds = [each for each in terms.kinds if each.name != name and 0 < ours < 1][:1]
        by, groups = next(((f" by {each.name}", each.of(log)) for each in kinds), ("", _all(log)))
        blank = _whether(log.blank(name), f" that have no {name}")
        yield Question(f"Blanks in {name}{by}", "Share of rows", "share", groups, blank)


def owners(log: Table, terms: Terms) -> Iterator[Question]:
    for entry in [
        entry for entry in terms.entries.values() if entry.owner and entry.name not in terms.emptied
    ][:MOST_OWNED]:
        things, owner = log.things(*entry.owner), " and ".join(entry.owner)
        noun = "pairs" if len(entry.owner) > 1 else "values"
        one = things.distinct(log.ids(entry.name) + 1) == 1
        several = things.carried(np.where(things.runs.sizes > 1, 0, -1))
        keeps = _whether(things.carried(one, 0), f" that keep to one {entry.name}")
        groups = Split(several, [" with several rows"])
        yield Question(
            f"One {entry.name} for each {owner}", f"Share of {owner} {noun}", "share", groups, keeps
        )
    for entry in (entry for entry in terms.entries.values() if entry.role == "reference" and entry.refers_to):
        known = log.refers(entry.name, str(entry.refers_to))
        found = _whether(known, f" that are a {entry.refers_to} of the log", ~log.blank(entry.name))
        yield Question(
            f"{entry.name} names a row", f"Share of {entry.name} values", "share", _all(log), found
        )


def sequences(log: Table, terms: Terms) -> Iterator[Question]:
    if (who := terms.who) is None:
        return
    for kind in terms.kinds:
        codes, phrases = kind.of(log)
        following = _following(log, log.ids(who), codes)
        next_kind = np.where(following == BLANK, len(phrases), codes[following])
        options = Split(
            np.where(log.blank(who), BLANK, next_kind),
            [
                *(each and f" whose {who}'s next row comes{each}" for each in phrases),
                f" that are their {who}'s last",
            ],
        )
        yield Question(f"What follows each {kind.name}", "Share of rows", "share", kind.of(log), options)
    (by, kinds), real = _by_kind(log, terms)[0], _waits(terms.real, terms)
    yield Question(
        f"Rows at one time{by}",
        "Share of rows",
        "share",
        kinds,
        _whether(_waits(log, terms) == 0, f" whose {who}'s next row has the same time", ~log.blank(who)),
    )
    if len(real := real[real > 0]) >= 10 * MIN_NODES:
        setting, waits = log.view.setting, _waits(log, terms)
        edge = round_figure(float(np.median(real)) / setting.ticks_per_unit, setting.time_unit)
        words = f" whose {who}'s next row comes within {show(edge, setting.time_unit)}"
        soon = _whether(waits <= edge * setting.ticks_per_unit, words, waits > 0)
        yield Question(f"Waits{by}", "Share of rows", "share", kinds, soon)


def series(log: Table, terms: Terms) -> Iterator[Question]:
    (by, kinds), pair = _by_kind(log, terms)[0], " and ".join(log.ends)
    later = _following(log, combined(log.pairs, kinds.codes))
    again, same = later != BLANK, f" that recur with the same {pair}"
    yield Question(f"Repeats of a pair{by}", "Share of rows", "share", kinds, _whether(again, same))
    if (seconds := log.calendar.seconds) is not None:
        days = seconds[later] // DAY - seconds // DAY
        for title, gaps, words in (("Weekly", [7], "a week"), ("Monthly", MONTH, "about a month")):
            recurs = _whether(again & np.isin(days, gaps), f"{same} {words} later")
            yield Question(f"{title} series{by}", "Share of rows", "share", kinds, recurs)
    for number in terms.numbers[:2]:
        own = number.of(log)
        fixed = _whether(
            own[later] == own,
            f" whose {number.name} is the same when they next recur",
            again & ~np.isnan(own),
        )
        yield Question(f"Fixed {number.name}{by}", "Share of rows", "share", kinds, fixed)


def retention(log: Table, terms: Terms) -> Iterator[Question]:
    period, names, unit = log.calendar.period, log.calendar.names, log.calendar.unit
    if (who := terms.who) is None or len(names) < 3:
        return
    things = log.things(who)
    cohort, phrases = period[things.first], [f" first seen in {name}" for name in names]
    yield Question(
        f"New {who} by {unit}", f"Number of {who} ids", "total", Split(things.carried(cohort), phrases)
    )
    age = np.full(len(log), BLANK)
    age[things.runs.order] = period[things.runs.order] - cohort[things.runs.keys()]
    for lag in sorted({1, len(names) // 2}):
        groups = Split(things.carried(np.where(cohort < len(names) - lag, cohort, BLANK)), phrases)
        when = _later(lag, unit)
        back = _whether(things.carried(things.sum(age == lag) > 0, 0), f" that are back {when}")
        yield Question(f"{who} back {when}, by cohort", f"Share of {who} ids", "share", groups, back)


def profiles(log: Table, terms: Terms) -> Iterator[Question]:
    for key in filter(terms.grows, terms.keys):
        things, real = log.things(key), terms.real.things(key).runs.sizes
        each, share = Split(things.carried(0), [""]), f"Share of {key} ids"
        yield Question(f"Number of {key} ids", f"Number of {key} ids", "total", each)
        edges = {
            rounded(float(np.quantile(real, q, method="lower")), 1)
            for q in (0.25, 0.9)
            if len(real) >= 10 * MIN_NODES
        }
        for edge in sorted(edges):
            rows = f"over {show(edge)} row{'s' * (edge > 1)}"
            busy = _whether(things.carried(things.runs.sizes > edge, 0), f" that have {rows}")
            yield Question(f"{key} with {rows}", share, "share", each, busy)
        others = [name for name in terms.keys if name != key] if key == terms.who else [terms.who or key]
        for other in (name for name in others if name != key and name not in terms.owners_of(key)):
            title, count = f"Distinct {other} per {key}", things.distinct(log.ids(other))
            yield Question(title, title, "mean", each, values=things.carried(count, np.nan))
    if (who := terms.who) is None:
        return
    things = log.things(who)
    for kind in terms.kinds:
        codes, phrases = kind.of(log)
        users = Split(
            np.where(things.opens(codes), codes, BLANK),
            [each and f" that have a row{each}" for each in phrases],
        )
        yield Question(f"{who} by {kind.name}", f"Number of {who} ids", "total", users)
    for number in terms.numbers[:2]:
        own = number.of(log)
        filled = things.sum(~np.isnan(own))
        groups = Split(things.carried(np.where(filled > 1, 0, BLANK)), [" with several rows"])
        for edge in _edges(number, terms, 0.5):
            mostly = things.carried(things.sum(own > edge) > 0.75 * filled, 0)
            high = _whether(
                mostly, f" whose {number.name} is over {show(edge)} in more than three rows of four"
            )
            yield Question(f"{who} with high {number.name}", f"Share of {who} ids", "share", groups, high)


class Heading(NamedTuple):
    ask: Topic
    weight: float = 0.5
    """How much a user would miss it, for the order of the wrong answers."""


TOPICS = {
    "Counts": Heading(counts, 0.9),
    "Sums": Heading(sums, 1),
    "Values": Heading(values, 0.6),
    "The largest": Heading(largest, 0.3),
    "Hours and days": Heading(times, 0.6),
    "Blanks": Heading(blanks, 0.9),
    "What a key owns": Heading(owners, 0.7),
    "What follows what": Heading(sequences, 0.4),
    "Series": Heading(series, 0.6),
    "Retention": Heading(retention),
    "Profiles": Heading(profiles),
}


def _all(log: Table) -> Split:
    return Split(np.zeros(len(log), np.int64), [""])


def _periods(log: Table) -> Split:
    return Split(log.calendar.period, [f" in {name}" for name in log.calendar.names])


def _later(periods: int, unit: str) -> str:
    unit, *rest = unit.partition(" ")
    return f"{periods} {unit}{'s' * (periods > 1)}{''.join(rest)} later"


def _breakdowns(log: Table, terms: Terms, categories: list[Category]) -> Iterator[tuple[str, Split]]:
    yield from ((f" by {each.name}", each.of(log)) for each in categories)
    if log.calendar.same_months:
        yield f" by {log.calendar.unit}", _periods(log)


def _by_kind(log: Table, terms: Terms) -> list[tuple[str, Split]]:
    return [(f" by {each.name}", each.of(log)) for each in terms.kinds] or [("", _all(log))]


def _of_number(log: Table, terms: Terms, number: Number) -> Iterator[Question]:
    lead = f"Sum of {number.name}" if number.adds else f"Mean {number.name}"
    categories = [each for each in terms.categories if each.name != number.name][:CROSSED]
    for by, groups in [("", _all(log)), *_breakdowns(log, terms, categories)]:
        yield Question(f"{lead}{by}", lead, "total" if number.adds else "mean", groups, values=number.of(log))


def _as_options(split: Split, verb: str) -> Split:
    return Split(split.codes, [phrase and f"{verb}{phrase}" for phrase in split.phrases])


def _whether(holds: Bools, phrase: str, among: Bools | None = None) -> Split:
    codes = holds.astype(np.int64)
    return Split(codes if among is None else np.where(among, codes, BLANK), [None, phrase])


def _edges(number: Number, terms: Terms, *quantiles: float) -> list[float]:
    """Round values near these quantiles of the real ones, within the range that a report may show."""

    def make() -> list[float]:
        real = number.of(terms.real)
        if number.usual is None or np.isnan(real).all():
            return []
        return sorted({rounded(edge, 2) for edge in np.nanquantile(real, quantiles).clip(*number.usual)})

    return terms.real.once((number.name, quantiles), make)


def _following(log: Table, key: Ints, kind: Ints | None = None) -> Ints:
    """Per row, the next with its key, or `BLANK`. Rows of one time follow the order of their kinds."""
    order = np.arange(len(log)) if kind is None else np.lexsort((kind, log.time))
    runs, following = Things(key[order]).runs, np.full(len(log), BLANK)
    rows = order[runs.order]
    following[rows[:-1]] = np.where(runs.continues(), rows[1:], BLANK)
    return following


def _waits(log: Table, terms: Terms) -> Ints:
    """Per row, the ticks until the next of its history, or -1."""

    def make() -> Ints:
        kind = _by_kind(log, terms)[0][1].codes
        following = _following(log, log.ids(str(terms.who)), kind)
        return np.where(following == BLANK, BLANK, log.time[following] - log.time)

    return log.once("waits", make)
