"""What each column of a log is and what becomes of it, in plain words, for a terminal, a page or a config."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tempoloom.models.attributes.screen import ColumnNote
from tempoloom.models.column_names import names_in, qualified
from tempoloom.models.inspection import Inspection
from tempoloom.models.layout import Column
from tempoloom.models.schema import Role, Table

NEW_NODES, NEW_TIMES, DROPPED = "new nodes, with fresh ids", "new times, written the same way", "dropped"


class Described(NamedTuple):
    name: str
    """As the options call it. Without a header, a download calls the ends and the time otherwise."""
    table: Table
    fate: str
    role: Role | None = None
    """None if it is dropped, or if an earlier version read it."""
    owner: tuple[str, ...] = ()
    reason: str = ""
    correctable: bool = False
    """Whether its role may be set. That of an end, the time or a node's id follows from other options."""
    has_twin: bool = False
    """Whether it is an extra column, and the other table has one of the same name."""
    has_stand_ins: bool = False
    is_text: bool = True

    @property
    def is_dropped(self) -> bool:
        return self.fate == DROPPED

    @property
    def is_disguised(self) -> bool:
        """Whether a network has stand-ins or fresh ids in place of its values."""
        return self.has_stand_ins or self.role == "key"

    @property
    def is_extra(self) -> bool:
        return self.fate not in (NEW_NODES, NEW_TIMES)

    @property
    def option_name(self) -> str:
        """How an option names this column and no other."""
        return qualified(self.table, self.name) if self.has_twin else self.name

    def is_among(self, names: Collection[str]) -> bool:
        return self.name.casefold() in map(str.casefold, names_in(self.table, names))

    @property
    def belongs_to(self) -> str:
        return " and ".join(self.owner) + " together" * (len(self.owner) > 1)


def describe(seen: Inspection) -> list[Described]:
    """Every column of the file in its order, and then those of the node table."""
    events = {each.name: each for each in _of_table(seen, "events", seen.columns)}
    dropped = Counter(seen.dropped) - Counter(name for name in seen.file_columns if name not in events)
    found = [
        *(events.get(name, Described(name, "events", DROPPED)) for name in seen.file_columns),
        *_of_table(seen, "nodes", seen.node_columns),
        *(Described(name, "nodes", DROPPED) for name in dropped),
    ]
    extra = Counter(
        name for _, name in {(each.table, each.name.casefold()) for each in found if each.is_extra}
    )
    return [each._replace(has_twin=each.is_extra and extra[each.name.casefold()] > 1) for each in found]


def readable_as_text(columns: list[Described], as_text: Collection[str]) -> list[Described]:
    """Those that `as_text` names, or could change."""
    return [each for each in columns if each.is_among(as_text) or (each.is_extra and not each.is_text)]


def one_ended(seen: Inspection) -> str:
    rows = "1 more row has" if seen.one_ended == 1 else f"{seen.one_ended:,} more rows have"
    return (
        f"{rows} a blank {seen.source} or {seen.target}. A network has such rows in about the same share, "
        "with that end blank. They count in no figure of the graph."
    )


def _of_table(seen: Inspection, table: Table, columns: list[Column]) -> Iterator[Described]:
    entries = {entry.name: entry for entry in seen.entries if entry.table == table}
    notes = {note.name: note for note in seen.attributes if note.table == table}
    places = seen.roles if table == "events" else {"source": _node_id(seen)}
    in_file = {column.name: places.get(column.role) or column.name for column in columns}
    for column in columns:
        is_extra = column.role == "attribute"
        fate = NEW_TIMES if column.role.startswith("time") else NEW_NODES
        note = notes.get(column.name)
        found = Described(
            in_file[column.name],
            table,
            _fate(note) if is_extra else fate,
            has_stand_ins=bool(note and note.stand_ins),
            is_text=column.kind == "text",
        )
        if entry := entries.get(column.name):
            owner = tuple(in_file.get(name, name) for name in entry.owner)
            found = found._replace(role=entry.role, owner=owner, reason=entry.reason, correctable=is_extra)
        yield found


def _node_id(seen: Inspection) -> str:
    return (seen.recipe and seen.recipe.nodes and seen.recipe.nodes.node_id) or ""


def _fate(note: ColumnNote | None) -> str:
    if note is None or not note.reason:
        return "kept: drawn like the real values"
    return f"{note.action}: {note.reason}"
