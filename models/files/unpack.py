"""Compressed files and zip archives, with the bytes counted at every layer."""

import bz2
import copy
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable
from typing import IO, Any, cast

from tempoloom.models.errors import BadFile
from tempoloom.models.files import limits
from tempoloom.models.files.parts import data_files

ZIP = b"PK\x03\x04"
PACKINGS: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}
SPARE_BYTES = 1 << 20
"""What a decompressor may take in beyond twice what it gives out. bzip2 needs a whole block of 900 kB."""
LZMA_STEP = 1 << 12
"""zipfile unpacks as many packed bytes of LZMA as it is asked for unpacked ones, whatever they grow to."""


class Layer(io.RawIOBase):
    """A stream that is refused once it passes the limit on bytes or time, or turns out to be padding."""

    def __init__(self, stream: IO[bytes], step: int = limits.BLOCK) -> None:
        self.stream, self.step = stream, step
        self.position = 0
        self.unpacked: Layer | None = None

    def unpack(self, decompressor: Callable[[IO[bytes]], Any]) -> "Layer":
        self.unpacked = Layer(decompressor(cast(IO[bytes], self)))
        return self.unpacked

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return self.readall()
        block = self.stream.read(min(size, self.step))
        self.position += len(block)
        limits.check("max_bytes", self.position)
        limits.check_time()
        if self.unpacked and self.position > 2 * self.unpacked.position + SPARE_BYTES:
            raise BadFile("The compressed file is mostly padding. Unpack it first.")
        return block

    def peek(self, size: int) -> bytes:
        """The first bytes, after which reading starts over."""
        start = self.read(size)
        self.seek(0)
        return start

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = self.stream.seek(offset, whence)
        return self.position


def members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    files = {member.filename: member for member in archive.infolist() if not member.is_dir()}
    if not (found := [files[name] for name in data_files(files)]):
        raise BadFile("The zip archive holds no file.")
    limits.check("max_bytes", sum(member.file_size for member in found))
    return found


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Layer:
    """All that a member unpacks to, whatever size the archive claims for it."""
    limits.check("max_bytes", member.file_size)
    member = copy.copy(member)
    method = member.compress_type
    if method == zipfile.ZIP_DEFLATED:
        member.file_size = 2**62
    elif method == zipfile.ZIP_BZIP2:  # left packed for `Layer`, as zipfile sets it no bound
        member.compress_type, member.file_size = zipfile.ZIP_STORED, member.compress_size
        del member.CRC
    try:
        stream = archive.open(member)
    except ValueError as error:  # the directory points outside the file
        raise zipfile.BadZipFile(error) from None
    except RuntimeError:
        raise BadFile(
            "The zip archive needs a password, or is packed in a rare way. Unpack it first."
        ) from None
    if method == zipfile.ZIP_BZIP2:
        stream = io.BytesIO(stream.read())
    return Layer(stream, LZMA_STEP if method == zipfile.ZIP_LZMA else limits.BLOCK)
