"""A column's role, from how its values behave. The first sign that fits decides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import polars as pl

from tempoloom.models.graph.arrays import Doubles, Ints
from tempoloom.models.privacy import categories, identifiers, standards
from tempoloom.models.privacy.anonymity import MIN_NODES, is_short_list
from tempoloom.models.privacy.headings import is_vague, promises_kinds
from tempoloom.models.profiling.order import DECISIVE, LONG_SCALE, Tally
from tempoloom.models.profiling.profile import BLANK, FEWEST, NEARLY_ALL, Profile, codes_of
from tempoloom.models.schema import Role

MANY, MANY_KINDS = 40, 1000
"""More values than this name things: under a heading that says nothing, and under one such as `type`."""
FEW_THINGS = 100
"""A key with at most so many values, such as a store, is learned value by value, as a category is."""
FLEETING = 0.4
"""Values that last less than this, against chance, come and go as staff and invoices do."""
COLLISIONS = 10
"""Distinct numbers are ids if chance would have made this many of them equal."""
NAME_OR_CODE = r"^([A-Z\d]{1,3}|[a-z]{2}|[A-Za-z]{1,2}\d{1,3})$|^\p{Lu}\p{L}+,? \p{Lu}"
ROWS_EACH = 1.5
"""The rows that numbers need on average, to be said to recur."""
DAY = 86_400
YEAR = 365 * DAY
HEADINGS = {"id": "ids", "person": "people, addresses or accounts", "thing": "named things"}


@dataclass(frozen=True)
class Context:
    """What is known of a table beside a column. Before the ends are chosen, that is nothing."""

    time: Doubles | None = None
    """Of the sampled rows: in seconds if `dated`, and otherwise in the file's unit."""
    dated: bool = False
    dates: Sequence[str] = ()
    """The columns whose text is dates."""
    ids: pl.Series | None = None
    """Of the nodes."""
    ends: Sequence[pl.Series] = ()
    """The ids of each sampled row's own nodes."""
    row_ids: Sequence[Profile] = ()
    measures: Sequence[Profile] = ()
    """The columns that are plainly amounts."""

    @cached_property
    def crowds(self) -> list[Ints]:
        """The `ends` as codes, but for one that is a short list, such as the steps of a process."""
        sizes = np.array([end.n_unique() for end in self.ends])
        return list(map(codes_of, compress(self.ends, ~is_short_list(sizes)))) if self.ends else []

    @cached_property
    def amount_ranks(self) -> list[Doubles]:
        return [each.values.cast(pl.Float64).fill_nan(None).rank().to_numpy() for each in self.measures]

    @cached_property
    def clock_ranks(self) -> list[Doubles]:
        """Of the time, and of the time of day."""
        clocks = [] if self.time is None else [self.time, self.time % DAY] if self.dated else [self.time]
        return [pl.Series(clock).rank().to_numpy() for clock in clocks]

    @cached_property
    def numeric_ids(self) -> pl.Series:
        assert self.ids is not None
        return self.ids.cast(pl.Int128, strict=False).drop_nulls().unique()

    @cached_property
    def telling_ids(self) -> set[str]:
        assert self.ids is not None
        return identifiers.telling(self.ids)


Sign = Callable[[Profile, Context], str | bool | None]
"""Gives the reason for a role, if the column has it."""


def role_of(column: Profile, context: Context) -> tuple[Role, str]:
    """The role, and why."""
    if column.filled.is_empty():
        return "category", "it is empty"
    if column.values.dtype == pl.Boolean:
        return "category", "it is true or false"
    signs = TEXT if column.is_text else WHOLE_NUMBERS if column.is_whole else DECIMALS
    return next((role, why) for role, sign in signs if isinstance(why := sign(column, context), str))


def referent(column: Profile, context: Context) -> Profile | None:
    """The row id whose values this column holds, if chance and counting from 1 do not explain that."""
    for ids in context.row_ids:
        if ids is column or ids.is_text != column.is_text:
            continue
        values = column.filled.cast(ids.whole.dtype, strict=False)
        if values.is_in(ids.whole.implode()).sum() < 0.8 * len(values) or column.distinct < 3:
            continue
        if column.is_text:
            return ids
        own = ids.values.filter(column.codes != BLANK).cast(pl.Float64).to_numpy()
        least, span = ids.numbers.min(), np.ptp(ids.numbers)
        follows = np.mean(column.numbers < own) >= NEARLY_ALL and column.numbers.max() - least > 0.75 * span
        if follows or span > 100 * len(ids.whole):
            return ids
    return None


def _dates(column: Profile, context: Context) -> str | bool:
    if column.is_whole and column.hint in ("id", "counter", "thing", "record"):
        return False  # store 201004 is not April 2010
    pattern = identifiers.DATE if column.is_text else identifiers.COMPACT_DATE
    spelt = column.usual.cast(pl.String).str.contains(pattern).sum() >= NEARLY_ALL * len(column.usual)
    return (column.name in context.dates or spelt) and "it holds dates"


def _readings(column: Profile, context: Context) -> str | bool:
    spelt = column.usual.str.contains(identifiers.READING).sum() >= NEARLY_ALL * len(column.usual)
    timed = spelt and column.hint != "id" and 2 * column.usual.str.contains(":").sum() > len(column.usual)
    return timed and "it holds times of day or durations"


def _follows_the_clock(column: Profile, context: Context) -> str | bool:
    if context.time is None:
        return False
    rows = column.numbers != 0
    values, time = column.numbers[rows], context.time[column.codes != BLANK][rows]
    for unit in (1, 1e3, 1e6, 1e9) if context.dated else (1,):
        lag = abs(values / unit - time)
        if len(lag) < 2 or (context.dated and np.median(lag) > 30 * YEAR):
            continue
        since_1970 = context.dated and np.median(values / unit) > YEAR
        near = since_1970 and (column.hint == "calendar" or np.median(lag) < YEAR / 4)
        if near or _spread(lag) < _spread(values / unit) / 3:
            return "its numbers count the same time as the events'"
    return False


def _spread(values: Doubles) -> float:
    return float(np.ptp(np.quantile(values, [0.1, 0.9])))


def _prose(column: Profile, context: Context) -> str | bool:
    words = column.usual.str.count_matches(r"\S+")
    many = column.distinct > min(MANY, len(column.filled) / 5)
    longest = 3 if column.look is None else 7  # an address has several words too
    wordy = many and column.hint != "kind" and (words > longest).sum() > len(words) / 3
    named = column.hint == "prose" and (many or (words > 2).any())
    return (column.look == "free text" or wordy or named) and "it looks like free text"


def _unique(column: Profile, context: Context) -> str | bool:
    if not column.is_unique or column.hint == "person":
        return False
    if column.is_whole and column.hint not in ("id", "counter") and not _issued_in_order(column):
        repeats = len(column.filled) - column.distinct
        if _collisions(column) * len(column.whole) / len(column.values) < COLLISIONS + 5 * repeats:
            return False
    return "every row has a value of its own"


def _collisions(column: Profile) -> float:
    """How many repeats chance would give among numbers that lie as densely as these."""
    numbers = np.unique(column.numbers)
    spans = numbers[4:] - numbers[:-4]  # each holds four gaps
    return float((3 / spans).sum() / 2 * (len(column.numbers) / len(numbers)) ** 2)


def _issued_in_order(column: Profile) -> bool:
    """Whether numbers rise with time, and not by the wide steps of a running total that never repeats."""
    if not column.rises:
        return False
    numbers = np.unique(column.numbers)
    is_total = (
        column.is_unique
        and len(numbers) > 1
        and numbers[0] < numbers[-1] / 2
        and np.median(np.diff(numbers)) > 20
    )
    return not is_total


def _refers(column: Profile, context: Context) -> str | bool:
    return (ids := referent(column, context)) is not None and f"its values are those of {ids.name}"


def _repeats_nodes(column: Profile, context: Context) -> str | bool:
    if context.ids is None:
        return False
    if column.is_text:
        found = identifiers.mention(column.usual, context.telling_ids).sum() > len(column.usual) / 2
    else:
        found = _among(column.usual.filter(column.usual >= 100).cast(pl.Int128), context.numeric_ids)
    texts = column.values.cast(pl.String)
    own = sum((texts == end).fill_null(False).cast(pl.Int8) for end in context.ends)
    same = np.count_nonzero(own) > 0.8 * len(column.filled) and column.distinct > 2
    return bool(found or same) and "it repeats node ids"


def _among(numbers: pl.Series, ids: pl.Series) -> bool:
    """Whether the numbers are ids, where numbers somewhat larger or smaller mostly are not."""
    if len(numbers) < 3 or numbers.is_in(ids.implode()).sum() < 0.9 * len(numbers):
        return False
    value = pl.first()
    nearby, far = (
        numbers.to_frame().select(up.append(down)).to_series()
        for up, down in ((value + 1, value - 1), (value * 2, value // 2))
    )
    return any(others.is_in(ids.implode()).sum() < 0.4 * len(others) for others in (nearby, far))


def _standard(column: Profile, context: Context) -> str | bool:
    standard = standards.standard_of(column.usual, column.name)
    return standard is not None and f"its values are {standard}"


def _kinds(column: Profile, context: Context) -> str | bool:
    kinds = categories.kinds_in(column.usual, column.name)
    return kinds is not None and f"its values are {kinds}"


def _looks_identifying(column: Profile, context: Context) -> str | bool:
    return column.look is not None and f"it looks like {column.look}"


def _named_as_key(column: Profile, context: Context) -> str | bool:
    if column.hint == "counter" and (column.is_text or np.median(column.numbers) >= 1000):
        return "its name suggests ids"
    if column.hint == "record" and column.is_whole:
        return "its name suggests ids"
    return column.hint in HEADINGS and f"its name suggests {HEADINGS[column.hint]}"


def _fleeting(column: Profile, context: Context) -> str | bool:
    timed = context.time is not None or context.ids is None
    if timed and column.is_whole and _issued_in_order(column):
        return "its numbers rise with time, as issued ones do"
    brief = timed and column.distinct >= FEWEST / 2 and column.persistence < FLEETING
    return bool(brief) and "its values come and go"


def _many(column: Profile, context: Context) -> str | bool:
    most = MANY_KINDS if column.hint == "kind" else MANY
    return len(column.usual) > most and "it has too many values to be kinds"


def _reads_as_names(column: Profile, context: Context) -> str | bool:
    """Any others that are not known as kinds stay a category, which gets stand-ins."""
    spelt = column.usual.str.contains(NAME_OR_CODE).sum() > max(len(column.usual) / 2, 3)
    return spelt and not promises_kinds(column.name) and "its values read like names or issued codes"


def _flag(column: Profile, context: Context) -> str | bool:
    return bool(np.isin(column.numbers, (0, 1)).mean() >= 0.99) and column.distinct <= 2 and "it is 0 or 1"


def _named_as_measure(column: Profile, context: Context) -> str | bool:
    return column.hint in ("quantity", "calendar") and "its name suggests a measure"


def _counts_periods(column: Profile, context: Context) -> str | bool:
    """As a day number does. Ids may be issued as steadily, but then start from a larger number."""
    if context.time is None or column.distinct < 2 or column.numbers.min() > 366:
        return False
    time = context.time[column.codes != BLANK]
    step = np.cov(column.numbers, time, bias=True)[0, 1] / column.numbers.var()
    return bool(np.ptp(time - step * column.numbers) < 1.25 * step) and "it counts equal periods"


def _spells_the_calendar(column: Profile, context: Context) -> str | bool:
    """From whichever hour, weekday or month the count starts."""
    if context.time is None or not context.dated or column.distinct < 3 or column.numbers.max() > 53:
        return False
    date = pl.from_epoch(pl.Series(context.time[column.codes != BLANK]).cast(pl.Int64)).dt
    parts = {24: date.hour, 7: date.weekday, 31: date.day, 53: date.week, 12: date.month}
    for period, part in parts.items():
        shifts = (column.numbers - part().to_numpy()).astype(np.int64) % period
        if (
            column.numbers.max() <= period
            and np.bincount(shifts).max() >= NEARLY_ALL * len(shifts) > column.counts.max()
        ):
            return "it is a part of the event's date"
    return False


def _coded(column: Profile, context: Context) -> str | bool:
    """Codes have no order, and so only a heading tells them from a key. A vague one vouches for few."""
    brief = column.distinct <= FEW_THINGS and np.median(column.numbers) < 10_000
    vouched = column.hint == "kind" and (
        not is_vague(column.name) or not _unordered(column, context) or column.numbers.max() <= LONG_SCALE
    )
    return bool(vouched and brief) and "its name suggests kinds"


def _digits(column: Profile) -> int:
    """The length of numbers that have about one, and are not round as prices are. Otherwise 0."""
    large = column.filled.filter(column.filled >= 100).cast(pl.String)
    if len(large) < len(column.filled) / 2 or large.str.contains("(00|99)$").sum() > len(large) / 3:
        return 0
    lengths = large.str.len_bytes().to_numpy().astype(np.int64)
    usual = int(np.median(lengths))
    alike = (
        np.isin(lengths, (usual, usual - 1)).mean() > NEARLY_ALL
        if usual >= 9
        else np.mean(lengths == usual) > 0.85
    )
    return usual if alike else 0


def _holders(column: Profile, context: Context) -> float:
    """The nodes that a value has on average, at the end where it has fewest. An income has one."""
    filled = column.codes != BLANK
    pairs = (pl.DataFrame({"value": column.codes[filled], "node": end[filled]}) for end in context.crowds)
    return min((each.n_unique() for each in pairs), default=len(column.filled)) / column.distinct


def _shared_long_numbers(column: Profile, context: Context) -> str | bool:
    """No measure of six digits or more is the same for many nodes, whatever its heading says."""
    shared = _digits(column) >= 6 and _holders(column, context) >= MIN_NODES
    return shared and "it looks like phone or account numbers"


def _long_numbers(column: Profile, context: Context) -> str | bool:
    digits, repeats = _digits(column), len(column.filled) - column.distinct
    recur = repeats > COLLISIONS + 5 * _collisions(column) and (digits > 6 or _holders(column, context) > 1.5)
    return (digits >= 9 or (digits >= 6 and recur)) and "it looks like phone or account numbers"


def _short_numbers(column: Profile, context: Context) -> str | bool:
    """They must be shared by nodes, and not thin out at both ends as measures do."""
    if not (digits := _digits(column)) or _holders(column, context) < MIN_NODES:
        return False
    years = np.mean((column.numbers >= 1900) & (column.numbers <= 2100)) > NEARLY_ALL
    blunt = column.counts[[0, -1]].max() >= np.median(column.counts) / 2
    few = column.distinct in (range(FEWEST // 2, 100) if digits == 3 else range(MANY_KINDS))
    return bool(blunt and few and not years) and "its numbers are of one length and recur, as issued ones do"


def _unordered(column: Profile, context: Context) -> str | bool:
    """Numbers that count up, or that are few and shared by nodes, are a measure only if the odds say so."""
    positive = column.numbers > 0
    recur = positive.sum() >= ROWS_EACH * column.distinct
    if not recur or (column.usual < -1).any() or column.numbers.max() >= 2**53:
        return False
    rows = np.flatnonzero(column.codes != BLANK)[positive]
    tally = Tally.of(column.numbers[positive].astype(np.int64), (end[rows] for end in context.crowds))
    few = column.distinct <= FEW_THINGS and _holders(column, context) >= MIN_NODES
    if len(tally.values) < 2 or tally.is_well_known or not (few or tally.counts_up):
        return False
    odds = tally.odds_of_set(from_zero=(column.usual == 0).any()) + tally.odds_of_sizes()
    if abs(odds) < DECISIVE:
        odds += sum(tally.odds_of_trait(ranks[rows]) for ranks in context.amount_ranks)
        # Ids are issued in order of time, so there only a lack of order counts.
        odds += sum(min(tally.odds_of_trait(ranks[rows]), 0) for ranks in context.clock_ranks)
    return bool(odds < 0) and "its numbers recur, and nothing shows that their order has a meaning"


TEXT: tuple[tuple[Role, Sign], ...] = (
    ("second time", _dates),
    ("second time", _readings),
    ("free text", _prose),
    ("row id", _unique),
    ("reference", _refers),
    ("category", _standard),
    ("key", _repeats_nodes),
    ("key", _looks_identifying),
    ("category", _kinds),
    ("key", _named_as_key),
    ("key", _fleeting),
    ("key", _many),
    ("key", _reads_as_names),
    ("category", lambda column, context: "it has a few values, which recur"),
)
WHOLE_NUMBERS: tuple[tuple[Role, Sign], ...] = (
    ("second time", _dates),
    ("second time", _follows_the_clock),
    ("key", _shared_long_numbers),
    ("number", _named_as_measure),
    ("category", _flag),
    ("row id", _unique),
    ("reference", _refers),
    ("key", _repeats_nodes),
    ("key", _named_as_key),
    ("number", _counts_periods),
    ("number", _spells_the_calendar),
    ("key", _fleeting),
    ("category", _coded),
    ("key", _unordered),
    ("key", _long_numbers),
    ("key", _short_numbers),
    ("number", lambda column, context: "it holds whole numbers that do not behave like ids"),
)
DECIMALS: tuple[tuple[Role, Sign], ...] = (
    ("second time", _follows_the_clock),
    ("key", lambda column, context: column.hint == "id" and "its name suggests ids"),
    ("number", lambda column, context: "it has decimals"),
)
