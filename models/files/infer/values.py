"""The type of an attribute column, worked out from its text."""

import polars as pl

from tempoloom.models.files.infer import numbers
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table, applied, each, examples, shorten, trimmed
from tempoloom.models.layout import Column

BLANKS = ["na", "n/a", "#n/a", "nan", "null", "none", "nil", "\\n", "-", "?", "<na>"]
"""What stands for a missing value among numbers or booleans. Among text it is text."""
ERRORS = ["#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "inf", "-inf", "Infinity", "-Infinity"]
"""What a calculation leaves where it has no number to give. It makes no column one of text."""
BOOLEANS = [("false", "true"), ("no", "yes"), ("f", "t"), ("n", "y"), ("falsch", "wahr"), ("faux", "vrai")]
CODE = r"^[A-Za-z]+[-_]?[0-9]{3,}$|^[0-9]{3,}[-_]?[A-Z]{1,2}$"
"""Among whole numbers, as the credit note C545221 is among invoices, it shows that all are ids."""
MOST_DIGITS = 38
MOST_STRAYS = 0.05
FEWEST_AMOUNTS = 20
"""With fewer different numbers than this, a column that also has words is one of categories."""


def attributes(
    cells: pl.DataFrame, table: Table, recipe: Recipe
) -> tuple[pl.DataFrame | None, dict[str, Column]]:
    """The typed values of those of these columns that are not dropped, and their descriptions by name."""
    cells = cells.drop(dropped(cells.columns, table, recipe))
    given = set(map(table.find, recipe.as_text))
    text = given | set(recipe.text_columns)
    earlier = len(table.notes)
    found = each(
        lambda column: as_text(column) if column.name in text else typed(column, table, recipe), cells
    )
    table.notes[earlier:] = sorted(table.notes[earlier:])  # threads finish in any order
    table.guess(text_columns=[c.name for _, c in found if c.kind == "text" and c.name not in given])
    frame = pl.DataFrame([series.alias(column.name) for series, column in found]) if found else None
    return frame, {column.name: column for _, column in found}


def dropped(names: list[str], table: Table, recipe: Recipe) -> list[str]:
    unwanted = set(map(table.find, recipe.drop))
    return [name for name in names if name in unwanted]


def typed(text: pl.Series, table: Table, recipe: Recipe) -> tuple[pl.Series, Column]:
    """The values of one column of `table`, and their description."""
    if text.dtype.is_integer():
        return text, Column(name=text.name, kind="integer")
    seen = examples(text)
    telling = seen.filter(~_is_blank(seen) & ~seen.is_in(ERRORS))
    if telling.is_empty():
        telling = examples(text.filter(~_is_blank(text)))
    found = None
    if len(telling) and numbers.share_of_numbers(telling) > 0.9:
        found = _as_numbers(text, table, recipe)
    elif len(telling) and telling.n_unique() <= 6:
        found = _as_booleans(text, set(telling.str.to_lowercase()))
    return found or as_text(text)


def as_text(text: pl.Series) -> tuple[pl.Series, Column]:
    return trimmed(text), Column(name=text.name)


def _is_blank(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.to_lowercase().is_in(["", *BLANKS]).fill_null(True)


def _as_booleans(text: pl.Series, seen: set[str]) -> tuple[pl.Series, Column] | None:
    pair = next((pair for pair in BOOLEANS if seen <= set(pair)), None)
    if pair is None:
        return None
    forms = text.unique().drop_nulls().sort()
    forms = forms.filter(~_is_blank(forms))
    meanings = forms.str.strip_chars().str.to_lowercase()
    if not meanings.is_in(pair).all() or (len(pair[0]) == 1 and meanings.n_unique() < 2):
        return None
    case = next((case for case in (str.upper, str.title) if case(forms[0]) == forms[0]), str.lower)
    values = text.is_in(forms.filter(meanings == pair[1]).to_list()).set(~text.is_in(forms.to_list()), None)
    return values, Column(name=text.name, kind="boolean", spelling=(case(pair[0]), case(pair[1])))


def _as_numbers(text: pl.Series, table: Table, recipe: Recipe) -> tuple[pl.Series, Column] | None:
    if text.str.contains("^0[0-9]").any():
        return None  # a code, such as 007
    if recipe.edition > 2 and numbers.are_phone_numbers(text):
        return None
    whole = applied(pl.first().cast(pl.Int64, strict=False), text)
    if whole.null_count() == text.null_count():
        return whole, Column(name=text.name, kind="integer")

    spelt, values = numbers.amounts(text, table, recipe)
    strays = text.filter(values.is_null())
    strays = strays.filter(~_is_blank(strays))
    if len(strays):
        words = (~trimmed(strays).is_in(ERRORS)).sum()
        if (
            recipe.edition > 2
            and numbers.all_whole(values)
            and 2 * trimmed(strays).str.contains(CODE).sum() > words
        ):
            return None
        if words > MOST_STRAYS * values.count() or (words and values.n_unique() < FEWEST_AMOUNTS):
            return None
        table.notes.append(
            f"Column {text.name!r} holds numbers, and values that are not, such as "
            f"{shorten(strays.sort()[0])!r}, are read as blank: {len(strays):,} of them (see as_text)."
        )
    if any(part.str.contains("[.eE]").any() for part in (spelt.head(100), spelt)):
        decimals = numbers.most_decimals(spelt)
        # pandas writes whole numbers as 12.0 once one is missing. Money keeps its 12.00.
        if numbers.all_whole(values) and (decimals <= 1 or spelt.str.contains("[eE]").all()):
            return values.cast(pl.Int64), Column(name=text.name, kind="integer")
        return values, Column(name=text.name, kind="decimal", decimals=decimals)
    if (spelt.str.strip_chars_start("+-").str.len_bytes() > MOST_DIGITS).any():
        return None
    whole = spelt.cast(pl.Int64, strict=False)
    if whole.null_count() > spelt.null_count():
        whole = spelt.cast(pl.Int128)
    return whole, Column(name=text.name, kind="integer")
