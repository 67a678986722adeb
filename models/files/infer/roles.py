"""Which columns are the source, the target and the time: by the options, the names, then the values."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files.infer import day_numbers, names
from tempoloom.models.files.infer.ends import Ends
from tempoloom.models.files.infer.evidence import Evidence
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table, listed

CALENDAR = ("date", "epoch")
ROLES = ("source", "target", "time")


class Roles(NamedTuple):
    source: str
    target: str
    time: str
    time_of_day: str | None


def find_roles(table: Table, recipe: Recipe) -> Roles:
    given = {
        role: table.require(wanted, role) for role in ROLES if (wanted := getattr(recipe, role)) is not None
    }
    timed = [name for name, column in recipe.columns.items() if column.role == "time"]
    if "time" not in given and len(timed) == 1 and timed[0] not in given.values():
        given["time"] = timed[0]
    if len(set(given.values())) < len(given):
        raise BadOption("source, target and time must be three different columns.", field=list(given)[-1])
    if len(table.names) < 3:
        advice = recipe.advice("separator") if table.separator else ""
        raise BadFile(
            f"There is no time column: a log needs a source, a target and a time, and the only columns are "
            f"{listed(table.names)}. Add what is missing{advice}.",
            field="time",
        )
    return _Guess(table, recipe, dict(given)).roles()


class _Guess(Evidence):
    """The roles found so far. Each step fills in those that it can."""

    def __init__(self, table: Table, recipe: Recipe, given: dict[str, str]) -> None:
        super().__init__(table, recipe)
        self.found = given
        self.dropped = {table.find(name) for name in recipe.drop}

    def roles(self) -> Roles:
        found, guessed = self.found, [role for role in ROLES if role not in self.found]
        if self.table.header:
            self._time_by_name()
            if self._lacks_an_end() and (pair := self._ends().by_name()):
                found["source"], found["target"] = pair
        by_value = [role for role in ROLES if role not in found]
        calendars = [name for name in self._free() if self.look(name) in CALENDAR] if by_value else []
        if len(calendars) == 1:
            found.setdefault("time", calendars[0])
        if self._lacks_an_end():
            found["source"], found["target"] = self._ends().by_value()
        self._time_by_value()
        if by_value:
            places = ", ".join(
                f"{role} is column {self.table.names.index(found[role]) + 1}" for role in by_value
            )
            self.table.notes.append(f"Judging by the values, {places} (see {', '.join(by_value)}).")
        if guessed[:2] == ["source", "target"]:
            self._offer_other_ends()
        self.table.guess(**{role: found[role] for role in guessed})
        return Roles(found["source"], found["target"], *self._date_and_hours())

    def _free(self) -> list[str]:
        return [name for name in self.table.names if name not in self.found.values()]

    def _ends(self) -> Ends:
        return Ends(self, self._free(), *map(self.found.get, ROLES))

    def _lacks_an_end(self) -> bool:
        return not self.found.keys() >= {"source", "target"}

    def _offer_other_ends(self) -> None:
        chosen = self.found["source"], self.found["target"]
        self.table.alternatives = replace(self._ends(), source=None, target=None).alternatives(chosen)
        if others := ", or ".join(choice["label"] for choice in self.table.alternatives):
            self.table.warn(
                f"The ends are {' and '.join(chosen)}, but could also be {others} (see source, target)."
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
        signs = {name: sign for name, sign in signs.items() if not self._reads_a_clock(name)} or signs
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
            if self.look(best[0]) == "number":  # an air_time is a duration, if another column has dates
                best = [name for name in self._free() if self.look(name) == "date"] + best
            if len(best) > 1:
                raise self.unclear("time", f"The time could be any of {listed(best)}", best)
        # "date" and "datetime" mean the same, so the finer will do.
        time = self.found["time"] = (
            max(best, key=lambda name: len(self.values(name))) if best[1:] else best[0]
        )
        parts = [name for name in signs if name.casefold() in names.CALENDAR_PARTS]
        if time in parts and parts[1:]:
            raise self.unclear(
                "time", f"The time seems to be split over {listed(parts)}: join them in one", []
            )
        if others := [name for name in signs if name != time and self.look(name) != "time of day"]:
            self.table.notes.append(f"The time is {time}, and not {listed(others)} (see time).")

    def _reads_a_clock(self, name: str) -> bool:
        """Whether numbers such as 1631 are hours and minutes, which say nothing of the day."""
        column = self.profile(name)
        if not column.is_whole or column.distinct < 20:
            return False
        return bool(
            np.mean((column.numbers < 2400) & (column.numbers % 100 < 60)) > 0.99
            and column.numbers.max() > 999
        )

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
        rivals = rivals or [
            name for name in free if self.look(name) == "time of day" and not self.table.header
        ]
        if not rivals and not self.table.header:  # a named column of numbers is something else: a weight, say
            rivals = [name for name in free if self.look(name) == "number"]
            rivals = [name for name in rivals if not self._counts_rows(name)] or rivals
        if not rivals:
            raise self.unclear("time", "There is no clear time column", [])
        rivals.sort(key=lambda name: -len(self.values(name)))
        close = [name for name in rivals if 2 * len(self.values(name)) > len(self.values(rivals[0]))]
        # The order of rows may settle a doubt or raise one, but never overrules the count.
        rising = [name for name in rivals if self.rises(name)] if rivals[1:] else []
        if len(rising) == 1 and rising[0] in close:
            close = rising
        elif close[0] not in rising:
            close += [name for name in rising if name not in close]
        if len(close) > 1:
            raise self.unclear("time", f"The time could be any of {listed(close)}", close)
        self.found["time"] = close[0]

    def _date_and_hours(self) -> tuple[str, str | None]:
        """The time column, and the column of hours if it holds bare dates. Either may have been found."""
        time, hours = self.found["time"], self.recipe.time_of_day
        free = {name: names.as_time(name) for name in self._free() if name not in self.dropped}
        plain = [name for name, sign in free.items() if sign and sign.exact]
        if hours is None and self.look(time) == "time of day":
            dates = [name for name in plain if self._holds_days(name)]
            if len(dates) == 1:
                return dates[0], time
        elif hours is None and self._holds_days(time):
            following = self.table.names[self.table.names.index(time) + 1 :][:1]
            beside = [n for n in following if n in free and (free[n] or n.startswith("column_"))]
            hours = next((n for n in free if n in plain + beside and self.look(n) == "time of day"), None)
        self.table.guess(time_of_day=hours or "")
        return time, hours if hours in free else None

    def _holds_days(self, name: str) -> bool:
        text = self.table.sample[name]
        text = day_numbers.as_dates(text) if day_numbers.are_evident(text) else text
        hours = text.str.replace("00:00:00.*", "").str.contains(":", literal=True)
        return self.look(name) == "date" and not hours.any()
