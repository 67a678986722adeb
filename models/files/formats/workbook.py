"""Excel workbooks (xlsx)."""

import io
import zipfile
from collections.abc import Callable
from typing import Any

import polars as pl

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files import limits
from tempoloom.models.files.formats import delimited
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table, listed
from tempoloom.models.files.unpack import ZIP, open_member

TAG = r"""<(?:\w+:)?(?:row|c)(?:\s(?:[^<>"']|"[^"]*"|'[^']*')*)?/?>"""
PLACE = r"""\sr\s*=\s*["'](?<letters>[A-Za-z]*)(?<row>[0-9]+)"""
SPARE_CELLS = 10_000_000
"""A sheet may span this many cells, and 20 more for each that is filled. Each takes 32 bytes to load."""


def recognise(data: bytes, recipe: Recipe) -> bool:
    return data.startswith(ZIP) and "xl/workbook.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()


def read(data: bytes, recipe: Recipe) -> Table:
    """Titles and headers are found as in a CSV."""
    text, sheet, names = sheet_as_csv(data, recipe)
    table = delimited.read(text, recipe.model_copy(update={"separator": ","}))
    table.format, table.separator = "xlsx", None
    if len(names) > 1:
        table.guess(f"Of the sheets {listed(names)}, the longest is read: {sheet} (see sheet).", sheet=sheet)
    return table


def sheet_as_csv(data: bytes, recipe: Recipe) -> tuple[bytes, str, list[str]]:
    """The sheet with the most rows or the one asked for, its name, and the names it was chosen from."""
    import fastexcel

    _check_size(zipfile.ZipFile(io.BytesIO(data)))
    try:
        book = fastexcel.read_excel(data)

        def load(name: str, kind: Any = "string") -> fastexcel.ExcelSheet:
            limits.check_time()
            return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)

        names = book.sheet_names if recipe.sheet is None else [_sheet_named(recipe.sheet, book.sheet_names)]
        if not names:
            raise BadFile("The workbook has no sheet.")
        sheet = max(map(load, names), key=lambda sheet: (sheet.visible == "visible", sheet.height))
        limits.check_shape(sheet.height, sheet.width)
        cells = pl.DataFrame(sheet) if sheet.width else pl.DataFrame()
        limits.check_text(cells)
        if recipe.edition > 1 and sheet.width:
            cells = _with_every_digit(cells, lambda kind: pl.DataFrame(load(sheet.name, kind)))
    except fastexcel.FastExcelError as error:
        raise BadFile(f"The workbook cannot be read: {str(error).splitlines()[0]}") from None
    return cells.write_csv(include_header=False).encode(), sheet.name, names


def _with_every_digit(cells: pl.DataFrame, load: Callable[[str], pl.DataFrame]) -> pl.DataFrame:
    """As text, fastexcel gives each number nine decimals: too few for 3e-12, and noise for 1700000000.1."""
    found = []
    # Text that spells a number loads as a float too, but only a true number loads as a boolean.
    for text, number, flag in zip(cells, load("float"), load("boolean"), strict=True):
        short = number.round_sig_figs(13)
        number = short.zip_with((short - number).abs() < 4e-16 * number.abs(), number)  # 0.1 + 0.2 is 0.3
        rounded = text.cast(pl.Float64, strict=False)
        mended = flag.is_not_null() & rounded.is_not_null() & (text.str.contains(r"\.") | (rounded != number))
        found.append(number.cast(pl.String).zip_with(mended.fill_null(False), text).alias(text.name))
    return pl.DataFrame(found)


def _sheet_named(wanted: str, names: list[str]) -> str:
    known = {str(number): name for number, name in enumerate(names, 1)} | {n.casefold(): n for n in names}
    if wanted.casefold() not in known:
        raise BadOption(
            f"sheet: there is no sheet {wanted!r}. The sheets are {listed(names)}.", field="sheet"
        )
    return known[wanted.casefold()]


def _check_size(archive: zipfile.ZipFile) -> None:
    """Measure what is there, not what the file says of itself. A sheet is loaded as a full rectangle."""
    size = 0
    for member in archive.infolist():
        stream, rest, tags = open_member(archive, member), b"", []
        while block := stream.read(limits.BLOCK):
            size += len(block)
            limits.check("max_bytes", size)
            tags.append(_places(rest + block[: (cut := block.rfind(b">") + 1)] if b">" in block else b""))
            rest = block[cut:] if b">" in block else (rest + block)[-limits.BLOCK :]
        if tags:
            _check_rectangle(pl.concat(tags))


def _places(xml: bytes) -> pl.DataFrame:
    """Each row and cell, with its place if it gives one. Any other follows the one before."""
    tags = pl.Series([xml.decode("latin-1")]).str.extract_all(TAG).explode().drop_nulls()
    place = tags.str.extract_groups(PLACE).struct
    letters = place.field("letters").str.to_uppercase()
    known = {each: _column_number(each) for each in letters.drop_nulls().unique()}
    return pl.DataFrame(
        {
            "is_row": tags.str.contains(r"^<(\w+:)?row"),
            "filled": ~tags.str.ends_with("/>"),
            "row": place.field("row").str.head(12).cast(pl.Int64),
            "column": letters.replace_strict(known, default=None, return_dtype=pl.Int64),
        }
    )


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(letters[:7][::-1]))


def _check_rectangle(tags: pl.DataFrame) -> None:
    is_row, unplaced = pl.col("is_row"), pl.col("row").is_null()
    cell = pl.col("filled") & ~is_row
    loose = (unplaced & ~is_row).sum().over(is_row.cum_sum()).max().fill_null(0)
    counted = pl.when(loose > 0).then(True).otherwise(cell)
    filled, height, width = tags.select(
        filled=cell.sum(),
        height=pl.col("row").filter(counted).max().fill_null(0) + (unplaced & is_row).sum(),
        width=pl.col("column").filter(counted).max().fill_null(0) + loose,
    ).row(0)
    if height * width > SPARE_CELLS + 20 * filled:
        raise BadFile(
            f"A sheet reaches row {height:,} and column {width:,}, but only {filled:,} of its cells are "
            "filled. Delete the stray cells, or copy the log to a new workbook."
        )
    limits.check("max_bytes", height * width * limits.BYTES_PER_CELL)
