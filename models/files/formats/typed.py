"""Sources whose values have types: frames, Parquet and workbooks. They become text, with every digit."""

import io
import re
import zipfile
from typing import Any

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files import limits
from tempoloom.models.files.formats.delimited import read_delimited
from tempoloom.models.files.table import Table, distinct_names, listed, unnamed
from tempoloom.models.options.reading import ReadOptions


def from_frame(frame: Any, format: str = "frame") -> Table:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        names, columns = frame.columns, frame.get_columns()
    elif hasattr(frame, "iloc") and hasattr(frame, "columns"):
        if any(frame.index.names) or frame.index.dtype.kind == "M":
            frame = frame.reset_index(allow_duplicates=True)
        names, columns = list(frame.columns), [_from_pandas(column) for _, column in frame.items()]
    else:
        raise BadFile(f"A log is read from a path or a pandas or polars frame, not a {type(frame).__name__}.")
    limits.check("max_columns", len(names))
    header = names not in (list(range(len(names))), [f"column_{at}" for at in range(len(names))])
    names = distinct_names(map(str, names)) if header else [unnamed(at) for at in range(len(names))]
    cells = pl.DataFrame([_as_text(column).alias(name) for name, column in zip(names, columns, strict=True)])
    return Table(cells, format, header)


def _from_pandas(column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy())
    if column.dtype.kind == "m":
        return pl.Series(column.dt.total_seconds().to_numpy())
    # pandas spells the rest itself: that needs no pyarrow, and works on columns of mixed objects.
    text = column.astype(str).astype(object).where(column.notna(), None)
    return pl.Series(text.tolist(), dtype=pl.String)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.Int64, pl.Int32):
        return column.cast(pl.Int64)
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String)
    if isinstance(column.dtype, pl.Datetime):
        return column.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + ("%:z" if column.dtype.time_zone else ""))
    if column.dtype == pl.Duration:
        return _as_text(column.dt.total_seconds(fractional=True))
    if column.dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    if column.dtype == pl.Binary:
        try:
            return column.cast(pl.String)
        except pl.exceptions.PolarsError:
            return column.bin.encode("hex")
    if column.dtype.is_nested() or column.dtype == pl.Object:
        return pl.Series([None if cell is None else str(cell) for cell in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)


def read_parquet(data: bytes) -> Table:
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        limits.check_scan(scan)
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise BadFile(f"The Parquet file is damaged or cut short: {str(error).splitlines()[0]}") from None
    return from_frame(frame.drop("__index_level_0__", strict=False), "Parquet")


def read_workbook(data: bytes, archive: zipfile.ZipFile, options: ReadOptions, fields: int) -> Table:
    """The sheet with the most rows, or the one asked for. Titles and headers are found as in a CSV."""
    import fastexcel

    limits.check("max_bytes", sum(member.file_size for member in archive.infolist()))
    for member in archive.namelist():
        if member.startswith("xl/worksheets/"):
            with archive.open(member) as stream:
                _check_dimension(stream.read(4096))
    try:
        book = fastexcel.read_excel(data)
        names = book.sheet_names if options.sheet is None else [_sheet_named(options.sheet, book.sheet_names)]
        sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names]
        sheet = max(sheets, key=lambda sheet: (sheet.visible == "visible", sheet.height))
        limits.check_shape(sheet.height, sheet.width)
        cells = pl.DataFrame(sheet) if sheet.width else pl.DataFrame()
    except fastexcel.FastExcelError as error:
        raise BadFile(f"The workbook cannot be read: {str(error).splitlines()[0]}") from None
    limits.check_text(cells)
    text = cells.write_csv(include_header=False).encode()
    table = read_delimited(text, options.model_copy(update={"separator": ","}), fields)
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
