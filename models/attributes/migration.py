"""Brings an attribute model of format 1 up to date. It passed any category that did not look identifying."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from tempoloom.models.attributes.screen import describe_stand_ins
from tempoloom.models.privacy import categories

Json = dict[str, Any]


def with_stand_ins(model: Json) -> Json:
    """Give stand-ins to the categories that may no longer pass. The model is changed in place."""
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
    return model | {"format": 2}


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
