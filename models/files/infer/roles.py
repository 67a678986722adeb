"""Which columns are the source, the target and the time: by the options, the names, then the values."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files.infer import names
from tempoloom.models.files.infer.times import Look, look_of
from tempoloom.models.files.table import Table, listed
from tempoloom.models.options.reading import ReadOptions

CALENDAR = ("date", "epoch")
CLEAR_OVERLAP = 0.4
"""Columns that share this much of their values hold the same nodes."""
MOST_PAIRS = 50


class Roles(NamedTuple):
    source: str
    target: str
    time: str
    time_of_day: str | None


def find_roles(table: Table, options: ReadOptions) -> Roles:
    given = {
        role: table.require(wanted, role)
        for role in ("source", "target", "time")
        if (wanted := getattr(options, role)) is not None
    }
    if len(set(given.values())) < len(given):
        raise BadOption("source, target and time must be three different columns.", field=list(given)[-1])
    if len(table.names) < 3:
        raise BadFile(
            f"There is no time column: a log needs a source, a target and a time, and the only columns are "
            f"{listed(table.names)}. If the rows were split wrongly, set separator.",
            field="time",
        )
    return _Guess(table, options, given).roles()


class _Guess:
    """The roles found so far. Each step fills in those that it can, from a sample of the rows."""

    def __init__(self, table: Table, options: ReadOptions, given: dict[str, str]) -> None:
        self.table = table
        self.found = given
        self.dropped = {table.find(name) for name in options.drop}
        self.look = cache(self._look)
        self.values = cache(self._values)

    def roles(self) -> Roles:
        if self.table.header:
            self._time_by_name()
            self._ends_by_name()
        by_value = [role for role in ("source", "target", "time") if role not in self.found]
        calendars = [name for name in self._free() if self.look(name) in CALENDAR] if by_value else []
        if len(calendars) == 1:
            self.found.setdefault("time", calendars[0])
        self._ends_by_value()
        self._time_by_value()
        if by_value:
            guessed = ", ".join(
                f"{role} is column {self.table.names.index(self.found[role]) + 1}" for role in by_value
            )
            self.table.notes.append(f"Judging by the values, {guessed} (see {', '.join(by_value)}).")
        return Roles(self.found["source"], self.found["target"], self.found["time"], self._time_of_day())

    def _look(self, name: str) -> Look:
        return look_of(self.table.sample[name])

    def _values(self, name: str) -> set[str]:
        return {value.removesuffix(".0") for value in self.table.sample[name].drop_nulls().unique()}

    def _free(self) -> list[str]:
        return [name for name in self.table.names if name not in self.found.values()]

    def _shared(self, pair: tuple[str, str]) -> int:
        return len(self.values(pair[0]) & self.values(pair[1]))

    def _overlap(self, pair: tuple[str, str]) -> float:
        return self._shared(pair) / max(len(self.values(pair[0]) | self.values(pair[1])), 1)

    def _unclear(self, role: str, cause: str) -> BadFile:
        return BadFile(
            f"{cause}. The columns are {listed(self.table.names)}. Set {role} to a column's name or number.",
            field=role,
        )

    def _time_by_name(self) -> None:
        if "time" in self.found:
            return
        signs = {
            name: sign
            for name in self._free()
            if (sign := names.as_time(name))
            and (self.look(name) in CALENDAR or sign.exact or (sign.strong and self.look(name) == "number"))
        }
        if not signs:
            return

        def merit(name: str) -> tuple[bool, bool, bool, names.TimeName]:
            calendar, number = self.look(name) in CALENDAR, self.look(name) == "number"
            return (calendar or number) and name.casefold() == "timestamp", calendar, number, signs[name]

        top = max(map(merit, signs))
        best = [name for name in signs if merit(name) == top]
        if not top[-1].exact:  # "paid_at" may mean something else than "due_at", or than a "time" in steps
            best += [
                n for n, sign in signs.items() if sign.strong and sign.exact and self.look(n) == "number"
            ]
            if len(best) > 1:
                raise self._unclear("time", f"The time could be any of {listed(best)}")
        # "date" and "datetime" mean the same, so the finer will do.
        time = self.found["time"] = (
            max(best, key=lambda name: len(self.values(name))) if best[1:] else best[0]
        )
        parts = [name for name in signs if name.casefold() in names.CALENDAR_PARTS]
        if time in parts and parts[1:]:
            raise self._unclear("time", f"The time seems to be split over {listed(parts)}: join them in one")
        if others := [name for name in signs if name != time and self.look(name) != "time of day"]:
            self.table.notes.append(f"The time is {time}, and not {listed(others)} (see time).")

    def _ends_by_name(self) -> None:
        source, target = self.found.get("source"), self.found.get("target")
        if source and target:
            return
        usable = {source, target, *self._free()}
        pairs = names.endpoint_pairs([name for name in self.table.names if name in usable])
        if source or target:  # naming the target as the source turns the pair round
            pairs |= {(b, a): rank for (a, b), rank in pairs.items() if b == source or a == target}
            pairs = {(a, b): rank for (a, b), rank in pairs.items() if a == source or b == target}

        def merit(pair: tuple[str, str]) -> tuple[bool, int, int]:
            """Shared values tell sender and recipient from a "source" that holds web or mobile."""
            return pairs[pair] > 2 and self._shared(pair) > 0, pairs[pair], self._shared(pair)

        if rivals := sorted(pairs, key=lambda pair: -pairs[pair])[:MOST_PAIRS]:
            self.found["source"], self.found["target"] = max(rivals, key=merit) if rivals[1:] else rivals[0]

    def _ends_by_value(self) -> None:
        missing = [role for role in ("source", "target") if role not in self.found]
        if not missing:
            return
        free = [name for name in self._free() if self.values(name) and self.look(name) != "time of day"]
        if len(missing) == 1:
            known = self.found["target" if missing == ["source"] else "source"]
            pairs = [(name, known) if missing == ["source"] else (known, name) for name in free]
        else:
            pairs = list(pairwise(free))
        if not pairs:
            raise self._unclear(missing[0], f"No column is left to be the {missing[0]}")
        # Two columns of classes overlap too, but in few values.
        best = max(pairs, key=lambda pair: self._shared(pair) * self._overlap(pair))
        clear = self._overlap(best) >= CLEAR_OVERLAP
        if self.table.header and len(pairs) > 1 and not clear:
            raise self._unclear(missing[0], "Neither names nor values show the source and the target")
        if not self.table.header and not (clear and self._overlap(best) > 2 * self._overlap(pairs[0])):
            best = pairs[0]
        self.found["source"], self.found["target"] = best

    def _counts_rows(self, name: str) -> bool:
        """Whether a column is a row index: the first, with a different number in each row, from 0 or 1."""
        if name != self.table.names[0] or self.look(name) != "number":
            return False
        index = self.table.cells[name].cast(pl.Int64, strict=False).drop_nulls()
        return (
            index.min() in (0, 1) and index.max() in (len(index) - 1, len(index)) and index.is_unique().all()
        )

    def _time_by_value(self) -> None:
        if "time" in self.found:
            return
        free = self._free()
        rivals = [name for name in free if self.look(name) in CALENDAR]
        if not rivals and not self.table.header:  # a named column of numbers is something else: a weight, say
            rivals = [name for name in free if self.look(name) == "number"]
            rivals = [name for name in rivals if not self._counts_rows(name)] or rivals
        if not rivals:
            raise self._unclear("time", "There is no clear time column")
        rivals.sort(key=lambda name: -len(self.values(name)))
        close = [name for name in rivals if 2 * len(self.values(name)) > len(self.values(rivals[0]))]
        # The order of rows may settle a doubt or raise one, but never overrules the count.
        rising = [name for name in rivals if self._rises(name)] if rivals[1:] else []
        if len(rising) == 1 and rising[0] in close:
            close = rising
        elif close[0] not in rising:
            close += [name for name in rising if name not in close]
        if len(close) > 1:
            raise self._unclear("time", f"The time could be any of {listed(close)}")
        self.found["time"] = close[0]

    def _rises(self, name: str) -> bool:
        numbers = self.table.sample[name].cast(pl.Float64, strict=False).drop_nulls()
        return numbers.n_unique() > 2 and numbers.is_sorted()

    def _time_of_day(self) -> str | None:
        """The column of hours that goes with a column of bare dates."""
        time = self.found["time"]
        hours = self.table.sample[time].str.replace("00:00:00.*", "").str.contains(":", literal=True)
        if self.look(time) != "date" or hours.any():
            return None
        following = self.table.names[self.table.names.index(time) + 1 :][:1]
        for name in self._free():
            sign = names.as_time(name)
            plausible = (sign and sign.exact) or (name in following and (sign or name.startswith("column_")))
            if plausible and name not in self.dropped and self.look(name) == "time of day":
                return name
        return None
