"""Saving a file so that it is either whole or absent."""

import gzip
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast


@contextmanager
def atomic(path: str | Path) -> Iterator[IO[bytes]]:
    """Give a stream whose contents replace `path` if the block succeeds."""
    path = Path(path)
    if path.exists() and not path.is_file():  # a pipe or a device must be written to, not replaced
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as stream:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield stream
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class _Gzip(gzip.GzipFile):
    def flush(self, zlib_mode: int = 0) -> None:
        """Does nothing, so that the bytes do not depend on how the contents were cut into pieces."""


@contextmanager
def packed(path: Path) -> Iterator[IO[bytes]]:
    """Like `atomic`, and through gzip if the name ends in .gz."""
    with atomic(path) as stream:
        if path.suffix.lower() != ".gz":
            yield stream
            return
        # With no name and no time in the header, the same contents give the same bytes.
        with _Gzip("", "wb", compresslevel=1, fileobj=stream, mtime=0) as inner:
            yield cast(IO[bytes], inner)


def node_table_beside(edges: Path) -> Path:
    """Where a network's node table goes: out.csv has out.nodes.csv."""
    return edges.with_name(Path(edges.name.removesuffix(".gz")).stem + ".nodes.csv")
