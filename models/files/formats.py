"""From a path or a frame to a table of text. A format is recognised by content, never by a file's name."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO, Any, Protocol

import charset_normalizer
import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files import limits
from tempoloom.models.files.cascades import looks_like_cascades, read_cascades
from tempoloom.models.files.delimited import read_delimited
from tempoloom.models.files.table import Table, distinct_names, listed
from tempoloom.models.files.typed import from_frame, read_parquet, read_workbook
from tempoloom.models.options import ReadOptions


class Frame(Protocol):
    """A pandas or polars frame."""

    @property
    def columns(self) -> Any: ...


Source = str | os.PathLike[str] | Frame

PACKINGS: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}
FOREIGN = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook",
    rb"%PDF-": "a PDF",
    rb"SQLite format 3": "an SQLite database",
    rb"\x28\xb5\x2f\xfd": "packed with Zstandard",
    rb"(?s).{257}ustar": "a tar archive",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb"version https://git-lfs": "a Git LFS pointer to the real file",
}
ZIP, PARQUET = b"PK\x03\x04", b"PAR1"
MOST_LAYERS = 3
ADVICE = "Use CSV, Parquet, xlsx or JSON Lines."


def load(source: Source, options: ReadOptions, fields: int) -> Table:
    """Read a table whose rows need at least `fields` fields: three for events, two for nodes or friends."""
    if isinstance(source, str | os.PathLike):
        table = _from_path(Path(source).expanduser(), options, fields)
    else:
        table = from_frame(source)
    limits.check("max_rows", table.cells.height)
    if table.cells.is_empty():
        raise BadFile(
            f"The file has no rows of data. Its columns are {listed(table.names) or 'missing too'}."
        )
    longest = table.cells.select(pl.max_horizontal(pl.all().str.len_bytes().max())).item()
    limits.check("max_field_length", longest or 0)
    return table


def _from_path(path: Path, options: ReadOptions, fields: int) -> Table:
    try:
        stream = path.open("rb")
    except OSError as error:
        raise BadFile(f"{path} cannot be opened: {error.strerror}.") from None
    with stream:
        limits.check("max_bytes", os.fstat(stream.fileno()).st_size)
        if not stream.seekable():
            raise BadFile(f"{path} is a pipe. Save its contents to a file first.")
        try:
            return _from_stream(stream, options, fields, MOST_LAYERS)
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            raise BadFile(f"The file is damaged or cut short: {error}.") from None


def _from_stream(stream: IO[bytes], options: ReadOptions, fields: int, layers: int) -> Table:
    if layers == 0:
        raise BadFile("The file is packed too many times over. Unpack it first.")
    start = stream.read(512)
    stream.seek(0)
    for packing, (magic, unpack) in PACKINGS.items():
        if re.match(magic, start):
            table = _from_stream(unpack(stream), options, fields, layers - 1)
            table.format += f", {packing}"
            return table
    for magic, what in FOREIGN.items():
        if re.match(magic, start):
            raise BadFile(f"The file is {what}. {ADVICE}")
    data = limits.read_within_limits(stream, text=not start.startswith((ZIP, PARQUET)))
    if data.startswith(PARQUET):
        return read_parquet(data)
    if not data.startswith(ZIP):
        return _from_text(data, options, fields)
    archive = zipfile.ZipFile(io.BytesIO(data))
    if "xl/workbook.xml" in archive.namelist():
        return read_workbook(data, archive, options, fields)
    table = _from_stream(_only_member(archive), options, fields, layers - 1)
    table.format += ", zip"
    return table


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir()
        and not any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(member.filename).parts)
    ]
    if len(members) != 1:
        names = listed([member.filename for member in members]) or "nothing"
        raise BadFile(f"A zip archive must hold one file, and this one holds {names}. Unpack the log first.")
    limits.check("max_bytes", members[0].file_size)
    try:
        return archive.open(members[0])
    except RuntimeError:
        raise BadFile(
            "The zip archive needs a password, or is packed in a rare way. Unpack it first."
        ) from None


def _from_text(data: bytes, options: ReadOptions, fields: int) -> Table:
    data, encoding = _as_utf8(data, options.encoding)
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    if b"\0" in data[:4096]:
        raise BadFile(f"The file is not text. {ADVICE}", field="encoding")
    if b"\r" in data[:4096].replace(b"\r\n", b"")[:-1] and b"\n" not in data[:4096]:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if re.match(rb'\s*(\[\s*)?\{\s*"', data):
        table = _from_json(data)
    elif options.cascades or (options.cascades is None and fields > 2 and looks_like_cascades(data)):
        table = read_cascades(data)
    else:
        table = read_delimited(data, options, fields)
    table.encoding = encoding
    return table


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    if encoding is None and b"\0" not in data[:4096] and _is_utf8(data):
        return data, "utf-8"
    if encoding is None:
        guess = charset_normalizer.from_bytes(data).best()
        if guess is None:
            raise BadFile(f"The file is not text in a known encoding. {ADVICE}", field="encoding")
        encoding = guess.encoding
    try:
        return data.decode(encoding).encode(), encoding
    except (LookupError, UnicodeError) as error:
        raise BadOption(f"encoding: {error}.", field="encoding") from None


def _is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def _from_json(data: bytes) -> Table:
    """JSON Lines, or an array of objects. Numbers stay text, so that no digit is lost."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None)

    def parse(text: str) -> Any:
        try:
            return decoder.decode(text.strip() or "{}")
        except (ValueError, RecursionError):
            return None

    records = parse(data.decode()) if re.match(rb"\s*\[", data) else map(parse, data.decode().split("\n"))
    if records is None:
        raise BadFile("The file starts like a JSON array, but is not valid JSON.")
    columns: dict[str, list[str | None]] = {}
    broken = []
    row = -1
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            broken.append(row)
            continue
        for key, value in record.items():
            if (column := columns.get(key)) is None:
                column = columns[key] = []
                limits.check("max_columns", len(columns))
            column += [None] * (row - len(column))
            column.append(value if value is None or isinstance(value, str) else json.dumps(value))
    if not columns:
        raise BadFile("No line of the file is a JSON object. JSON Lines has one object on each line.", line=1)
    padded = (column + [None] * (row + 1 - len(column)) for column in columns.values())
    try:
        named = zip(distinct_names(columns), padded, strict=True)
        cells = pl.DataFrame([pl.Series(name, column, pl.String) for name, column in named])
    except UnicodeError:
        raise BadFile("The file has a \\u escape that stands for half a character.") from None
    return Table(cells, "JSON", broken={"not a JSON object": np.array(broken, np.int64)})
