"""Whether a row is a header. A row of data that passed for one would be published, as column names."""

import re

import polars as pl

from tempoloom.models.files.infer.names import names_a_role, names_the_id
from tempoloom.models.files.infer.numbers import share_of_numbers
from tempoloom.models.files.table import Table, examples
from tempoloom.models.privacy.headings import hint_of
from tempoloom.models.privacy.identifiers import resemblance

TITLE_LINES = 30
VALUE = re.compile(r"[-+$€£]?[.,]?\d[\d\s.,:/+\-TZeE]*|.*\d:\d\d.*|.*\b[A-Za-z]{3,9}[ ,/-]+\d\d.*")
"""A number or a date, roughly."""
LIKE_BLANKS = ["NULL", "null", "\\N", "NA", "N/A", "#N/A", "NaN", "nan", "None"]
A_MOMENT = re.compile(r"\d{9,}(\.\d+)?|\d+[-/.]\d+[-/.]\d+([ T]\d.*)?")
"""No column of such values is named for one of them, whatever the other names are."""


def locate(rows: dict[int, list[str]], header: bool | None) -> tuple[int, bool]:
    """Of a text's first rows by line: the line where the table starts, and whether it is a header."""
    body = list(rows.values())[len(rows) // 2 :][:50]
    numeric = []
    for position in range(max(map(len, body))):
        values = [cells[position] for cells in body if position < len(cells) and cells[position]]
        if values and sum(map(_is_value, values)) > 0.6 * len(values):
            numeric.append(position)

    def misfits(cells: list[str]) -> list[str]:
        return [cell for at in numeric if at < len(cells) and (cell := cells[at]) and not _is_value(cell)]

    def is_data(cells: list[str]) -> bool:
        odd = misfits(cells)
        present = sum(at < len(cells) and bool(cells[at]) for at in numeric)
        return 2 * len(odd) < present and not any(map(names_a_role, odd))

    def is_header(cells: list[str]) -> bool:
        return (
            len(cells) > 1 and sum(map(names_a_role, cells)) >= 3 and any(map(names_a_role, misfits(cells)))
        )

    first = min(rows)
    data = next((number for number, cells in rows.items() if is_data(cells)), None)
    if header is False:
        return first, False
    if data is None:
        return first, True
    above = [number for number in rows if number < data]
    width = len(rows[data])
    above = [n for n in above if len(rows[n]) >= width - 1 or is_header(rows[n])]
    above = above or [number for number in list(rows)[:TITLE_LINES] if is_header(rows[number])][:1]
    if not above:
        return data, bool(header)
    return max(
        above, key=lambda n: (is_header(rows[n]), len(rows[n]) == width, sum(map(names_a_role, rows[n])), n)
    ), True


def _is_value(cell: str) -> bool:
    return len(cell) < 100 and VALUE.fullmatch(cell) is not None


def is_commented_header(cells: list[str]) -> bool:
    return sum(map(names_a_role, cells)) >= 2


def has_header(table: Table, ids: pl.Series | None) -> bool:
    """A second look at the first row, now that the values are known, and for a table of nodes their `ids`."""
    first = table.names[0] if table.header else str(table.cells[0, 0]).strip()
    if ids is not None and table.separator and (first in ids or names_the_id(first)):
        return first not in ids
    return table.header and not _is_data(table)


def may_be_a_node(table: Table, key: str) -> bool:
    """Whether the header could be a node. In a table of text alone, only the id column's name tells."""
    if not table.header or names_a_role(key) or hint_of(key) in ("id", "counter", "person"):
        return False
    return all(share_of_numbers(examples(column)) < 0.6 for column in table.sample)


def _is_data(table: Table) -> bool:
    if any(A_MOMENT.fullmatch(name) and _like_its_values(name, table) for name in table.names):
        return True
    if any(names_a_role(name) and not _like_its_values(name, table) for name in table.names):
        return False
    return any(_like_its_values(name, table) for name in table.names)


def _like_its_values(name: str, table: Table) -> bool:
    if re.fullmatch(r"\d\d?", name):  # a column's number
        return False
    rows = table.sample
    if (rows[name] == name).any():  # unless the whole header is repeated, as in files that were joined
        return rows.filter(pl.col(each).fill_null(each) == each for each in rows.columns).is_empty()
    if name.replace("_", "").isalpha() or name in LIKE_BLANKS:
        return name in LIKE_BLANKS
    shapes = rows[name].str.replace_all("[0-9]+", "0")
    return bool((shapes == re.sub("[0-9]+", "0", name)).any() or resemblance(pl.Series([name])).count())
