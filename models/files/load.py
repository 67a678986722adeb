"""From a path or a frame to a table of text. Files are unpacked and decoded on the way."""

import codecs
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

import charset_normalizer
import polars as pl

from tempoloom.models.errors import BadFile, BadOption, Choice, NoRows
from tempoloom.models.files import limits, parts
from tempoloom.models.files.formats import parquet, workbook
from tempoloom.models.files.formats.registry import FORMATS
from tempoloom.models.files.formats.typed import from_frame
from tempoloom.models.files.infer import headers, typography
from tempoloom.models.files.memory import MemoryFile
from tempoloom.models.files.parts import Part
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import HEAD, Table, listed
from tempoloom.models.files.unpack import PACKINGS, ZIP, Layer, members, open_member


class Frame(Protocol):
    """A pandas or polars frame."""

    @property
    def columns(self) -> Any: ...


File = str | os.PathLike[str] | MemoryFile
Source = File | Frame | Table

RELATED = Recipe(header=True, cascades=False, fields=1)
"""How the tables around the events are read."""
FOREIGN = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook",
    rb"%PDF-": "a PDF",
    rb"SQLite format 3": "an SQLite database",
    rb"\x28\xb5\x2f\xfd": "packed with Zstandard",
    rb"(?s).{257}ustar": "a tar archive",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb"version https://git-lfs": "a Git LFS pointer to the real file",
}
DAMAGE = OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError, UnicodeError
MOST_LAYERS = 3
ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932", "gb18030", "cp949"]
"""One for each script. A few accented names cannot tell two Latin code pages apart."""
ADVICE = "Use CSV, Parquet, xlsx or JSON Lines."


def load(source: Source, recipe: Recipe, ids: pl.Series | None = None) -> Table:
    """The table of a log, or with `ids` a table of those nodes."""
    if isinstance(source, Table):
        return source
    table = _with_settled_header(source, recipe, ids)
    table.guess(header=table.header)
    return table


def _with_settled_header(source: Source, recipe: Recipe, ids: pl.Series | None) -> Table:
    table = _load(source, recipe)
    vouched = table.database or any(
        name in table.names for name in (recipe.source, recipe.target, recipe.time)
    )
    if recipe.header is not None or vouched or (header := headers.has_header(table, ids)) == table.header:
        return table
    if (again := _load(source, recipe.model_copy(update={"header": header}))).header == header:
        return again
    option = "header" if ids is None else "node_header"
    raise BadFile(
        f"The column names {listed(table.names)} look like a row of data, as when pandas reads a file "
        f"without header=None. If they are names, set {option} to true.",
        field=option,
        choices=[Choice(label="They are names", options={option: True})],
    )


def _load(source: Source, recipe: Recipe) -> Table:
    if isinstance(source, str | os.PathLike | MemoryFile):
        (own, *others), database = parts.unzipped(unpacked(source, recipe))
        table = parts.joined(own, recipe, _from_part)
        table.others = [_normalised(parts.joined(each, RELATED, _from_part), recipe) for each in others]
        table.database = database
        if database and database.dialect:
            table.format = f"a table of {database.dialect}"
    else:
        table = from_frame(source, recipe=recipe)
    limits.check_names(table.names if recipe.edition > 1 else [])
    if table.cells.is_empty():
        raise NoRows(f"The file has no rows of data. Its columns are {listed(table.names) or 'missing too'}.")
    return _normalised(table, recipe)


def _normalised(table: Table, recipe: Recipe) -> Table:
    limits.check("max_rows", table.cells.height)
    limits.check_text(table.cells)
    if table.encoding != "ascii" or "JSON" in table.format:
        typography.normalise(table)
        if recipe.edition > 1:
            typography.merge_look_alikes(table)
    return table


def _from_part(part: Part, recipe: Recipe) -> Table:
    _, data, packings = part
    with _undamaged():
        binary = (each for each in FORMATS.values() if each.binary and each.recognise(data, recipe))
        if format := next(binary, None):
            table = format.read(data, recipe)
        else:
            encoding = recipe.encoding or encoding_of(data)
            data = cleaned(_as_utf8(data, encoding))
            table = _from_text(data, encoding, recipe)
    table.format = ", ".join([table.format, *packings])
    return table


def unpacked(file: File, recipe: Recipe) -> list[Part]:
    """The text, Parquet or xlsx that is left once every packing is off. A zip may leave several."""
    if isinstance(file, MemoryFile):
        with _undamaged():
            return _from_stream(Layer(io.BytesIO(file.data)), recipe)
    path = Path(file).expanduser()
    try:
        stream = path.open("rb")
    except OSError as error:
        raise BadFile(f"{path} cannot be opened: {error.strerror}.") from None
    with stream, _undamaged():
        limits.check("max_bytes", os.fstat(stream.fileno()).st_size)
        return _from_stream(Layer(stream), recipe)


@contextmanager
def _undamaged() -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise BadFile(f"The file is damaged or cut short: {error}.") from None


def _from_stream(stream: Layer, recipe: Recipe, packings: tuple[str, ...] = ()) -> list[Part]:
    if len(packings) == MOST_LAYERS:
        raise BadFile("The file is packed too many times over. Unpack it first.")
    start = stream.peek(512)
    for packing, (magic, unpack) in PACKINGS.items():
        if re.match(magic, start):
            return _from_stream(stream.unpack(unpack), recipe, (packing, *packings))
    for magic, what in FOREIGN.items():
        if re.match(magic, start):
            raise BadFile(f"The file is {what}. {ADVICE}")
    data = limits.read_within_limits(stream, text=not start.startswith((ZIP, parquet.MAGIC)))
    if not data.startswith(ZIP) or workbook.recognise(data, recipe):
        return [Part("", data, packings)]
    archive, found, size = zipfile.ZipFile(io.BytesIO(data)), [], 0
    for member in members(archive):
        for part in _from_stream(open_member(archive, member), recipe, ("zip", *packings)):
            limits.check("max_bytes", size := size + len(part.data))
            found.append(part._replace(name=f"{member.filename}/{part.name}".removesuffix("/")))
    return found


def _from_text(data: bytes, encoding: str, recipe: Recipe) -> Table:
    fitting = (name for name, each in FORMATS.items() if not each.binary and each.recognise(data, recipe))
    format = recipe.format or next(fitting)
    table = FORMATS[format].read(data, recipe)
    table.encoding = encoding
    table.guess(format=format)
    if recipe.encoding is None:
        note = f"The text is not UTF-8, and is taken to be {encoding} (see encoding)."
        table.guess("" if encoding.startswith(("ascii", "utf")) else note, encoding=encoding)
    return table


def cleaned(data: bytes) -> bytes:
    """UTF-8 without marks and padding, and with line feeds."""
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    if data.count(b"\0", 0, HEAD) > 1 + min(len(data), HEAD) // 4:
        raise BadFile(f"The file is not text. {ADVICE}", field="encoding")
    data = data.replace(b"\0", b"")  # fixed-width exports pad with these
    if data.count(b"\r", 0, HEAD) > 2 * data.count(b"\n", 0, HEAD):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        limits.check("max_rows", data.count(b"\n") - limits.SPARE_LINES)
    return data


def encoding_of(data: bytes) -> str:
    if data.count(b"\0", 0, HEAD) <= min(len(data), HEAD) // 4:  # UTF-16 with no mark passes for ASCII
        with suppress(UnicodeDecodeError):
            return "ascii" if data.isascii() or data.decode().isascii() else "utf-8"
    guess = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS).best()
    if guess is None:
        raise BadFile(f"The file is not text in a known encoding. {ADVICE}", field="encoding")
    return guess.encoding


def _as_utf8(data: bytes, encoding: str) -> bytes:
    try:
        return data if encoding == "ascii" and data.isascii() else data.decode(encoding).encode()
    except (LookupError, ValueError) as error:
        raise BadOption(f"encoding: {error}.", field="encoding") from None
