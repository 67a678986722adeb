"""Several targets in one cell, such as the recipients of a mail. Each makes an event."""

import re

import polars as pl

from tempoloom.models.errors import BadOption
from tempoloom.models.files import limits
from tempoloom.models.files.table import Table, examples, shorten, trimmed

SEPARATORS = {";": 0.3, "|": 0.3, "\n": 0.3, ",": 0.6, " ": 0.9}
"""With the share of the parts that must be known as ids. Commas and spaces are often part of a name."""
SPELT_OUT = {"none": "", "space": " ", "tab": "\t", "comma": ",", "semicolon": ";"}
BRACKETED = r"(?s)^(?:\[(.*)\]|\{([^:]*)\})$"
"""As JSON, Python and PostgreSQL write a list."""
ADDRESS = r"^[^\s@]+@[^\s@]+$|<[^\s@]+@[^\s@]+>$"
GROUPED_NUMBER = r"^[0-9]{1,3}([, ][0-9]{3})+$"


def separators(option: str) -> str:
    found = SPELT_OUT.get(option.lower(), option)
    if len(found) > len(SEPARATORS) or re.search(r'[\w"]', found):
        raise BadOption(
            "list_separator must be a mark such as ; or |, space or none.", field="list_separator"
        )
    return found


def guess(sources: pl.Series, targets: pl.Series, table: Table) -> str:
    """The marks that part a list of targets, given each end's distinct ids. Sources show what an id is."""
    marked = targets.filter(targets.str.contains(r"[;|,\s\[{]"))
    found = ""
    if len(marked) and _share(targets, BRACKETED) > 0.5 > _share(sources, BRACKETED):
        found = ","
    for mark, needed in SEPARATORS.items() if len(marked) and not found else ():
        cells = _parts(marked, found).explode().drop_nulls()
        cells = cells.filter(cells.str.contains(re.escape(mark)) & ~cells.str.contains(GROUPED_NUMBER))
        lists = _parts(examples(cells, 5000), mark)
        lists = lists.filter(lists.list.len() > 1)
        if lists.is_empty() or _share(sources, re.escape(mark)) > 0.05:
            continue
        parts, firsts = lists.explode(), lists.list.first()
        movers = firsts.filter(firsts.is_in(lists.list.slice(1).explode().implode()))  # unlike "Doe, Jane"
        known = parts.is_in(pl.concat([sources, targets, movers]).implode()) | parts.str.contains(ADDRESS)
        if known.sum() >= needed * len(parts):
            found += mark
        elif mark in ";|":
            table.warn(f"Targets such as {shorten(cells[0])!r} are one id each (see list_separator).")
    return found


def one_a_row(table: Table, column: str, marks: str) -> None:
    """Give the table a row for each id in this column."""
    cells = trimmed(table.cells[column])
    limits.check("max_rows", len(cells) + int(cells.str.count_matches(f"[{re.escape(marks)}]").sum()) // 2)
    table.explode(_parts(cells, marks))
    limits.check("max_rows", table.cells.height)
    limits.check_shape(*table.cells.shape)
    limits.check_text(table.cells)


def _share(ids: pl.Series, pattern: str) -> float:
    return int(ids.str.contains(pattern).sum()) / max(len(ids), 1)


def _parts(cells: pl.Series, marks: str) -> pl.Series:
    """The ids in each cell. A mark inside quotes, as in "Doe, Jane" <jane@example.org>, parts nothing."""
    if not marks:
        return cells.reshape((-1, 1)).arr.to_list()
    part = pl.element().str.strip_chars().str.replace(r"""^"([^"]*)"$|^'([^']*)'$""", "${1}${2}")
    parts = cells.str.replace(BRACKETED, "${1}${2}").str.extract_all(f'(?:"[^"]*"|[^{re.escape(marks)}])+')
    return parts.list.eval(part).list.filter(pl.element() != "")
