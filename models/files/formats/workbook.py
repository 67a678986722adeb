"""Excel workbooks (xlsx)."""

import io
import re
import zipfile

import polars as pl

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files import limits
from tempoloom.models.files.formats import delimited
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table, listed

ZIP = b"PK\x03\x04"


def recognise(data: bytes, recipe: Recipe) -> bool:
    return data.startswith(ZIP) and "xl/workbook.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()


def read(data: bytes, recipe: Recipe) -> Table:
    """The sheet with the most rows, or the one asked for. Titles and headers are found as in a CSV."""
    import fastexcel

    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check("max_bytes", sum(member.file_size for member in archive.infolist()))
    for member in archive.namelist():
        if member.startswith("xl/worksheets/"):
            with archive.open(member) as stream:
                _check_dimension(stream.read(4096))
    try:
        book = fastexcel.read_excel(data)
        names = book.sheet_names if recipe.sheet is None else [_sheet_named(recipe.sheet, book.sheet_names)]
        sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names]
        sheet = max(sheets, key=lambda sheet: (sheet.visible == "visible", sheet.height))
        limits.check_shape(sheet.height, sheet.width)
        cells = pl.DataFrame(sheet) if sheet.width else pl.DataFrame()
    except fastexcel.FastExcelError as error:
        raise BadFile(f"The workbook cannot be read: {str(error).splitlines()[0]}") from None
    limits.check_text(cells)
    text = cells.write_csv(include_header=False).encode()
    table = delimited.read(text, recipe.model_copy(update={"separator": ","}))
    table.format, table.separator = "xlsx", None
    if len(sheets) > 1:
        table.notes.append(f"Of the sheets {listed(names)}, the longest is read: {sheet.name} (see sheet).")
    return table


def _sheet_named(wanted: str, names: list[str]) -> str:
    known = {str(number): name for number, name in enumerate(names, 1)} | {n.casefold(): n for n in names}
    if wanted.casefold() not in known:
        raise BadOption(
            f"sheet: there is no sheet {wanted!r}. The sheets are {listed(names)}.", field="sheet"
        )
    return known[wanted.casefold()]


def _check_dimension(xml: bytes) -> None:
    """A sheet is loaded as a full rectangle, however few of its cells are filled."""
    if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', xml):
        width = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(corner[1][::-1]))
        limits.check("max_columns", width)
        limits.check("max_bytes", int(corner[2]) * width * limits.BYTES_PER_CELL)
