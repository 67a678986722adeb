"""Numbers as people write them: with decimal commas, grouped thousands or a unit."""

from functools import cache

import polars as pl

from tempoloom.models.errors import BadFile, Choice
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table, applied, examples, listed, trimmed

SPACERS = " '’"
FLOAT = r"^-?[0-9]+(\.0+|(\.[0-9]+)?[eE]\+[0-9]+)$"
FIRST_UNITS = r"[$€£¥]|%\s*$|\b(USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR)\b"
"""All that the reader's first two editions knew."""
SIGNS = r"[A-Z]{0,3}\p{Sc}|zł|Kč|(?:грн|руб|лв)[.,]?|[円元원]"
WORDS = r"(?:[Kk]r|S?Fr|Rs|Rp|S/)[.,]?|RMB?|R|Ft|lei|TL|BTC|ETH|USD[CT]|usd|eur|gbp|Euro?"
"""Like a currency's code, these could be part of an id, so they need a space or decimals beside them."""
CREDIT, DEBIT = r"(?i:\s*\(?CR[.,]?\)?)\s*$", r"(?i:\s*\(?D[RB][.,]?\)?)\s*$"


def _spelling(point: str, groupers: str) -> str:
    """Thousands are in threes or, as in India, in twos before the last three."""
    lakhs = r"|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" if point == "." else ""
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}([{groupers}][0-9]{{3}})+{lakhs})"
    return rf"^[-+]?({whole}([{point}][0-9]*)?|[{point}][0-9]+)([eE][-+]?[0-9]{{1,3}})?$"


WITH_POINT = _spelling(".", "," + SPACERS)
WITH_COMMA = _spelling(",", "." + SPACERS)


@cache
def _currency_words() -> str:
    import pycountry

    return "|".join([*(currency.alpha_3 for currency in pycountry.currencies), WORDS])


def _bare(text: pl.Series, *, first: bool = False) -> pl.Series:
    """Without units, wide digits and special spaces, and with any minus in front. A debit has one."""
    value = pl.first().str.normalize("NFKC")
    first = first or text.str.contains(r"^-?[$€£]?[0-9.,]+$").all()  # quicker, and the same for these
    if not first:
        word = _currency_words()
        value = (
            value.str.replace(r"^\s*(\p{Sc}\s*-|-\s*\p{Sc})\s*$", "0")  # a spreadsheet's accounting format
            .str.replace_all(SIGNS, "")
            .str.replace(r"^\s*(CR|DR)\s+(.*[.,][0-9]{2})\s*$", "${2} ${1}")
            .str.replace(r"([.,][0-9]{2}) [CH]\s*$", "${1} CR")  # also German's Haben and Soll
            .str.replace(r"([.,][0-9]{2}) [DS]\s*$", "${1} DR")
            .str.replace_all("[−–—]", "-")
            .str.replace(rf"^([-+(\s]*)(?:{word})(\s|[-+]?[0-9]+[.,'][0-9])", "${1}${2}")
            .str.replace(rf"([0-9)-]\s|[.,][0-9]+)\s*(?:{word})($|[-+)\s])", "${1}${2}")
            .str.replace(r"([0-9])[.,]-+\s*$", "${1}")  # 12,- is twelve
            .str.replace(f"^(.*[0-9]){DEBIT}", "-${1}")
            .str.replace(f"([0-9]){CREDIT}", "${1}")
        )
    value = value.str.replace_all(FIRST_UNITS, "").str.strip_chars()
    value = value.str.replace(r"^(?:\((.+)\)|(.+)-|[−–](.+))$", "-${1}${2}${3}")
    if not first:
        value = (
            value.str.replace(r"^([-+])\s+", "${1}").str.replace(r"^([0-9].*)\+$", "${1}").str.strip_chars()
        )
    return applied(value, text)


def share_of_numbers(values: pl.Series) -> float:
    bare = _bare(values)
    return int(bare.str.contains(f"{WITH_POINT}|{WITH_COMMA}").sum()) / max(len(values), 1)


def _votes(values: pl.Series) -> tuple[int, int]:
    """How many values make sense only with a decimal point, and how many only with a decimal comma."""
    bare = _bare(values)
    point, comma = bare.str.contains(WITH_POINT), bare.str.contains(WITH_COMMA)
    return int((point & ~comma).sum()), int((comma & ~point).sum())


def uses_decimal_comma(column: pl.Series, table: Table, recipe: Recipe) -> bool:
    if recipe.decimal_comma is not None:
        return recipe.decimal_comma
    if (comma := recipe.decimal_commas.get(column.name)) is None:
        comma = _guess_decimal_comma(column, table)
    table.guesses.setdefault("decimal_commas", {})[column.name] = comma
    return comma


def _guess_decimal_comma(column: pl.Series, table: Table) -> bool:
    """What 1,234 means: by the column's other values, by the other columns, or by the separator."""
    point, comma = _votes(examples(column))
    if point != comma:
        return comma > point
    marked = column.filter(column.str.contains_any([".", ","]))
    marked = marked.filter(_bare(marked).str.contains(f"{WITH_POINT}|{WITH_COMMA}"))
    if marked.is_empty():
        return False
    others = (values for values in map(examples, table.sample[:, :50]) if share_of_numbers(values) > 0.9)
    point, comma = _votes(marked)
    if point == comma:
        point, comma = _votes(pl.concat([marked.clear(), *others]))
    if point != comma:
        return comma > point
    has_comma = marked.str.contains(",", literal=True).any()
    if has_comma and table.separator in (",", ";"):
        return table.separator == ";"
    if not has_comma and (table.separator != ";" or len(marked) == column.count()):
        return False
    raise BadFile(
        f"In column {column.name!r}, the mark in {marked[0]!r} could stand for decimals or thousands. "
        "Set decimal_comma to true or false.",
        field="decimal_comma",
        choices=[
            Choice(label="1,234 is over a thousand", options={"decimal_comma": False}),
            Choice(label="1.234 is over a thousand", options={"decimal_comma": True}),
        ],
    )


def amounts(column: pl.Series, table: Table, recipe: Recipe) -> tuple[pl.Series, pl.Series]:
    """As `plain`, in the light of the whole column."""
    comma = uses_decimal_comma(column, table, recipe)
    if recipe.edition < 3:
        return plain(column, comma, first=True)
    some = examples(column)
    credits, debits = (int(some.str.contains(side).sum()) for side in (CREDIT, DEBIT))
    if min(credits, len(some) - credits - debits) > debits:  # a card's statement marks only its refunds
        table.notes.append(
            f"In column {column.name!r}, amounts marked CR are read as negative, and the rest not."
        )
        column = column.str.replace(DEBIT, "").str.replace(CREDIT, " DR")
    units = some.str.extract(rf"({SIGNS}|\b[A-Z]{{3}}\b)").drop_nulls().unique().sort()
    if len(units) > 1 and not _bare(units + " 1").ne("1").any():
        table.warn(
            f"Column {column.name!r} mixes {listed(units.to_list())}. Its amounts are read without them."
        )
    return plain(column, comma)


def are_phone_numbers(column: pl.Series) -> bool:
    """Whether most values are a plus and a long run of digits. As numbers they would lose the plus."""
    some = examples(column)
    return 2 * some.str.contains(r"^\+[0-9]{8,15}$").sum() > len(some) and not some.str.starts_with("-").any()


def plain(column: pl.Series, decimal_comma: bool, *, first: bool = False) -> tuple[pl.Series, pl.Series]:
    """Each number spelt as a program would, and its value. Both are null where there is no number.

    With `first`, only what the reader's first two editions knew is one.
    """
    if decimal_comma:
        column = column.str.replace_many([".", ","], [",", "."])
    values = applied(pl.first().cast(pl.Float64, strict=False), column)
    if values.null_count() > column.null_count():
        rows = (values.is_null() & column.is_not_null()).arg_true()
        bare = _bare(column.gather(rows), first=first)
        mended = bare.str.replace_all(f"[,{SPACERS}]", "").set(~bare.str.contains(WITH_POINT), None)
        column = column.clone().scatter(rows, mended)
        values = column.cast(pl.Float64, strict=False)
    if not values.is_finite().all():
        unreal = ~values.is_finite().fill_null(False)
        column, values = column.set(unreal, None), values.set(unreal, None)
    return column, values


def all_whole(values: pl.Series) -> bool:
    """Whether floats stand for integers, and exactly so. The first few mostly settle it."""
    return all(((part == part.round()) & (part.abs() < 2**53)).all() for part in (values.head(100), values))


def without_float_point(ids: pl.Series) -> pl.Series:
    """The column with 7 for 7.0, which pandas makes of every integer as soon as one is missing."""
    if not (examples(ids, 20).str.contains(FLOAT).all() and trimmed(ids).str.contains(FLOAT).all()):
        return ids
    values = trimmed(ids).cast(pl.Float64)
    return values.cast(pl.Int64).cast(pl.String) if all_whole(values) else ids


def most_decimals(numbers: pl.Series) -> int:
    """The most digits after the point among plainly spelt numbers: 2 for 1.50, and 3 for 1e-3."""
    number = pl.first()
    digits = (number.str.len_bytes() - number.str.find(".", literal=True) - 1).cast(pl.Int64)
    if numbers.str.contains("[eE]").any():
        exponent = number.str.extract(r"[eE](.+)").cast(pl.Int64, strict=False).fill_null(0)
        digits = number.str.extract(r"\.([0-9]*)").str.len_bytes().fill_null(0) - exponent
    return max(0, applied(digits, numbers).to_frame().max().item() or 0)
