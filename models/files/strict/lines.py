"""Delimited text, a record at a time. A stray quote spoils its own line and no other."""

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile
from tempoloom.models.files import limits
from tempoloom.models.files.formats import delimited, dialect
from tempoloom.models.files.formats.formulas import unescape
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.skips import MOST_UNREADABLE, TOO_FEW
from tempoloom.models.files.table import Table, distinct_names

DOUBLED, ESCAPED = r'"(?:[^"]|"")*', r'"(?:[^"\\]|\\[\s\S])*'
"""A quoted field up to its closing quote, in the two styles of `formats.quotes`."""
WHOLE_TIME = rf"\d+[-/.]\w+[-/.]\d+(?: (?:{delimited.REST_OF_TIME.pattern.replace('.*', '[^ ]*')})\b)+"
"""A date and its hours, as in 1/31/2024 9:30 PM, in a file whose fields are parted by spaces."""
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces"}

_TEXT, _FIELDS = pl.col("text"), pl.col("fields")


def read(text: bytes, recipe: Recipe) -> tuple[Table, str]:
    """The records, and in words all that decided how they were split."""
    found = delimited.dialect_of(text, recipe)
    separator, names = found.separator, unescape(pl.Series(found.names or [], dtype=pl.String)).to_list()
    start = found.start if names else recipe.skip_lines or 0
    lines = pl.DataFrame({"text": text.decode().split("\n")}).with_row_index("line", 1).slice(start)
    lines = lines.filter(~_TEXT.str.contains(rf"^(?:{dialect.COMMENT.pattern}|\s*$)"))
    whole_times = separator == " " and len(names) < max(found.width, 1)
    if separator == " ":
        lines = lines.with_columns(_single_spaced(whole_times))
    lines = lines.with_columns(fields=_split(lines["text"], separator))
    names = _names(lines["fields"], names, recipe.fields)
    limits.check_shape(lines.height, len(names))

    records = _joined(lines, separator, len(names))
    short = records["fields"].list.len().is_between(recipe.fields, len(names) - 1)
    ragged = short.sum() > MOST_UNREADABLE * records.height
    table = _table(lines if ragged else records, names, min(recipe.fields, len(names)) if ragged else None)
    table.header, table.separator, table.commented = found.names is not None, separator, True
    marks = SEPARATORS.get(separator, repr(separator))
    words = [
        f"records start on line {start + 1:,}",
        "below a header" if table.header else "with no header",
        f"and have {'up to ' * ragged}{len(names)} fields parted by {marks}",
        *["of which a date with its hours is one"] * whole_times,
    ]
    return table, ", ".join(words)


def _single_spaced(whole_times: bool) -> pl.Expr:
    text = _TEXT.str.strip_chars().str.replace_all(r"[ \t]+", " ")
    plain = pl.lit(whole_times) & ~text.str.contains('"', literal=True)
    return pl.when(plain).then(text.str.replace_all(WHOLE_TIME, '"${0}"')).otherwise(text).alias("text")


def _field(separator: str, quoted: str) -> str:
    """A pattern for one field and the separator after it."""
    mark, pad = f"\\x{ord(separator):02x}", "" if separator == " " else " *"
    return rf'{pad}(?:{quoted}"{pad}|[^{mark}" \n][^{mark}\n]*|){mark}'


def _split(text: pl.Series, separator: str) -> pl.Series:
    """The fields of each record, or null if its quotes fit neither style."""
    has_quote = text.str.contains('"', literal=True)
    fields = text.set(has_quote, None).str.split(separator)
    if not has_quote.any():
        return fields

    def split(rows: pl.Series, quoted: str, escape: str) -> pl.Series:
        field, ended = _field(separator, quoted), text.set(~rows, None) + separator
        cell = pl.element().str.strip_suffix(separator).str.strip_chars(" ")
        inside = cell.str.strip_prefix('"').str.strip_suffix('"').str.replace_all(escape, "${1}")
        return (
            ended.set(~ended.str.contains(f"^(?:{field})*$").fill_null(False), None)
            .str.extract_all(field)
            .list.eval(pl.when(cell.str.starts_with('"')).then(inside).otherwise(cell))
        )

    escaped = split(text.str.contains('\\"', literal=True), ESCAPED, r'\\(["\\])')
    return pl.select(pl.coalesce(fields, escaped, split(has_quote, DOUBLED, '"(")'))).to_series()


def _names(fields: pl.Series, names: list[str], fewest: int) -> list[str]:
    """A name, or "", for each field that the header or more than a few records have."""
    fields = fields.drop_nulls()
    fields = fields.filter(fields.list.len() >= min(fewest, _quantile(fields.list.len(), 0.5)))
    width = _quantile(fields.list.len(), 0.25 if names else 0.9)
    if width == 0:
        raise BadFile("The file has no rows of data.")
    limits.check("max_columns", width)
    if names and len(names) == width - 1:
        counting = fields.list.first().cast(pl.Int64, strict=False).diff() == 1
        names = [""] * (2 * counting.sum() > len(fields)) + names  # R gives its row names no header
    names = names + [""] * (width - len(names))
    while len(names) > 1 and not names[-1]:  # a separator at the end of each line makes no column
        last = fields.list.get(len(names) - 1, null_on_oob=True).str.strip_chars()
        if (last != "").sum() > MOST_UNREADABLE * len(fields):
            break
        names.pop()
    return names


def _quantile(counts: pl.Series, share: float) -> int:
    return int(counts.quantile(share, "lower") or 0)


def _joined(lines: pl.DataFrame, separator: str, width: int) -> pl.DataFrame:
    """Join a line that ends inside quotes to those up to its closing quote, unless one could be a record."""
    field = _field(separator, DOUBLED)
    opens = _FIELDS.is_null() & _TEXT.str.contains(f"^(?:{field})* *{DOUBLED}$")
    if not lines["fields"].has_nulls():
        return lines
    begins = opens | (_FIELDS.list.len() >= width).fill_null(False)
    closes = ~begins & (_TEXT.str.count_matches('"', literal=True) % 2 == 1)
    inside = pl.when(opens).then(True).when(begins | closes).then(False).forward_fill().shift()
    record = (begins | ~inside.fill_null(False)).cum_sum().alias("record")
    records = lines.group_by(record, maintain_order=True).agg(pl.col("line").first(), _TEXT.str.join("\n"))
    return records.with_columns(fields=_split(records["text"], separator))


def _table(records: pl.DataFrame, names: list[str], fewest: int | None) -> Table:
    """`fewest` is how many fields a record needs, if not one for each name."""
    cells = records.select(
        _FIELDS.list.get(at, null_on_oob=True).replace("", None).alias(name)
        for at, name in enumerate(distinct_names(names))
    )
    faults = {
        "stray quote": _FIELDS.is_null(),
        "too many fields": _FIELDS.list.slice(len(names)).list.join("").str.strip_chars() != "",
        TOO_FEW: _FIELDS.list.len() < (fewest or len(names)),
    }
    table = Table(pl.DataFrame([unescape(column) for column in cells]), "text")
    table.row_lines = records["line"].cast(pl.Int64).to_numpy()
    table.broken = {
        test.name: np.flatnonzero(test.fill_null(False).to_numpy()) for test in records.select(**faults)
    }
    return table
