"""Numbers as people write them: with decimal commas, grouped thousands or a currency sign."""

import polars as pl

from tempoloom.models.errors import BadFile
from tempoloom.models.files.table import Table, examples, trimmed

CURRENCY = r"[$€£¥]\s?|\s?[$€£¥]"
SPACERS = " '’\u00a0\u202f"


def _spelling(point: str, groupers: str) -> str:
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}([{groupers}][0-9]{{3}})+)"
    return rf"^[-+−]?({whole}([{point}][0-9]*)?|[{point}][0-9]+)([eE][-+]?[0-9]{{1,3}})?$"


WITH_POINT = _spelling(".", "," + SPACERS)
WITH_COMMA = _spelling(",", "." + SPACERS)


def share_of_numbers(values: pl.Series) -> float:
    bare = values.str.replace(CURRENCY, "")
    return (bare.str.contains(WITH_POINT) | bare.str.contains(WITH_COMMA)).sum() / max(len(values), 1)


def _votes(values: pl.Series) -> tuple[int, int]:
    """How many values make sense only with a decimal point, and how many only with a decimal comma."""
    bare = values.str.replace(CURRENCY, "")
    point, comma = bare.str.contains(WITH_POINT), bare.str.contains(WITH_COMMA)
    return int((point & ~comma).sum()), int((comma & ~point).sum())


def uses_decimal_comma(column: pl.Series, table: Table) -> bool:
    """Settle what 1,234 means: by the column's other values, by the other columns, or by the separator."""
    values = examples(column)
    if table.separator != ";" and not values.str.contains(",", literal=True).any():
        return False
    point, comma = _votes(values)
    if point == comma and values.str.contains("[.,]").any():
        numeric = (other for other in map(examples, table.sample) if share_of_numbers(other) > 0.9)
        point, comma = _votes(pl.concat([trimmed(column), *numeric]))
    if point != comma:
        return comma > point
    unclear = values.filter(values.str.contains(",", literal=True))
    if len(unclear) and table.separator not in (",", ";"):
        raise BadFile(
            f"In column {column.name!r}, the comma of {unclear[0]!r} could mark decimals or thousands. "
            "Set decimal_comma to true or false.",
            field="decimal_comma",
        )
    return len(unclear) > 0 and table.separator == ";"


def plain(column: pl.Series, decimal_comma: bool) -> tuple[pl.Series, pl.Series]:
    """Each number spelt as a program would, and its value. Both are null where there is no number."""
    if decimal_comma:
        column = column.str.replace_many([".", ","], [",", "."])
    values = column.cast(pl.Float64, strict=False)
    if values.null_count() > column.null_count():
        rows = (values.is_null() & column.is_not_null()).arg_true()
        bare = column.gather(rows).str.strip_chars().str.replace(CURRENCY, "")
        mended = bare.str.replace_all(f"[,{SPACERS}]", "").str.replace("−", "-", literal=True)
        column = column.clone().scatter(rows, mended.set(~bare.str.contains(WITH_POINT), None))
        values = column.cast(pl.Float64, strict=False)
    if not values.is_finite().all():
        unreal = ~values.is_finite().fill_null(False)
        column, values = column.set(unreal, None), values.set(unreal, None)
    return column, values


def most_decimals(numbers: pl.Series) -> int:
    """The most digits after the point among plainly spelt numbers: 2 for 1.50, and 3 for 1e-3."""
    number = pl.first()
    if numbers.str.contains_any(["e", "E"]).any():
        exponent = number.str.extract(r"[eE](.+)").cast(pl.Int64, strict=False).fill_null(0)
        digits = number.str.extract(r"\.([0-9]*)").str.len_bytes().fill_null(0) - exponent
    else:
        digits = number.str.len_bytes() - number.str.find(".", literal=True) - 1
    return max(numbers.to_frame().select(digits.max()).item() or 0, 0)
