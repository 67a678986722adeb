"""The rows around a table that are no part of it: rules, totals, opening balances and small print."""

import re
from collections.abc import Sequence
from itertools import compress, takewhile
from statistics import median

import polars as pl

Row = Sequence[str | None]

MOST_ROWS = 30
"""On each side. More would take more of a damaged table for its margin."""
RULE = re.compile(r"[-+=|: ]{2,}")
SUMMARY = re.compile(
    r"((grand |sub-?)?totals?|summe|gesamt|(opening|closing|beginning|ending|starting) balance"
    r"|balance (brought|carried) forward|(anfangs|end)saldo)\b.*",
    re.IGNORECASE,
)


def around(cells: pl.DataFrame) -> list[int]:
    """The rows at the top and the bottom that are unlike those between them."""
    head, tail = (_trimmed(part) for part in (cells.head(2 * MOST_ROWS), cells.tail(MOST_ROWS)))
    usual = median([count for row in head if (count := sum(map(bool, row)))] or [0])
    if usual < 3:
        return []

    common = [2 * sum(bool(row[at]) for row in head) > len(head) for at in range(cells.width)]

    def is_margin(row: Row) -> bool:
        filled = [cell for cell in row if cell]
        if len(filled) == 1 and row[0] and not RULE.fullmatch(row[0]):
            cut_short = " " not in row[0] or row[0][-1].isdigit()
            return not cut_short and "\n" not in row[0]
        summary = len(filled) < usual and any(map(SUMMARY.fullmatch, filled))
        apart = not any(compress(row, common))  # as a statement's balances are, in columns of their own
        return summary or (apart and len(filled) < 3) or all(map(RULE.fullmatch, filled))

    top = len(list(takewhile(is_margin, head[:MOST_ROWS])))
    bottom = len(list(takewhile(is_margin, reversed(tail))))
    for gap in (at for at, row in enumerate(tail) if not any(row)):  # below an empty line, any narrower rows
        rest = [sum(map(bool, row)) for row in tail[gap:]]
        if max(rest) < usual and 1 in rest and len(rest) < cells.height / 2:
            bottom = max(bottom, len(rest))
    rows = [*enumerate(head[:top]), *enumerate(tail[len(tail) - bottom :], cells.height - bottom)]
    return sorted({at for at, row in rows if any(row)})


def _trimmed(cells: pl.DataFrame) -> list[tuple[str | None, ...]]:
    return cells.select(pl.all().str.strip_chars()).rows()
