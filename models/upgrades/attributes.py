"""The attribute models of generator formats 1 and 2."""

from collections import Counter
from collections.abc import Iterator
from math import log10
from typing import Any, Literal

from pydantic import Field

from tempoloom.models.attributes.dependence.history import FRESH
from tempoloom.models.attributes.events import EventColumn
from tempoloom.models.attributes.keys import Key
from tempoloom.models.attributes.model import AttributeModel
from tempoloom.models.attributes.screen import describe_stand_ins
from tempoloom.models.layout import Clock, Frozen
from tempoloom.models.privacy import categories

Json = dict[str, Any]

_RENAMED = {
    frozenset({"codebook", "gates", "law", "cuts", "smooth"}): {"law": "values"},
    frozenset({"source", "target", "tie", "event", "both_roles", "both_ways", "echo"}): {"echo": "runs"},
}
"""By all the fields of an object, as a user's column may have the name of one."""


def renamed(stored: Json) -> Json:
    """One JSON object of a released description, with the present names of its fields."""
    names = _RENAMED.get(frozenset(stored), {})
    return {names.get(name, name): value for name, value in stored.items()}


class ReleasedRepeats(Frozen):
    chances: tuple[tuple[float, float, float], ...] = Field(min_length=8, max_length=8)
    """That a row has the amount of the one before it on its arc. For four sizes of series, each
    irregular and regular: of its second row, after a new amount, and after a repeat."""


class ReleasedEventColumn(EventColumn):
    after_time: bool = False
    """Whether it is a second time, drawn as its distance in ticks from the event's."""
    repeats: ReleasedRepeats | None = None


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
            if each["repeats"] and (values := each["column"]["values"]):
                values["history"] = _history(each, model["events"])
            if each["after_time"]:
                model["lags"][each["name"]] = {"clock": _ticks(clock), "number": each["column"]["codebook"]}
                each["column"]["codebook"] = {"kind": "integer"}
        return AttributeModel.model_validate(model)


def _history(column: Json, columns: list[Json]) -> Json:
    """A column's chances of a repeat, as a tree. It repeated within the class that set its range."""
    cuts = {"size": [5, 3, 7], "regular": [2] * 4, "run": [1] * 8 + [0] * 16}
    forks = [(f"series/{feature}", cut) for feature, each in cuts.items() for cut in each]
    chances = [each[state] for each in column["repeats"]["chances"] for state in (0, 1, 2, 2)]
    leaves = [{"series/last": chance, FRESH: 1 - chance} for chance in chances]
    classed = {f"event:{each['name']}" for each in columns if not each["column"]["smooth"]}
    kinds = [
        split["feature"] for split in column["column"]["values"]["splits"][:1] if split["feature"] in classed
    ]
    ways = {"forks": forks + [None] * len(leaves), "leaves": leaves}
    return {"name": column["name"], "kinds": kinds, "scopes": ["series"], "ways": ways}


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
