"""From a path or a frame to a table of text. A format is recognised by content, never by a file's name."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO, Any, Protocol

import charset_normalizer
import polars as pl

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files import limits
from tempoloom.models.files.formats.cascades import looks_like_cascades, read_cascades
from tempoloom.models.files.formats.delimited import read_delimited
from tempoloom.models.files.formats.json_lines import looks_like_json, read_json
from tempoloom.models.files.formats.typed import from_frame, read_parquet, read_workbook
from tempoloom.models.files.table import Table, listed
from tempoloom.models.options.reading import ReadOptions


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
HEAD = 1 << 16
ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932", "gb18030", "cp949"]
"""One for each script. A few accented names cannot tell two Latin code pages apart."""
INVISIBLE = ["\u200b", "\ufeff"]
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
    limits.check_text(table.cells)
    if table.encoding != "ascii" or table.format.startswith("JSON"):
        # Text that looks the same is the same, however its accents were typed.
        table.cells = table.cells.with_columns(
            pl.col(pl.String).str.normalize("NFC").str.replace_many(INVISIBLE, [""])
        )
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
    text = not start.startswith((ZIP, PARQUET))
    if text and isinstance(stream, io.BufferedReader) and _is_plain(stream, options, fields):
        return replace(read_delimited(Path(stream.name), options, fields), encoding="ascii")
    data = limits.read_within_limits(stream, text=text)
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


def _is_plain(stream: IO[bytes], options: ReadOptions, fields: int) -> bool:
    """Whether a file is a table with nothing to decode or unquote, which polars can parse where it lies."""
    head = stream.read(HEAD)
    if options.encoding or looks_like_json(head) or _holds_cascades(head, options, fields):
        return False
    blocks = limits.checked_blocks(stream, text=True)
    return all(block.isascii() and not any(mark in block for mark in b"\"'\r\0\x1a") for block in blocks)


def _holds_cascades(head: bytes, options: ReadOptions, fields: int) -> bool:
    return fields > 2 and looks_like_cascades(head) if options.cascades is None else options.cascades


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
    if data.count(b"\0", 0, HEAD) > 1 + min(len(data), HEAD) // 4:
        raise BadFile(f"The file is not text. {ADVICE}", field="encoding")
    if b"\0" in data:  # fixed-width exports pad with these
        data = data.replace(b"\0", b"")
    if data.count(b"\r", 0, HEAD) > 2 * data.count(b"\n", 0, HEAD):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        limits.check("max_rows", data.count(b"\n") - limits.SPARE_LINES)
    if looks_like_json(data[:HEAD]):
        table = read_json(data)
    elif _holds_cascades(data[:HEAD], options, fields):
        table = read_cascades(data)
    else:
        table = read_delimited(data, options, fields)
    table.encoding = encoding
    if options.encoding is None and not encoding.startswith(("ascii", "utf")):
        table.notes.append(f"The text is not UTF-8, and is taken to be {encoding} (see encoding).")
    return table


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    wide = data.count(b"\0", 0, HEAD) > min(len(data), HEAD) // 4  # UTF-16 with no mark passes for ASCII
    if encoding is None and not wide and data.isascii():
        return data, "ascii"
    if encoding is None and not wide and _is_utf8(data):
        return data, "utf-8"
    if encoding is None:
        guess = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS).best()
        if guess is None:
            raise BadFile(f"The file is not text in a known encoding. {ADVICE}", field="encoding")
        encoding = guess.encoding
    try:
        return data.decode(encoding).encode(), encoding
    except (LookupError, UnicodeError) as error:
        raise BadOption(f"encoding: {error}.", field="encoding") from None


def _is_utf8(data: bytes) -> bool:
    try:
        return bool(data.decode())
    except UnicodeDecodeError:
        return False
