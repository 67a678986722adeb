"""The attribute models of generator formats 1 and 2."""

from collections import Counter
from collections.abc import Iterator
from math import log10
from typing import Any, Literal

from pydantic import Field

from tempoloom.models.attributes.events import EventColumn
from tempoloom.models.attributes.keys import Key
from tempoloom.models.attributes.model import AttributeModel
from tempoloom.models.attributes.screen import describe_stand_ins
from tempoloom.models.layout import Clock
from tempoloom.models.privacy import categories

Json = dict[str, Any]


class ReleasedEventColumn(EventColumn):
    after_time: bool = False
    """Whether it is a second time, drawn as its distance in ticks from the event's."""


class ReleasedAttributeModel(AttributeModel):
    """As it is stored. It has a format of its own, which stays 1 only in a file of format 1."""

    format: Literal[1, 2] = 1
    events: tuple[ReleasedEventColumn, ...] = ()
    keys: tuple[Key, ...] = Field(default=(), validation_alias="row_numbers")

    def upgraded(self, clock: Clock) -> AttributeModel:
        """The model in the present form, for a log with this clock. Raises a ValueError if it is damaged."""
        model = self.model_dump()
        if self.format == 1:
            _give_stand_ins(model)
        for each in model["events"]:
            if each["after_time"]:
                model["lags"][each["name"]] = {"clock": _ticks(clock), "number": each["column"]["codebook"]}
                each["column"]["codebook"] = {"kind": "integer"}
        return AttributeModel.model_validate(model)


def _ticks(clock: Clock) -> Clock:
    """The clock of a lag that counts a log's own ticks."""
    return Clock(
        decimals=round(log10(clock.ticks_per_second)) if clock.ticks_per_second else clock.decimals, zone="Z"
    )


def _give_stand_ins(model: Json) -> None:
    """Format 1 passed any category that did not look identifying."""
    for table in ("events", "nodes"):
        columns = {names: (book, shares) for own, names, book, shares in _text_columns(model) if own == table}
        hidden = {}
        for names, (codebook, shares) in columns.items():
            passing = categories.harmless(codebook["labels"], names[0])
            labels = enumerate(codebook["labels"])
            hidden[names] = {label: shares[code] + 1e-9 for code, label in labels if label not in passing}
        taken = {label for codebook, _ in columns.values() for label in codebook["labels"]}
        stand_ins = categories.stand_ins(hidden.values(), taken)
        for names, (codebook, _) in columns.items():
            codebook["labels"] = [
                stand_ins[each] if each in hidden[names] else each for each in codebook["labels"]
            ]
            for note in model["notes"]:
                if note["table"] == table and note["name"] in names and (count := len(hidden[names])):
                    reason = describe_stand_ins(count, len(codebook["labels"]))
                    note.update(stand_ins=count, reason="; ".join(filter(None, [reason, note["reason"]])))


def _text_columns(model: Json) -> Iterator[tuple[str, tuple[str, ...], Json, Counter[int]]]:
    """Each one's table, names, codebook, and roughly how frequent each code is."""
    for name, timetable in model["timetables"].items():
        yield "events", (name,), timetable["codebook"], Counter(timetable["units"])
    for each in (*model["events"], *model["nodes"]["traits"]):
        column, shares = each["column"], Counter[int]()
        for share, code, *_ in (
            span for cell in (column["values"] or {"spans": ()})["spans"] for span in cell
        ):
            shares[code] += share
        shares.update({gate["units"]: 10**6 for gate in column["gates"]})
        names = tuple(each.get("shown_as", {}).values())
        is_of_nodes = "shown_as" in each and not names
        yield "nodes" if is_of_nodes else "events", names or (each["name"],), column["codebook"], shares
